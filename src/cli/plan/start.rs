//! The state that a plan starts from.

use anyhow::{Context, Result, bail, ensure};
use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Value, json};

use super::Args;
use crate::cli::claim::{self, Claim, Step};
use crate::cli::live::{self, Server};
use crate::cli::{activity, files};
use crate::forecast::{World, text};

pub struct Start {
    /// As `namespace/name`.
    pub cluster: String,
    pub origin: Origin,
    pub world: World,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Origin {
    Nothing,
    Assumed,
    Observed,
    Live,
}

pub fn find(args: &Args) -> Result<Start> {
    if args.live {
        return live(args);
    }
    let connection = &args.connection;
    let wants_server = connection.context.is_some() || connection.kubeconfig.is_some();
    ensure!(!wants_server, "--context and --kubeconfig need --live");

    let mut claim = args.source.load(claim::no_composition)?;
    claim.place(args.connection.namespace.as_deref())?;
    let mut world = claim.world();
    let origin = if let Some(path) = &args.observed_resources {
        world.resources = claim::observed(path, &world.xr)?;
        Origin::Observed
    } else if args.from.is_some() || args.from_composition.is_some() {
        let settled = settle_earlier(args, &claim)?;
        world.resources = settled.resources;
        world.connection_details = settled.connection_details;
        Origin::Assumed
    } else {
        Origin::Nothing
    };
    world.assume_gates_closed()?;
    Ok(Start::new(&claim, origin, world))
}

impl Start {
    fn new(claim: &Claim, origin: Origin, world: World) -> Self {
        let is_new = world.resources.is_empty();
        Self {
            cluster: claim::full_name(&claim.object),
            origin: if is_new { Origin::Nothing } else { origin },
            world,
        }
    }
}

fn settle_earlier(args: &Args, claim: &Claim) -> Result<World> {
    let mut earlier = claim.clone();
    if let Some(path) = &args.from_composition {
        earlier.step = Step::read(path)?;
    }
    if let Some(path) = &args.from {
        earlier.object = claim::pick(files::read(path)?, Some(&earlier.step), path)?;
        earlier.place(args.connection.namespace.as_deref())?;
    }
    let [old, new] = [&earlier, claim].map(|it| claim::full_name(&it.object));
    ensure!(
        old == new,
        "{old} and {new} are two clusters; an edit keeps the name and the namespace"
    );

    let mut world = earlier.world();
    world.assume_gates_closed()?;
    let forecast = world.settle()?;
    if let Some(fault) = forecast.pass.faults.first() {
        bail!("the earlier claim is refused, so there is no cluster to start from: {fault}");
    }
    if let Some(stuck) = forecast.stuck.first() {
        bail!("the earlier claim never settles: {}", activity(stuck));
    }
    Ok(world)
}

fn live(args: &Args) -> Result<Start> {
    let server = args.connection.open()?;
    let mut claim = args.source.load(|object| composition_of(object, &server))?;
    claim.place(args.connection.namespace.as_deref())?;
    let running = running(&claim.object, &server)?;
    if server.kind_of(&claim.object)?.is_namespaced {
        claim.object["metadata"]["namespace"] = namespace_of(&claim.object, &server).into();
    }

    let mut world = claim.world();
    if let Some(xr) = &running {
        // The server's identity and kind, since --provider cannot tell a claim from an XR.
        let mut spec = world.xr["spec"].take();
        json_patch::merge(
            &mut spec,
            &json!({"claimRef": xr["spec"]["claimRef"], "crossplane": xr["spec"]["crossplane"]}),
        );
        world.xr = json!({"apiVersion": xr["apiVersion"], "kind": xr["kind"], "metadata": xr["metadata"], "spec": spec});
        world.resources = server.composed_by(xr)?;
    }
    world.now = Timestamp::now();
    for selector in
        (world.pass()?.response.requirements.iter()).flat_map(|it| it.resources.values())
    {
        let mut found = server.look_up(selector)?;
        found.retain(|object| {
            world
                .resources
                .values()
                .all(|own| own["metadata"]["uid"] != object["metadata"]["uid"])
        });
        world.others.extend(found);
    }
    Ok(Start::new(&claim, Origin::Live, world))
}

fn namespace_of<'a>(object: &'a Value, server: &'a Server) -> &'a str {
    object["metadata"]["namespace"]
        .as_str()
        .unwrap_or(&server.namespace)
}

/// The XR that the server has for this claim, if any.
fn running(object: &Value, server: &Server) -> Result<Option<Value>> {
    let (kind, name) = (server.kind_of(object)?, text(&object["metadata"]["name"]));
    match server.get(&kind, namespace_of(object, server), name)? {
        Some(found) => server.xr_of(found),
        None => Ok(None),
    }
}

/// The revision that the cluster runs, unless the edit names another Composition or revision.
fn composition_of(object: &Value, server: &Server) -> Result<Step> {
    let keeps_composition = |xr: &Value| {
        ["compositionRef", "compositionRevisionRef"]
            .iter()
            .all(|field| {
                let named = &live::machinery(object)[field];
                named.is_null() || *named == live::machinery(xr)[field]
            })
    };
    let running = running(object, server)?.filter(keeps_composition);
    let step = server.step_of(running.as_ref().unwrap_or(object));
    step.context("give a Composition file after the claim, since the server's cannot be used")
}
