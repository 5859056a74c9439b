//! Claims and Inputs, as the user writes them and as the judge reads them.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::model::json::{Json, empty, overlay, same};

pub const API_VERSION: &str = "compute.fn.crossplane.io/v1alpha1";
pub const POOL_LABEL: &str = "compute.fn.crossplane.io/pool";
pub const RETIRING_TAINT: &str = "compute.fn.crossplane.io/retiring";

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Vendor {
    Aks,
    Gke,
    Eks,
}

impl Vendor {
    pub const ALL: [Self; 3] = [Self::Aks, Self::Gke, Self::Eks];

    /// The machine types behind the sizes `small`, `medium` and `large`.
    pub fn machine_types(self) -> [&'static str; 3] {
        match self {
            Self::Aks => ["Standard_D4s_v5", "Standard_D8s_v5", "Standard_D16s_v5"],
            Self::Gke => ["n2-standard-4", "n2-standard-8", "n2-standard-16"],
            Self::Eks => ["m6i.xlarge", "m6i.2xlarge", "m6i.4xlarge"],
        }
    }

    pub fn locations(self) -> [&'static str; 2] {
        match self {
            Self::Aks => ["westeurope", "northeurope"],
            Self::Gke => ["europe-west1", "europe-west4"],
            Self::Eks => ["eu-west-1", "eu-central-1"],
        }
    }

    pub fn input(self) -> Value {
        let [small, medium, large] = self.machine_types();
        json!({
            "apiVersion": API_VERSION, "kind": "Input", "provider": format!("{self:?}").to_lowercase(),
            "sizes": {"small": small, "medium": medium, "large": large},
        })
    }

    /// A cluster at 1.31 with the System pool `sys` and these other pools, all of size `small`.
    pub fn spec(self, pools: Value) -> Value {
        let mut all = vec![json!({"name": "sys", "mode": "System", "count": 6})];
        all.extend(pools.as_array().into_iter().flatten().cloned());
        all.iter_mut().for_each(|pool| pool.fill("size", "small"));
        let mut spec =
            json!({"location": self.locations()[0], "version": "1.31", "nodePools": all});
        if self == Self::Eks {
            spec.put("network.subnets", json!(["subnet-0a", "subnet-0b"]));
        }
        spec
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Claim {
    pub spec: Value,
    pub input: Value,
}

impl Claim {
    pub fn pools(&mut self) -> &mut Vec<Value> {
        self.spec["nodePools"].as_array_mut().expect("a list")
    }

    pub fn pool(&mut self, name: &str) -> Option<&mut Value> {
        self.pools().iter_mut().find(|pool| pool["name"] == name)
    }
}

/// Applies a JSON merge patch.
pub fn patch(target: &mut Value, change: &Value) {
    json_patch::merge(target, change);
}

/// A claim with its defaults applied and its approvals left out.
#[derive(Debug, PartialEq)]
pub struct Wanted {
    pub spec: Value,
    pub input: Value,
    pub pools: BTreeMap<String, Value>,
}

impl Wanted {
    pub fn of(claim: &Claim) -> Self {
        let mut spec = json!({"rollout": {}});
        overlay(&mut spec, &claim.input["defaults"]);
        overlay(&mut spec, &claim.spec);
        spec.remove("rollout.approved");
        tidy(&mut spec);
        let resolve = |own: &Value| {
            let mut pool = empty();
            overlay(&mut pool, &spec["nodePoolDefaults"]);
            if own.get("count").is_some() {
                pool.remove("autoscaling");
            }
            overlay(&mut pool, own);
            let sized = claim.input["sizes"][pool.text("size")].clone();
            pool.fill("machineType", sized);
            (own.text("name").to_owned(), pool)
        };
        let pools = spec.list("nodePools").iter().map(resolve).collect();
        Self {
            spec,
            input: claim.input.clone(),
            pools,
        }
    }

    /// The pool's settings, or null.
    pub fn pool(&self, name: &str) -> &Value {
        self.pools.get(name).unwrap_or(&Value::Null)
    }

    pub fn is_system(&self, name: &str) -> bool {
        let is_linux = |pool: &&Value| pool["os"] != "Windows";
        let mut linux = self.pools.values().filter(is_linux);
        let came_on_spot = self.spec.has("adopt") && linux.all(|pool| pool.flag("spot"));
        match self.pools.values().any(|pool| pool["mode"] == "System") {
            true => self.pool(name)["mode"] == "System",
            false => (self.pools.get(name).filter(is_linux))
                .is_some_and(|pool| !pool.flag("spot") || came_on_spot),
        }
    }

    /// Whether one approval may cover both: they ask for the same versions, pools and nodes, and `self` evicts no more.
    pub fn is_same_edit(&self, other: &Self) -> bool {
        let fields = [
            "diskSizeGb",
            "machineType",
            "maxPods",
            "revision",
            "spot",
            "version",
            "zones",
        ];
        let is_same = |(name, pool): (&String, &Value)| {
            fields
                .iter()
                .all(|it| same(&pool[it], &other.pool(name)[it]))
                && (pool.list("taints").iter())
                    .filter(|it| it["effect"] == "NoExecute")
                    .all(|it| other.pool(name).list("taints").contains(it))
        };
        self.spec["version"] == other.spec["version"]
            && self.pools.keys().eq(other.pools.keys())
            && self.pools.iter().all(is_same)
    }

    /// Whether the two claims say the same of the cluster and of this pool, the Input's `sizes` aside.
    pub fn differs_only_by_input(&self, other: &Self, pool: &str) -> bool {
        let own = |wanted: &Self| {
            let mut spec = wanted.spec.clone();
            spec.remove("rollout");
            let mut pools = wanted.spec.list("nodePools").iter();
            spec["nodePools"] = pools.find(|it| it["name"] == pool).cloned().into();
            spec
        };
        own(self) == own(other)
    }

    pub fn skew(&self, vendor: Vendor) -> u64 {
        self.input
            .at("policy.skew")
            .as_u64()
            .unwrap_or(match vendor {
                Vendor::Aks => 3,
                Vendor::Gke => 2,
                Vendor::Eks => 1,
            })
    }
}

/// Outer spaces mean nothing, and neither does an empty text or what holds only that.
fn tidy(value: &mut Value) {
    match value {
        Value::String(text) => *text = text.trim().into(),
        Value::Array(items) => items.iter_mut().for_each(tidy),
        Value::Object(fields) => fields.retain(|key, it| {
            tidy(it);
            it != "" && !(key == "identity" && *it == empty())
        }),
        _ => {}
    }
}

pub fn most_nodes(pool: &Value) -> u64 {
    pool.number(if pool.has("autoscaling") {
        "autoscaling.max"
    } else {
        "count"
    })
}

/// Whether a taint keeps off CoreDNS, whose manifest in Kubernetes tolerates these two, the second only as NoSchedule.
pub fn has_hard_taint(pool: &Value) -> bool {
    let tolerated = [
        "CriticalAddonsOnly",
        "node-role.kubernetes.io/control-plane",
    ];
    let mut taints = pool.list("taints").iter();
    taints.any(|it| {
        it["effect"] != "PreferNoSchedule"
            && !tolerated[..if it["effect"] == "NoExecute" { 1 } else { 2 }]
                .contains(&it.text("key"))
    })
}

/// Whether an entry of `status.rollout.awaiting` stands for all the retirements beside it.
pub fn is_joint(wait: &Value) -> bool {
    wait["reason"] == "Retire" && wait["subject"] == "cluster"
}

/// A second resource for an object, which reads it afresh for a takeover.
pub fn is_reread(key: &str) -> bool {
    key.starts_with("reread-")
}

/// The pool's name and generation in a key such as `pool-web.2`.
pub fn pool_of(key: &str) -> Option<(&str, u64)> {
    let rest = key.strip_prefix("pool-")?;
    match rest.split_once('.') {
        Some((name, generation)) => Some((name, generation.parse().ok()?)),
        None => Some((rest, 0)),
    }
}
