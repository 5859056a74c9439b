use super::Progress;
use super::conditions::Conditions;
use super::object::Metadata;
use crate::api::Fatal;
use crate::cloud::{Kind, ProviderStatus, upjet};
use crate::settings::{DottedPath, Object};
use crate::state::{Record, Serial};
use crate::wire::Raw;

/// A managed resource, or the default pool inside one.
pub struct ObservedResource<'a> {
    /// Unique in a request.
    pub index: usize,
    pub key: &'a str,
    pub api_version: &'a str,
    pub metadata: Metadata<'a>,
    pub kind: &'static Kind,
    /// Without the waits that the cloud has since ended.
    pub record: Record,
    /// The annotation, if it still says what `record` does.
    pub stored_record: Option<&'a str>,
    pub status: ProviderStatus,
    pub conditions: Conditions<'a>,
    /// By us or by a person.
    pub is_annotated_paused: bool,
    pub raw_at_provider: Raw<'a>,
    pub init_provider: Raw<'a>,
    pub progress: Progress,
}

impl ObservedResource<'_> {
    pub fn exists(&self) -> bool {
        self.status.id.is_some() || self.conditions.ready
    }

    /// Nothing of it is in the cloud, and only a [retry](Self::may_be_retrying) could be putting it there.
    pub fn is_uncreated(&self) -> bool {
        let Self {
            record, conditions, ..
        } = self;
        let is_held_up = record.phase.is_paused()
            || conditions.sync_error.is_some()
            || conditions.failure.is_some();
        is_held_up
            && !self.exists()
            && !conditions.has_succeeded
            && !record.phase.was_created()
            && self.metadata.deletion_timestamp.is_none()
    }

    pub fn is_spot(&self) -> bool {
        let value = (self.kind.path_of("spot")).and_then(|path| self.record.spec.settings.at(path));
        let is_the_word = |it: &str| it.eq_ignore_ascii_case("spot");
        value.is_some_and(|it| *it == true || it.as_str().is_some_and(is_the_word))
    }

    /// Whether it is an adopted spot pool, or follows one as a System pool. No other spot pool can be that.
    pub fn came_on_spot(&self) -> bool {
        let is_system = self.record.pool().is_some_and(|it| it.traits.system);
        (is_system || self.record.spec.adopted.is_some()) && self.is_spot()
    }

    /// Whether it may only be observed, and the provider has found nothing.
    pub fn is_not_found(&self) -> bool {
        (self.conditions.sync_error).is_some_and(|it| it.contains(upjet::NOT_FOUND))
    }

    /// Whether the provider may be trying a failed creation again at this moment.
    pub fn may_be_retrying(&self) -> bool {
        match self.conditions.sync_error {
            _ if self.conditions.failure.is_none() || self.is_not_found() => false,
            // The provider cannot look, and an edit may be the cure. Approving the failure lets it through.
            Some(error) if !error.starts_with(upjet::CREATE_FAILED) => {
                self.progress.halts_rollout()
            }
            _ => true,
        }
    }

    /// What status calls it.
    pub fn subject(&self) -> &str {
        self.record
            .pool()
            .map_or(self.key, |pool| pool.name.as_str())
    }

    /// Anything but a pool has only a first one.
    pub fn generation(&self) -> Serial {
        self.record
            .pool()
            .map_or(Serial::FIRST, |pool| pool.generation)
    }

    pub fn is_default_pool(&self) -> bool {
        self.record.pool().is_some_and(|pool| pool.is_default)
    }

    /// Its own part of `atProvider`, decoded whole.
    pub fn at_provider(&self) -> Result<Object, Fatal> {
        self.own_part(self.raw_at_provider)
    }

    pub fn own_part(&self, at_provider: Raw) -> Result<Object, Fatal> {
        let mut whole: Object = at_provider.read().map_err(Fatal::unreadable(self.key))?;
        if !self.is_default_pool() {
            return Ok(whole);
        }
        let inner = whole.remove(self.kind.kind);
        Ok(inner
            .and_then(|it| serde_json::from_value(it).ok())
            .unwrap_or_default())
    }
}
