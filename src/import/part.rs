//! A cluster, a pool or an add-on on its way from a description into the claim.

use serde_json::{Value, json};

use super::loose::unread;
use super::sources::ManagedResource;
use super::table::{Table, is_same_set};
use super::{Description, Format, Loose, Notes, drop_empty_blocks};
use crate::api::{Size, Version};
use crate::cloud::{Kind, Response};
use crate::settings::{self, DottedPath, Object};

pub struct Part {
    /// Its name in the cloud.
    pub name: String,
    /// What the table did not read. Whatever stays here is listed as left out.
    pub description: Value,
    /// What the table read, as `forProvider`. Whatever stays here becomes `overrides`.
    pub settings: Object,
    pub claim: Object,
    pub(super) version: Option<Version>,
    pub(super) resource: Option<ManagedResource>,
    pub(super) subject: String,
    kind: &'static Kind,
    format: &'static Format,
    /// With no subject yet.
    notes: Notes,
}

impl Part {
    /// `None` if it has no name.
    pub(super) fn read(mut found: Description) -> Option<Self> {
        let (format, kind) = (found.format, found.format.kind_in(found.cloud));
        found.value.pull(format.name);
        let mut settings = Table::new(format.table).read(&mut found.value);
        found.cloud.as_sent(&mut settings);
        let mut part = Self {
            subject: found.subject(),
            name: found.name?,
            description: found.value,
            claim: Object::new(),
            version: None,
            resource: found.resource,
            notes: found.notes,
            settings,
            kind,
            format,
        };
        if let Some(version) = part.take_text(kind.version_path) {
            part.version = version.parse().ok();
            if part.version.is_none() {
                part.leave_out(&format!("the version {version:?}"));
            }
        }
        Some(part)
    }

    /// Moves settings into the claim's fields of these names, as the kind's table pairs them.
    pub fn lift(&mut self, fields: &[&str]) {
        for field in fields {
            if let Some(path) = self.kind.path_of(field) {
                self.lift_from(path, field);
            }
        }
    }

    pub fn lift_from(&mut self, path: &str, field: &str) {
        match self.settings.take(path) {
            Some(one @ Value::String(_)) if field.ends_with("subnets") => {
                self.claim.put(field, vec![one]);
            }
            Some(value) => self.claim.put(field, value),
            None => {}
        }
    }

    pub fn lift_kubelet(&mut self) {
        let fields = self.kind.fields.iter().map(|it| it.claim);
        self.lift(&Vec::from_iter(
            fields.filter(|it| it.starts_with("kubelet.")),
        ));
    }

    /// Takes a setting out if it has this value, or these in any order.
    pub fn take_if(&mut self, path: &str, value: impl Into<Value>) -> bool {
        let is_so = self.has(path, value);
        if is_so {
            self.settings.take(path);
        }
        is_so
    }

    /// Lifts `logging.audit` if the list at `path` has all these logs. The function keeps any others.
    pub fn lift_audit(&mut self, path: &str, logs: &[&str]) {
        let listed = self.settings.at(path).and_then(Value::as_array);
        if listed.is_some_and(|all| logs.iter().all(|log| all.contains(&json!(log)))) {
            self.settings.take(path);
            self.claim.put("logging.audit", true);
        }
    }

    /// Where a claim's field goes in `forProvider`.
    pub(super) fn path_of(&self, field: &str) -> Option<&'static str> {
        self.kind.path_of(field)
    }

    /// Lifts taints in the shape that the Google and Amazon APIs share.
    pub fn lift_taint_blocks(&mut self, path: &str) {
        let Some(Value::Array(mut taints)) = self.settings.take(path) else {
            return;
        };
        for taint in &mut taints {
            let effect = taint.text_at("effect").unwrap_or_default();
            taint["effect"] = match effect.as_str() {
                "NO_SCHEDULE" => "NoSchedule",
                "PREFER_NO_SCHEDULE" => "PreferNoSchedule",
                "NO_EXECUTE" => "NoExecute",
                other => other,
            }
            .into();
        }
        if !taints.is_empty() {
            self.claim.put("taints", taints);
        }
    }

    pub fn set_size(&mut self, size: Size) {
        match size {
            Size::Fixed(count) => self.claim.put("count", count),
            Size::Auto { min, max } => {
                self.claim
                    .put("autoscaling", json!({"min": min, "max": max}));
            }
        }
    }

    pub fn has(&self, path: &str, value: impl Into<Value>) -> bool {
        (self.settings.at(path)).is_some_and(|own| is_same_set(own, &value.into()))
    }

    pub fn text(&self, path: &str) -> &str {
        (self.settings.at(path).and_then(Value::as_str)).unwrap_or_default()
    }

    pub fn take_text(&mut self, path: &str) -> Option<String> {
        Some(self.settings.take(path)?.as_str()?.to_owned())
    }

    /// Zero when unset. One that no pool can have is made too large for a claim.
    pub fn take_count(&mut self, path: &str) -> u32 {
        let count = self.settings.take(path).map_or(Some(0), |it| it.as_u64());
        count.map_or(u32::MAX, |count| count.try_into().unwrap_or(u32::MAX))
    }

    pub fn rewrite(&mut self, path: &str, spell: impl Fn(&str) -> String) {
        if let Some(text) = self.take_text(path) {
            self.settings.put(path, spell(&text));
        }
    }

    pub fn leave_out(&mut self, what: &str) {
        self.notes.left_out.push(what.into());
    }

    pub fn doubt(&mut self, what: &str) {
        self.notes.doubts.push(what.into());
    }

    /// Doubts a state other than the one that the cloud shows at rest.
    pub fn expect_state(&mut self, path: &str, at_rest: &str) {
        let state = self.description.text_at(path);
        if let Some(state) = state.filter(|state| !state.eq_ignore_ascii_case(at_rest)) {
            self.doubt(&format!(
                "its state is {state}; take over once it is {at_rest}"
            ));
        }
    }

    /// For a cluster: no edit could change these, and the takeover keeps them whether or not they are named.
    pub(super) fn leave_out_fixed(&mut self) {
        let mut fixed = settings::leaves(&self.settings);
        fixed.retain(|path| {
            let mut edited = self.settings.clone();
            settings::set(&mut edited, path, Some(&"another".into()));
            let is_set = settings::get(&self.settings, path).is_some_and(|it| !it.is_object());
            is_set && self.kind.schema.response(path, &self.settings, &edited) == Response::Replaces
        });
        for path in fixed {
            settings::set(&mut self.settings, &path, None);
            self.leave_out(&format!("{} (fixed at creation)", path.join(".")));
        }
    }

    /// Its fields in the claim, `overrides` among them.
    pub(super) fn finish(mut self, notes: &mut Notes) -> Object {
        let outputs = self.kind.schema.outputs();
        let unsent =
            (outputs.iter().map(String::as_str)).chain(self.kind.not_adopted.iter().copied());
        for path in self.format.facts.split_whitespace().chain(unsent) {
            self.description.pull(path);
        }
        self.notes.left_out.extend(unread(&self.description, ""));
        if let Some(resource) = self.resource.take().filter(|it| !it.is_ours) {
            if resource.may_write {
                let (name, xr) = (&resource.name, resource.composite.as_ref());
                let whose = xr.map_or("no XR".into(), |xr| format!("the XR {xr}"));
                self.doubt(&format!(
                    "{name}, of {whose}, still manages it; stop that before the takeover"
                ));
            }
            self.notes.superseded.push(resource);
        }
        for note in self.notes.left_out.iter_mut().chain(&mut self.notes.doubts) {
            *note = format!("{}: {note}", self.subject);
        }
        notes.append(self.notes);

        self.claim.put("overrides", self.settings);
        drop_empty_blocks(&mut self.claim);
        self.claim
    }
}
