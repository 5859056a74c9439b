//! Classes the difference between a record's settings and the wanted ones.

use std::borrow::Cow;
use std::cell::LazyCell;

use super::fields;
use super::observed::Seen;
use super::wishes::Wish;
use crate::api::{DottedPath, Object};
use crate::cloud::{Kind, Unset};
use crate::planner::{Change, Class};
use crate::record::{FieldPath, Record};

pub struct Difference<'a> {
    /// The settings that this resource should have.
    pub wanted: Cow<'a, Object>,
    pub leaves: Vec<Leaf>,
    /// Claim fields that only a new generation can honour, though no setting shows them.
    pub renewals: Vec<&'static str>,
}

pub struct Leaf {
    pub path: FieldPath,
    pub class: Class,
    /// The claim's field behind it.
    pub field: String,
    pub is_removal: bool,
    is_unknown: bool,
}

impl<'a> Difference<'a> {
    pub fn between(seen: &Seen, wish: &'a Wish) -> Self {
        let record = &seen.record;
        let mut wanted = wish.settings_over(record.kept.as_ref());
        let mut paths = fields::differing(&record.settings, &wanted);
        paths.retain(|path| {
            let stays = stays(wish, record, &wanted, path);
            if stays {
                fields::set(wanted.to_mut(), path, fields::get(&record.settings, path));
            }
            !stays
        });
        let shown = LazyCell::new(|| seen.shown().unwrap_or_default());
        let leaves: Vec<_> = paths
            .into_iter()
            .map(|path| {
                let mut leaf = Leaf::new(wish, fields::get(&wanted, &path).is_none(), path);
                if leaf.class > Class::Harmless
                    && fields::get(&record.settings, &leaf.path).is_none()
                    && spells_out(&wanted, &shown, &leaf.path)
                {
                    (leaf.class, leaf.is_unknown) = (Class::Harmless, false);
                }
                leaf
            })
            .collect();
        let is_respread = is_respread(record, wish, &wanted);

        let mut renewals = Vec::from_iter(is_respread.then_some("zones"));
        if let (Some(pool), Some(wanted)) = (&record.pool, &wish.pool) {
            // A recovered record knows neither.
            let is_known = record.claim.is_some();
            renewals.extend((is_known && pool.revision != wanted.revision).then_some("revision"));
            renewals
                .extend((is_known && pool.traits.windows != wanted.traits.windows).then_some("os"));
            // It seemed to have left nothing in the cloud and was edited in place, but it had.
            let immutable = record
                .pending
                .iter()
                .filter_map(|path| wish.kind.field_at(path));
            renewals.extend(
                immutable
                    .filter(|field| {
                        field.class == Class::Replacing && seen.exists() && !pool.inline
                    })
                    .map(|field| field.claim),
            );
        }
        Self {
            wanted,
            leaves,
            renewals,
        }
    }

    pub fn class(&self) -> Class {
        let renewal = (!self.renewals.is_empty()).then_some(Class::Replacing);
        self.leaves
            .iter()
            .map(|leaf| leaf.class)
            .chain(renewal)
            .max()
            .unwrap_or_default()
    }

    pub fn change(&self, record: &Record, wish: &Wish) -> Change {
        Change {
            harmless: self.leaves.iter().any(|leaf| leaf.class == Class::Harmless),
            class: self.class(),
            keeps_size: self.renewals.contains(&"zones"),
            unknown: self.leaves.iter().any(|leaf| leaf.is_unknown),
            foreign: record.claim.is_none_or(|claim| claim == wish.claim),
        }
    }

    /// The claim fields behind the leaves of these classes.
    pub fn causes(&self, counts: impl Fn(Class) -> bool) -> Vec<String> {
        let leaves = self
            .leaves
            .iter()
            .filter(|leaf| counts(leaf.class))
            .map(|leaf| leaf.field.clone());
        let renewals = self
            .renewals
            .iter()
            .filter(|_| counts(Class::Replacing))
            .map(|field| (*field).to_owned());
        let mut causes: Vec<_> = leaves.chain(renewals).collect();
        causes.sort();
        causes.dedup();
        causes
    }
}

/// Whether a field is given the value that the cloud has picked for it.
fn spells_out(wanted: &Object, shown: &Object, path: &FieldPath) -> bool {
    fields::get(shown, path).is_some_and(|it| fields::shows(fields::get(wanted, path), Some(it)))
}

/// Whether a fixed count goes over another number of zones, where the cloud counts per zone. In
/// place, the provider would first give the old zones the new count each.
fn is_respread(record: &Record, wish: &Wish, wanted: &Object) -> bool {
    let (Some(pool), Some(wished)) = (&record.pool, &wish.pool) else {
        return false;
    };
    let zones = |settings: &Object| {
        let named = settings.at(wish.kind.path_of("zones")?)?.as_array()?;
        Some(named.len() as u32)
    };
    wish.draft.spread > 0
        && !wished.size.is_autoscaled()
        && zones(&record.settings).unwrap_or(pool.spread) != zones(wanted).unwrap_or(pool.spread)
}

/// Whether a leaf keeps its recorded value although the draft has another.
fn stays(wish: &Wish, record: &Record, wanted: &Object, path: &FieldPath) -> bool {
    let (recorded, drafted) = (
        fields::get(&record.settings, path),
        fields::get(wanted, path),
    );
    let is_sticky = || {
        wish.kind
            .sticky
            .iter()
            .any(|sticky| wanted.at(sticky).is_none() && crate::cloud::covers(sticky, path))
    };
    // No node is disrupted for a name's letter case or a list's order.
    let is_costly = wish
        .kind
        .field_at(path)
        .is_some_and(|field| field.class > Class::Harmless && field.claim != "tags");
    let is_respelling = is_costly
        && recorded.is_some()
        && drafted.is_some()
        && fields::shows(recorded, drafted)
        && fields::shows(drafted, recorded);
    path.first()
        .is_some_and(|first| wish.ignored.contains(first))
        || is_sticky()
        || is_respelling
}

impl Leaf {
    fn new(wish: &Wish, is_removal: bool, path: FieldPath) -> Self {
        let field = wish.kind.field_at(&path);
        let class = match field {
            Some(field) if is_removal && field.unset == Unset::Replaces => Class::Replacing,
            Some(field) if is_removal && field.unset == Unset::Keeps => Class::Harmless,
            Some(field) => field.class,
            None => wish.unlisted,
        };
        Self {
            field: claim_field(wish.kind, wish.overrides, &path),
            class,
            is_removal,
            is_unknown: field.is_none(),
            path,
        }
    }
}

/// The claim's field that sets `path`.
pub fn claim_field(kind: &Kind, overrides: &Object, path: &[String]) -> String {
    match kind.field_at(path) {
        Some(field) if field.claim != "overrides" && fields::get(overrides, path).is_none() => {
            field.claim.to_owned()
        }
        _ => format!("overrides.{}", path.join(".")),
    }
}
