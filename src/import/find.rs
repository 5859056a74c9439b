//! Picks one cluster, and what is in it, from whatever the files describe.

use anyhow::{Result, bail};
use serde_json::Value;

use super::sources::Contents;
use super::{Description, Loose, Notes, Role, importer};

pub struct Found {
    pub cluster: Description,
    /// Its pools and add-ons.
    pub parts: Vec<Description>,
    /// Any that its pools may use.
    pub templates: Vec<Value>,
    pub notes: Notes,
}

pub fn cluster(contents: Contents, choice: Option<&str>) -> Result<Found> {
    let mut others = contents.descriptions;
    let mut take = |role| Vec::from_iter(others.extract_if(.., |it| it.role() == role));
    let (mut clusters, templates) = (take(Role::Cluster), take(Role::LaunchTemplate));
    if let (None, Some(other)) = (clusters.first(), others.first().or(templates.first())) {
        let (file, role, commands) = (&other.file, other.role(), importer(other.cloud).commands);
        bail!("{file} describes {role}s but not their cluster; give the output of {commands}");
    }
    let mut cluster = clusters.remove(choose(&clusters, choice)?);

    let mut notes = Notes::default();
    others.retain(|part| {
        let is_here = part.may_be_in(&cluster);
        let why = match (is_here, clusters.iter().any(|it| part.may_be_in(it))) {
            (true, false) | (false, true) => return is_here,
            (false, false) if part.address.name.is_some() => {
                format!("it is in another cluster, {}", part.address)
            }
            _ => format!("{} does not say which cluster it is in", part.source()),
        };
        notes.left_out.push(format!("{}: {why}", part.subject()));
        false
    });
    notes.left_out.extend(contents.passed_over);
    Ok(Found {
        parts: each_once(inner_pools(&mut cluster), others)?,
        templates: templates.into_iter().map(|it| it.value).collect(),
        cluster,
        notes,
    })
}

fn choose(clusters: &[Description], choice: Option<&str>) -> Result<usize> {
    let is_chosen = |it: &Description| choice.is_none_or(|end| it.address.ends_with(end));
    let chosen: Vec<_> = (clusters.iter().enumerate())
        .filter(|(_, cluster)| is_chosen(cluster))
        .collect();
    let all: Vec<_> = clusters.iter().map(|it| it.address.to_string()).collect();
    match chosen[..] {
        [(index, _)] => Ok(index),
        [(index, first), (_, second), ..] if first.is_same_object(second) => bail!(
            "{} is described twice, in {} and in {}; keep one",
            all[index],
            first.source(),
            second.source()
        ),
        [] => bail!("--cluster must be one of {}", all.join(", ")),
        _ => bail!(
            "there are several clusters; choose one with --cluster: {}",
            all.join(", ")
        ),
    }
}

fn inner_pools(cluster: &mut Description) -> Vec<Description> {
    let (importer, mut pools) = (importer(cluster.cloud), Vec::new());
    for key in importer.pool_lists {
        let values = match cluster.value.find_mut(key) {
            Some(Value::Array(list)) => list.extract_if(.., |it| it.is_object()).collect(),
            Some(one @ Value::Object(_)) => vec![one.take()],
            _ => continue,
        };
        pools.extend(values.into_iter().map(|value| Description {
            file: cluster.file.clone(),
            ..Description::new(cluster.cloud, &importer.pool, value)
        }));
    }
    pools
}

/// Pools inside the cluster's description come first, but a pool's own description says more.
fn each_once(inner: Vec<Description>, separate: Vec<Description>) -> Result<Vec<Description>> {
    let mut parts: Vec<(Description, bool)> = Vec::new();
    let inner = inner.into_iter().map(|it| (it, true));
    for (part, is_inner) in inner.chain(separate.into_iter().map(|it| (it, false))) {
        let is_namesake = |it: &Description| part.name.is_some() && it.subject() == part.subject();
        // Two managed resources are two writers, however well they agree.
        let is_copy = |it: &Description| {
            it.value == part.value && (it.resource.is_none() || it.source() == part.source())
        };
        match parts.iter_mut().find(|(other, _)| is_namesake(other)) {
            None => parts.push((part, is_inner)),
            Some(known) if known.1 || is_copy(&known.0) => *known = (part, is_inner),
            Some((other, _)) => bail!(
                "{} and {} both describe the {}; keep one",
                other.source(),
                part.source(),
                part.subject()
            ),
        }
    }
    Ok(parts.into_iter().map(|(part, _)| part).collect())
}
