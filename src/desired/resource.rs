use std::borrow::Cow;
use std::sync::LazyLock;

use crate::api::{Digest, FieldDigests, Pool, Size, Version};
use crate::cloud::{Cloud, DesiredSettings, Field, Impact, Kind, Origin, Releases, Timing};
use crate::settings::{self, DottedPath, Object};
use crate::state::Traits;

pub static NO_OVERRIDES: LazyLock<Object> = LazyLock::new(Object::new);

/// What a resource should be, were it made today.
pub struct DesiredResource<'a> {
    pub cloud: &'static dyn Cloud,
    pub kind: &'static Kind,
    /// The `forProvider` of a new object: the defaults, then what the claim names, then the overrides.
    pub settings: Object,
    /// Their size as JSON.
    pub bytes: usize,
    /// The first two of those apart. Only adoption and overrides need that, and otherwise both may be empty.
    pub layers: DesiredSettings,
    pub overrides: &'a Object,
    pub ignored: &'a [String],
    /// What changing a path costs when nobody knows.
    pub unlisted: Impact,
    /// Keys of the dependent resources that must be up first.
    pub needs: Vec<String>,
    /// It is only to be watched, for now.
    pub observe_only: bool,
    pub version: Option<&'a Version>,
    /// Stands for the settings and the size.
    pub target: Digest,
    /// Stands for the claim's own disruptive fields, without the Input's.
    pub disruptive_fields: Digest,
    pub fields: FieldDigests,
    pub pool: Option<DesiredPool<'a>>,
}

pub struct DesiredPool<'a> {
    pub source: &'a Pool,
    pub size: Size,
    pub traits: Traits,
    pub is_default: bool,
}

pub struct DesiredDependent<'a> {
    pub key: String,
    /// Its key in `resourceOverrides`.
    pub override_key: String,
    pub cloud_name: Option<String>,
    pub timing: Timing,
    pub origin: Option<Origin>,
    pub resource: DesiredResource<'a>,
}

impl<'a> DesiredResource<'a> {
    pub(super) fn new(
        cloud: &'static dyn Cloud,
        kind: &'static Kind,
        mut layers: DesiredSettings,
        overrides: &'a Object,
        keeps_layers: bool,
    ) -> Self {
        let [mut merged, named] = [&mut layers.defaults, &mut layers.named].map(|layer| {
            if keeps_layers {
                layer.clone()
            } else {
                std::mem::take(layer)
            }
        });
        settings::merge(&mut merged, named);
        settings::patch(&mut merged, overrides);
        cloud.respell(&mut merged);
        let (target, bytes) = Digest::with_size(&merged);
        Self {
            cloud,
            kind,
            target,
            bytes,
            settings: merged,
            layers,
            overrides,
            ignored: &[],
            unlisted: Impact::Harmless,
            needs: Vec::new(),
            observe_only: false,
            version: None,
            disruptive_fields: Digest::default(),
            fields: FieldDigests::default(),
            pool: None,
        }
    }

    /// The releases that the claim names for a pool with these settings.
    pub fn releases(&self, settings: &Object) -> Releases {
        let pool = self.pool.as_ref();
        let asked = pool.and_then(|it| it.source.settings.image_version.as_ref());
        Releases::of(self.cloud, asked, settings)
    }

    /// The settings that a new object would have with other overrides.
    pub fn settings_with(&self, overrides: &Object) -> Object {
        let mut merged = self.layers.defaults.clone();
        settings::patch(&mut merged, &self.layers.named);
        settings::patch(&mut merged, overrides);
        self.cloud.respell(&mut merged);
        merged
    }

    /// The settings of an object that came with `adopted`, which then stands in for the defaults.
    pub fn settings_over(&self, adopted: Option<&Object>) -> Cow<'_, Object> {
        let Some(adopted) = adopted else {
            return Cow::Borrowed(&self.settings);
        };
        let mut merged = adopted.clone();
        settings::patch(&mut merged, &self.layers.named);
        self.cloud
            .merge_adopted(adopted, self.overrides, &mut merged);
        settings::patch(&mut merged, self.overrides);
        self.cloud.respell(&mut merged);
        for path in self.cloud.outgrown(adopted, &merged) {
            let (own, new) = (merged.at(path), self.settings.at(path));
            // To leave out a zero would be a change of its own.
            if new.is_some() || own.is_some_and(|it| *it != 0 && *it != false) {
                settings::set(&mut merged, &settings::path(path), new);
            }
        }
        // Where the claim only says in other words what an object came with, such as a list in another order
        // or a GPU without its driver, the object's own words stay. A provider would take them for a change.
        for path in settings::differing(adopted, &merged) {
            let (own, asked) = (settings::get(adopted, &path), settings::get(&merged, &path));
            let is_respelling = own.is_some() && asked.is_some() && settings::shows(asked, own);
            if is_respelling
                && !self
                    .kind
                    .field_at(&path)
                    .is_some_and(Field::goes_with_the_claim)
            {
                settings::set(&mut merged, &path, own);
            }
        }
        Cow::Owned(merged)
    }
}
