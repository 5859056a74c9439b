//! CEL rules, so that `kubectl apply` itself refuses the common mistakes.
//!
//! The API server sees neither the Input nor the cloud, and defaults may supply any field. So a
//! rule only refuses what no default could mend, and never asks for a field. The function checks
//! all of these again, since it also serves XRDs that lack them.

use serde_json::{Value, json};

struct Rule {
    /// The field to blame, from where the rule sits.
    field: &'static str,
    /// True of a mistake.
    refuses: &'static str,
    message: &'static str,
}

const CLUSTER: &[Rule] = &[Rule {
    field: ".upgradeChannel",
    refuses: "has(self.upgradeChannel) && has(self.nodePools) && self.nodePools.exists(pool, has(pool.version))",
    message: "lets the cloud upgrade every pool, so none may pin a version; remove one or the other",
}];

/// For a pool and for `nodePoolDefaults`.
const POOL_SETTINGS: &[Rule] = &[
    Rule {
        field: ".size",
        refuses: "has(self.size) && has(self.machineType)",
        message: "cannot go with machineType; keep one",
    },
    Rule {
        field: ".autoscaling.min",
        refuses: "has(self.autoscaling) && has(self.autoscaling.min) && has(self.autoscaling.max) && self.autoscaling.min > self.autoscaling.max",
        message: "is above max; lower it or raise max",
    },
];

const POOL: &[Rule] = &[
    Rule {
        field: ".mode",
        refuses: "has(self.mode) && self.mode == 'System' && (has(self.spot) && self.spot || has(self.os) && self.os == 'Windows')",
        message: "a System pool must be Linux and not spot; make it User",
    },
    Rule {
        field: ".mode",
        refuses: "has(self.mode) && self.mode == 'System' && (has(self.autoscaling) ? has(self.autoscaling.min) && self.autoscaling.min == 0 : has(self.count) && self.count == 0)",
        message: "a System pool needs a node; set count or autoscaling.min to at least 1",
    },
    Rule {
        field: ".after",
        refuses: "has(self.after) && self.name in self.after",
        message: "names the pool itself; remove it from the list",
    },
];

/// Adds the rules to the schema of a claim's `spec`.
pub fn add_to(spec: &mut Value) {
    attach(spec, &[CLUSTER]);
    let fields = &mut spec["properties"];
    attach(&mut fields["nodePoolDefaults"], &[POOL_SETTINGS]);
    attach(&mut fields["nodePools"]["items"], &[POOL_SETTINGS, POOL]);
}

fn attach(schema: &mut Value, rules: &[&[Rule]]) {
    let validations = rules.iter().copied().flatten().map(|rule| {
        json!({
            "rule": format!("!({})", rule.refuses),
            "message": rule.message,
            "fieldPath": rule.field,
        })
    });
    schema["x-kubernetes-validations"] = validations.collect();
}
