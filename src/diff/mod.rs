//! How what is observed differs from what is desired, and what each difference costs.

mod adoption;
mod change;
mod compare;
mod comparison;
mod dependents;
mod field;
mod release;

pub use adoption::Adoption;
pub use change::Change;
pub use comparison::*;
pub use field::FieldChange;
pub use release::ReleaseStep;

use std::cell::LazyCell;
use std::collections::BTreeMap;

use self::release::ControlPlaneVersions;
use crate::api::Fatal;
use crate::desired::{Desired, DesiredResource};
use crate::observe::{Context, Observed, ObservedResource};

pub struct Diff<'a> {
    pub changes: Changes<'a>,
    pub adoption: Adoption<'a>,
    pub comparison: Comparison,
}

/// One for each observed resource that is still desired.
pub struct Changes<'a>(Vec<Option<Change<'a>>>);

impl<'a> Diff<'a> {
    pub fn between(
        context: &Context,
        observed: &'a Observed,
        desired: &'a Desired,
    ) -> Result<Self, Fatal> {
        let changes = Changes::between(observed, desired);
        let mut adoption = adoption::compare(context, observed, desired)?;
        dependents::compare(context, observed, desired, &mut adoption)?;
        Ok(Self {
            adoption,
            comparison: compare::with_claim(context, observed, desired, &changes),
            changes,
        })
    }
}

impl<'a> Changes<'a> {
    fn between(observed: &Observed, desired: &'a Desired) -> Self {
        let mut changes = Vec::new();
        changes.resize_with(
            observed.all().map(|it| it.index + 1).max().unwrap_or(0),
            || None,
        );
        let control_plane = ControlPlaneVersions {
            running: (observed.cluster.as_ref()).and_then(|it| it.status.version.as_ref()),
            asked: desired.cluster.version,
        };
        let mut add = |resource: Option<&ObservedResource>, desired: &'a DesiredResource| {
            if let Some(resource) = resource {
                changes[resource.index] = Some(Change::between(resource, desired, control_plane));
            }
        };
        add(observed.cluster.as_ref(), &desired.cluster);
        for (name, pool) in &desired.pools {
            observed
                .generations(name)
                .for_each(|generation| add(Some(generation), pool));
        }
        for dependent in &desired.dependents {
            add(
                observed.dependents.get(dependent.key.as_str()),
                &dependent.resource,
            );
        }
        let mut changes = Self(changes);
        changes.explain_indirect(observed, desired);
        changes
    }

    fn explain_indirect(&mut self, observed: &Observed, desired: &Desired) {
        let dependents = desired
            .dependents
            .iter()
            .map(|it| (&it.key, &it.resource.settings));
        let dependents = LazyCell::new(|| BTreeMap::from_iter(dependents));
        for (name, pool) in desired
            .pools
            .iter()
            .filter(|(_, it)| !it.kind.indirect.is_empty())
        {
            for generation in observed.generations(name) {
                let change = self.0[generation.index].as_mut();
                let Some(change) =
                    change.filter(|it| it.fields.iter().any(|field| field.is_indirect))
                else {
                    continue;
                };
                let recorded = &generation.record.spec;
                let needed = (recorded.needs.iter()).filter_map(|key| {
                    Some(&observed.dependents.get(key.as_str())?.record.spec.settings)
                });
                let before = Vec::from_iter([&recorded.settings].into_iter().chain(needed));
                let needed = pool
                    .needs
                    .iter()
                    .filter_map(|key| dependents.get(key).copied());
                let after = Vec::from_iter([&*change.settings].into_iter().chain(needed));
                change.indirect_causes = pool.cloud.indirect_causes(&before, &after);
                if change.indirect_causes.is_empty() {
                    change
                        .fields
                        .iter_mut()
                        .for_each(|it| it.is_indirect = false);
                }
            }
        }
    }

    pub fn of(&self, resource: &ObservedResource) -> Option<&Change<'a>> {
        self.0.get(resource.index)?.as_ref()
    }
}
