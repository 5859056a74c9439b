//! A cluster with its pools and add-ons, and the rules for them that hold on every cloud.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use serde_json::Value;

use super::find::Found;
use super::{Notes, Part, Role, importer};
use crate::api::{POOL_LABEL, RETIRING_TAINT, Version};
use crate::settings::{DottedPath, Object};

pub struct Reading {
    /// The resource group, project or account.
    pub account: Option<String>,
    pub location: Option<String>,
    pub cluster: Part,
    pub pools: Vec<Part>,
    pub addons: Vec<Part>,
    /// The descriptions of launch templates.
    pub templates: Vec<Value>,
    notes: Notes,
}

impl Reading {
    pub(super) fn of(found: Found) -> Result<Self> {
        let (address, commands) = (
            found.cluster.address.clone(),
            importer(found.cluster.cloud).commands,
        );
        let nameless = |role| {
            format!("the description of one {role} has no name; give the output of {commands}")
        };
        let (mut pools, mut addons) = (Vec::new(), Vec::new());
        for part in found.parts {
            let role = part.role();
            let list = if role == Role::Pool {
                &mut pools
            } else {
                &mut addons
            };
            list.push(Part::read(part).with_context(|| nameless(role))?);
        }
        let mut cluster = Part::read(found.cluster).with_context(|| nameless(Role::Cluster))?;
        Ok(Self {
            account: address.account,
            location: address.location.or(cluster.take_text("location")),
            templates: found.templates,
            notes: found.notes,
            cluster,
            pools,
            addons,
        })
    }

    /// Takes out the pools for which there is a reason. They stay in the cloud, unmanaged.
    pub fn leave_out_pools(&mut self, mut reason: impl FnMut(&Part) -> Option<String>) {
        self.pools.retain(|pool| {
            let note = reason(pool).map(|why| format!("{}: the whole pool; {why}", pool.subject));
            let stays = note.is_none();
            self.notes.left_out.extend(note);
            stays
        });
    }

    /// Moves a pool's setting into a field of the cluster, if every pool has the same.
    pub fn lift_shared(&mut self, field: &str) {
        let path = self.pools.first().and_then(|pool| pool.path_of(field));
        if let Some(value) = path.and_then(|path| self.take_shared(path)) {
            self.cluster.claim.put(field, value);
        }
    }

    /// Takes a setting out of the pools, if every one has the same.
    pub fn take_shared(&mut self, path: &str) -> Option<Value> {
        let value = self.pools.first()?.settings.at(path)?.clone();
        let is_shared = self.pools.iter().all(|pool| pool.has(path, value.clone()));
        for pool in self.pools.iter_mut().filter(|_| is_shared) {
            pool.settings.take(path);
        }
        is_shared.then_some(value)
    }

    /// A claim with a channel can pin no pool, so beside a pool that lags the channel stays an override.
    pub fn lift_channel(&mut self, path: &str) {
        if self.pools.iter().all(|pool| self.pin(pool).is_none()) {
            self.cluster.lift_from(path, "upgradeChannel");
        }
    }

    /// Unpinned, a pool that lags behind the control plane would be rolled.
    fn pin(&self, pool: &Part) -> Option<Version> {
        let (own, control_plane) = (pool.version.as_ref()?, self.cluster.version.as_ref()?);
        (own.minor < control_plane.minor).then(|| Version::of_minor(own.minor))
    }

    /// A pool that this function made gets its name back from its label. Of two generations, the
    /// one that serves is taken.
    fn restore_names(&mut self) {
        for pool in &mut self.pools {
            let labels = pool.claim.get_mut("labels").and_then(Value::as_object_mut);
            let label = labels.and_then(|labels| labels.remove(POOL_LABEL));
            if label.is_some() {
                pool.doubt("a claim has managed it before; make sure that none still does");
            }
            let name = label.unwrap_or_else(|| pool.name.as_str().into());
            if name != pool.name {
                pool.claim.put("cloudName", pool.name.as_str());
            }
            pool.claim.put("name", name);
        }
        self.pools.sort_by_cached_key(|pool| {
            let mut taints = pool
                .claim
                .get("taints")
                .into_iter()
                .flat_map(crate::dry_run::items);
            let is_retiring = taints.any(|taint| taint["key"] == RETIRING_TAINT);
            let is_successor = pool.claim.contains_key("cloudName");
            (pool.claim["name"].to_string(), is_retiring, is_successor)
        });
        let mut names = BTreeSet::new();
        self.leave_out_pools(|pool| {
            let name = pool.claim["name"].as_str().unwrap_or_default();
            let why =
                format!("it is a second generation of {name}, so drain and delete it by hand");
            (!names.insert(name.to_owned())).then_some(why)
        });
    }

    pub(super) fn finish(mut self) -> Result<(Object, Notes)> {
        let location = self.location.take();
        let location = location.context("the files do not say where it is; add --location")?;
        self.restore_names();
        let pins: Vec<_> = self.pools.iter().map(|pool| self.pin(pool)).collect();
        let Self {
            mut cluster,
            pools,
            addons,
            mut notes,
            ..
        } = self;
        cluster.leave_out_fixed();
        cluster.claim.put("adopt", "Observe");
        cluster.claim.put("location", location);
        if let Some(config) = cluster
            .resource
            .as_mut()
            .and_then(|it| it.provider_config.take())
        {
            cluster.claim.put("account.providerConfigRef", config);
        }
        cluster.claim.put("clusterName", cluster.name.as_str());
        // A version is a floor. With a patch in it, a pool on an earlier one would be rolled.
        if let Some(version) = &cluster.version {
            let minor = Version::of_minor(version.minor);
            cluster.claim.put("version", minor.to_string());
        }
        let mut spec = cluster.finish(&mut notes);
        let pools = pools.into_iter().zip(pins).map(|(mut pool, pin)| {
            (pool.claim).extend(pin.map(|pin| ("version".into(), pin.to_string().into())));
            pool.finish(&mut notes)
        });
        spec.put("nodePools", pools.collect::<Value>());
        list_addons(addons, &mut spec, &mut notes);
        Ok((spec, notes))
    }
}

/// What an add-on has no field for goes into `resourceOverrides`.
fn list_addons(mut addons: Vec<Part>, spec: &mut Object, notes: &mut Notes) {
    addons.sort_by(|a, b| a.name.cmp(&b.name));
    let (mut listed, mut patches) = (Vec::new(), Object::new());
    for addon in addons {
        let name = addon.name.clone();
        let mut fields = addon.finish(notes);
        patches.extend((fields.remove("overrides")).map(|it| (format!("addon-{name}"), it)));
        fields.put("name", name);
        listed.push(fields);
    }
    spec.extend((!listed.is_empty()).then(|| ("addons".into(), listed.into())));
    spec.extend((!patches.is_empty()).then(|| ("resourceOverrides".into(), patches.into())));
}
