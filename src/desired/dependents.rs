//! The resources that the cluster and its pools call for, such as roles and add-ons.

use std::collections::BTreeSet;

use serde_json::Value;

use super::resource::NO_OVERRIDES;
use super::{DesiredDependent, DesiredResource, digests};
use crate::api::{Adopt, Digest};
use crate::cloud::{AddonTiming, Dependent, DesiredSettings, Timing};
use crate::observe::{Context, Observed, ObservedResource};
use crate::settings::DottedPath;

pub struct Collector<'a, 'b> {
    context: &'b Context<'a>,
    observed: &'b Observed<'b>,
    keys: BTreeSet<String>,
    dependents: Vec<DesiredDependent<'a>>,
    override_keys: Vec<String>,
}

impl<'a, 'b> Collector<'a, 'b> {
    pub fn new(context: &'b Context<'a>, observed: &'b Observed<'b>) -> Self {
        Self {
            context,
            observed,
            keys: BTreeSet::new(),
            dependents: Vec::new(),
            override_keys: Vec::new(),
        }
    }

    /// The resources, and every key that `resourceOverrides` may use.
    pub fn finish(self) -> (Vec<DesiredDependent<'a>>, Vec<String>) {
        (self.dependents, self.override_keys)
    }

    /// Adds the resources that `user` calls for, and points it at them.
    pub fn link(&mut self, user: &mut DesiredResource, running: Option<&ObservedResource>) {
        for dependent in std::mem::take(&mut user.layers.dependents) {
            if let Timing::Before {
                supplies: Some(path),
            } = dependent.timing
                && !self.supply(user, running, &dependent.key, path)
            {
                continue;
            }
            self.override_keys.push(dependent.override_key.clone());
            let is_early =
                user.observe_only || self.context.claim.spec.adopt == Some(Adopt::Observe);
            if is_early && dependent.origin.is_none() {
                continue;
            }
            if matches!(
                dependent.timing,
                Timing::Before { .. } | Timing::BeforeNext(_)
            ) {
                user.needs.push(dependent.key.clone());
            }
            if self.keys.insert(dependent.key.clone()) {
                self.add(dependent, is_early);
            }
        }
    }

    /// Writes the id of the resource under `key` at `path`. False if `user` has another's there, and needs none of ours.
    fn supply(
        &self,
        user: &mut DesiredResource,
        running: Option<&ObservedResource>,
        key: &str,
        path: &str,
    ) -> bool {
        let id = (self.observed.dependents.get(key)).and_then(|it| it.status.id.as_deref());
        // A record that was rebuilt has adopted the id of our own resource.
        let adopted = running
            .filter(|it| !it.record.phase.is_paused())
            .and_then(|it| it.record.spec.adopted.as_ref());
        let adopted = adopted.filter(|it| it.at(path).and_then(Value::as_str) != id);
        let mut layers = [&user.layers.named, user.overrides]
            .into_iter()
            .chain(adopted);
        if layers.any(|layer| layer.at(path).is_some()) {
            return false;
        }
        if user.settings.at(path).is_some() {
            return true;
        }
        if let Some(id) = id {
            user.settings.put(path, id);
            return true;
        }
        // A cluster cannot move to ours from the one that it was given, so none is made. The edit
        // is refused for this difference.
        let was_given = running.is_some_and(|it| {
            let spec = &it.record.spec;
            !it.is_uncreated()
                && spec.settings.at(path).is_some()
                && spec.needs.iter().all(|need| need != key)
        });
        let cannot_move = user.pool.is_none() && was_given && !user.observe_only;
        if cannot_move {
            user.settings.put(path, "");
        }
        !cannot_move
    }

    /// The provider would write the claim over whatever it finds, so on an adopted cluster it looks first.
    fn is_only_watched(&self, dependent: &Dependent, is_early: bool) -> bool {
        match self.observed.dependents.get(dependent.key.as_str()) {
            _ if dependent.origin.is_none() => false,
            Some(it) => it.record.is_observe_only() && (is_early || !it.is_not_found()),
            None => self.context.claim.spec.adopt.is_some(),
        }
    }

    fn add(&mut self, dependent: Dependent, is_early: bool) {
        let observe_only = self.is_only_watched(&dependent, is_early);
        let Context { claim, cloud, .. } = *self.context;
        let overrides = claim.spec.resource_overrides.get(&dependent.override_key);
        let layers = DesiredSettings {
            named: dependent.settings,
            ..DesiredSettings::default()
        };
        let mut resource = DesiredResource {
            disruptive_fields: digests::of_dependent(claim),
            needs: Vec::from_iter(dependent.needs),
            observe_only,
            ..DesiredResource::new(
                cloud,
                dependent.kind,
                layers,
                overrides.unwrap_or(&NO_OVERRIDES),
                true,
            )
        };
        if let Timing::Addon(timing) = &dependent.timing {
            self.follow_minor(&dependent.key, timing, &mut resource);
        }
        // What differs after a later takeover is the claim's doing, and must not pass for the Input's.
        if observe_only && !is_early && claim.lists_addons() {
            resource.disruptive_fields = Digest::default();
        }
        self.dependents.push(DesiredDependent {
            key: dependent.key,
            override_key: dependent.override_key,
            cloud_name: dependent.cloud_name,
            timing: dependent.timing,
            origin: dependent.origin,
            resource,
        });
    }

    /// An add-on that keeps up moves several times in one edit, and each move follows from the cluster's.
    fn follow_minor(&self, key: &str, timing: &AddonTiming, addon: &mut DesiredResource) {
        let own = addon.disruptive_fields;
        let with_minor = Digest::of(&(own, timing.minor));
        if timing.keeps_up {
            addon.target = Digest::of(&(self.context.claim.fields.get("addons"), addon.overrides));
            addon.disruptive_fields = with_minor;
        }
        // An Input that goes from one way to the other must not pass for the claim.
        if let Some(record) = self.observed.dependents.get(key).map(|it| &it.record)
            && record.spec.adopted.is_none()
            && record.spec.settings != addon.settings
            && let Some(recorded) = record
                .claim
                .disruptive_fields
                .filter(|it| [own, with_minor].contains(it))
        {
            addon.disruptive_fields = recorded;
        }
    }
}
