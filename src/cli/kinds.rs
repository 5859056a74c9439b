//! Which manifests are clusters, and which only miss being one by a typo.

use serde_json::Value;
use strsim::damerau_levenshtein as distance;

use super::composition::{Step, is_composition};
use crate::api::{API_VERSION, GROUP};
use crate::dry_run::{Paths, group, text};

const CROSSPLANE: &str = "apiextensions.crossplane.io";
/// The cluster-scoped XR behind a claim.
pub const LEGACY_XR: &str = "XKubernetesCluster";
const OURS: [&str; 2] = ["KubernetesCluster", LEGACY_XR];

pub struct Kinds {
    xrds: Vec<Value>,
    /// Each Composition's `compositeTypeRef`, and this function's step if it has one.
    composed: Vec<(Value, Option<Step>)>,
}

impl Kinds {
    pub fn of<'a>(objects: impl IntoIterator<Item = &'a Value>) -> Self {
        let (mut xrds, mut composed) = (Vec::new(), Vec::new());
        for object in objects {
            if object["kind"] == "CompositeResourceDefinition" {
                xrds.push(object["spec"].clone());
            } else if is_composition(object) {
                let composite = object["spec"]["compositeTypeRef"].clone();
                composed.push((composite, Step::of(object).ok()));
            }
        }
        Self { xrds, composed }
    }

    /// The `spec` of the XRD that defines a claim or XR.
    pub fn xrd_of(&self, object: &Value) -> Option<&Value> {
        let names = |xrd: &Value, field: &str| xrd[field]["kind"] == text(&object["kind"]);
        let mut xrds = self.xrds.iter().filter(|xrd| xrd["group"] == group(object));
        xrds.find(|xrd| names(xrd, "names") || names(xrd, "claimNames"))
    }

    /// Whether `object` is an XR of this type, or a claim for one. With no XRD, the XR's kind is the claim's after an X.
    pub fn is_of(&self, object: &Value, composite: &Value) -> bool {
        let (own, kind) = (text(&object["kind"]), text(&composite["kind"]));
        group(object) == group(composite)
            && !kind.is_empty()
            && match self.xrd_of(object) {
                Some(xrd) => xrd["names"]["kind"] == kind,
                None => own == kind || kind.strip_prefix('X') == Some(own),
            }
    }

    pub fn is_cluster(&self, object: &Value) -> bool {
        match group(object) {
            GROUP => object["apiVersion"] == API_VERSION && OURS.contains(&text(&object["kind"])),
            _ => (self.steps()).any(|step| self.is_of(object, &step.composite_type)),
        }
    }

    pub fn shares_group_with_a_cluster(&self, object: &Value) -> bool {
        (self.steps())
            .any(|step| !group(object).is_empty() && group(&step.composite_type) == group(object))
    }

    /// The group and kind that a manifest of no known kind was probably meant to have.
    pub fn misspelt(&self, object: &Value) -> Option<String> {
        let (own_group, own_kind) = (group(object), text(&object["kind"]));
        // A Composition may leave out its apiVersion.
        let is_bare = own_group.is_empty() && (own_kind.is_empty() || is_composition(object));
        if self.is_known(object) || is_bare {
            return None;
        } else if own_group == GROUP {
            return Some(format!("{} of {API_VERSION}", OURS[0]));
        }
        let is_near = |own: &str, meant| own.is_empty() || distance(own, meant) <= 2;
        let read = ["Composition", "EnvironmentConfig"].map(|kind| (CROSSPLANE, kind));
        let mut known = self.cluster_kinds().chain(read);
        let (group, kind) =
            known.find(|(group, kind)| is_near(own_group, group) && is_near(own_kind, kind))?;
        ((group, kind) != (own_group, own_kind)).then(|| format!("{kind} of {group}"))
    }

    /// Whether a manifest of no known kind lists pools, and no more than half of its type is foreign.
    pub fn resembles_a_cluster(&self, object: &Value) -> bool {
        let paths = self.steps().map(|step| Paths::of(&step.input));
        let mut paths = paths.chain([Paths::of(&Value::Null)]);
        let (own_group, own_kind) = (group(object), text(&object["kind"]));
        !self.is_known(object)
            && paths.any(|it| it.spec(object)["nodePools"].is_array())
            && (self.cluster_kinds().chain([("", "")]))
                .any(|(group, kind)| group == own_group || kind == own_kind)
    }

    fn is_known(&self, object: &Value) -> bool {
        match group(object) {
            GROUP => self.is_cluster(object) || object["kind"] == "Input",
            _ => {
                self.xrd_of(object).is_some()
                    || (self.composed.iter()).any(|(composite, _)| self.is_of(object, composite))
            }
        }
    }

    fn steps(&self) -> impl Iterator<Item = &Step> {
        self.composed.iter().filter_map(|(_, step)| step.as_ref())
    }

    /// As group and kind.
    fn cluster_kinds(&self) -> impl Iterator<Item = (&str, &str)> {
        let composites = self.steps().map(|step| &step.composite_type);
        let own = composites.filter(|it| it.is_object()).flat_map(|it| {
            let claim = self
                .xrd_of(it)
                .and_then(|xrd| xrd["claimNames"]["kind"].as_str());
            let kinds = [text(&it["kind"])].into_iter().chain(claim);
            kinds.map(|kind| (group(it), kind))
        });
        OURS.map(|kind| (GROUP, kind)).into_iter().chain(own)
    }
}
