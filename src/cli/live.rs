//! Reads from a live API server. Nothing here writes, and nothing reads a Secret.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use clap::ValueHint;
use kube::api::{Api, ApiResource, DynamicObject, ListParams, WatchParams};
use kube::config::{Config, KubeConfigOptions, Kubeconfig};
use kube::core::{GroupVersion, GroupVersionKind};
use kube::discovery::{self, ApiCapabilities, Scope};
use serde_json::{Value, json};
use tokio::runtime::Runtime;
use tokio_stream::StreamExt;

use super::composition::Step;
use crate::dry_run::{KEY_ANNOTATION, items, text};
use crate::wire::proto::{ResourceSelector, resource_selector::Match};

#[derive(clap::Args)]
#[command(next_help_heading = "API server")]
pub struct Connection {
    /// The namespace, instead of the context's
    #[arg(short, long)]
    pub namespace: Option<String>,

    /// The kubeconfig context, instead of the current one
    #[arg(long)]
    pub context: Option<String>,

    /// The kubeconfig, instead of $KUBECONFIG or ~/.kube/config
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub kubeconfig: Option<PathBuf>,
}

pub struct Server {
    runtime: Runtime,
    client: kube::Client,
    address: String,
    pub namespace: String,
}

/// A kind that the server has.
pub struct Kind {
    resource: ApiResource,
    pub is_namespaced: bool,
}

/// Objects as they were at one moment.
pub struct Listing {
    pub objects: Vec<Value>,
    version: String,
}

impl Connection {
    pub fn open(&self) -> Result<Server> {
        #[expect(deprecated, reason = "ring has no post-quantum key exchange")]
        let _ = tokio_rustls::rustls::crypto::ring::default_provider().install_default();
        let runtime = (tokio::runtime::Builder::new_current_thread().enable_all()).build()?;
        let (address, client) = runtime.block_on(async {
            let config = self.config().await.context("cannot use the kubeconfig")?;
            let address = config.cluster_url.host().unwrap_or_default().to_owned();
            anyhow::Ok((address, kube::Client::try_from(config).map_err(briefly)?))
        })?;
        let namespace = self.namespace.as_deref();
        Ok(Server {
            namespace: namespace.unwrap_or(client.default_namespace()).into(),
            runtime,
            client,
            address,
        })
    }

    async fn config(&self) -> Result<Config> {
        let options = KubeConfigOptions {
            context: self.context.clone(),
            ..Default::default()
        };
        let kubeconfig = match &self.kubeconfig {
            Some(path) => Kubeconfig::read_from(path),
            None if self.context.is_some() => Kubeconfig::read(),
            None => {
                return Config::infer()
                    .await
                    .map_err(|error| briefly(error.source().unwrap_or(&error)));
            }
        };
        let config = Config::from_custom_kubeconfig(kubeconfig.map_err(briefly)?, &options);
        config.await.map_err(briefly)
    }
}

/// kube's errors repeat their causes in their own text.
fn briefly(error: impl Error) -> anyhow::Error {
    anyhow!("{error}")
}

impl Kind {
    fn new((resource, capabilities): (ApiResource, ApiCapabilities)) -> Self {
        Self {
            resource,
            is_namespaced: capabilities.scope == Scope::Namespaced,
        }
    }
}

impl Server {
    /// The kind of an object, or of a reference to one.
    pub fn kind_of(&self, object: &Value) -> Result<Kind> {
        let (api_version, kind) = (text(&object["apiVersion"]), text(&object["kind"]));
        let wanted: GroupVersionKind = api_version.parse::<GroupVersion>()?.with_kind(kind);
        let found = self.wait(discovery::pinned_kind(&self.client, &wanted));
        found
            .map(Kind::new)
            .with_context(|| format!("cannot find the kind {kind} of {api_version}"))
    }

    /// A kind named as for kubectl: `kind.group` or `plural.group`.
    pub fn kind_named(&self, name: &str) -> Result<Kind> {
        (self.find_kind(name)?).with_context(|| format!("the API server has no kind {name}"))
    }

    /// The same, but `None` if its API group has no such kind.
    pub fn find_kind(&self, name: &str) -> Result<Option<Kind>> {
        let (kind, group) = name.split_once('.').context("write a kind as KIND.GROUP")?;
        let group = self.wait(discovery::group(&self.client, group));
        let group = group.with_context(|| format!("cannot find the kind {name}"))?;
        Ok((group.resources_by_stability().into_iter())
            .find(|(it, _)| it.kind.eq_ignore_ascii_case(kind) || it.plural == kind)
            .map(Kind::new))
    }

    /// The names of the API groups that it serves.
    pub fn groups(&self) -> Result<Vec<String>> {
        let list = self.wait(self.client.list_api_groups())?;
        Ok(list.groups.into_iter().map(|it| it.name).collect())
    }

    pub fn get(&self, kind: &Kind, namespace: &str, name: &str) -> Result<Option<Value>> {
        let found = self.wait(self.api(kind, Some(namespace)).get_opt(name));
        let found = found.with_context(|| format!("cannot get {} {name}", kind.resource.kind))?;
        Ok(found.map(|object| json!(object)))
    }

    /// With no namespace, from all of them.
    pub fn list(&self, kind: &Kind, namespace: Option<&str>, only: &ListParams) -> Result<Listing> {
        let list = self.wait(self.api(kind, namespace).list(only));
        let list = list.with_context(|| format!("cannot list {}", kind.resource.plural))?;
        let typed = |object| {
            // The items of a built-in kind's list name no kind.
            let mut object = json!(object);
            object["apiVersion"] = json!(kind.resource.api_version);
            object["kind"] = json!(kind.resource.kind);
            object
        };
        Ok(Listing {
            objects: list.items.iter().map(typed).collect(),
            version: list.metadata.resource_version.unwrap_or_default(),
        })
    }

    /// Returns once something has changed since the listing, or the server has ended the watch.
    pub fn await_change(
        &self,
        kind: &Kind,
        namespace: Option<&str>,
        since: &Listing,
    ) -> Result<()> {
        let (api, params) = (self.api(kind, namespace), WatchParams::default());
        let change = self.wait(async {
            let events = api.watch(&params, &since.version).await?;
            std::pin::pin!(events).next().await;
            Ok(())
        });
        change.with_context(|| format!("cannot watch {}", kind.resource.plural))
    }

    /// The XR of a claim; an XR is its own.
    pub fn xr_of(&self, object: Value) -> Result<Option<Value>> {
        match object["spec"].get("resourceRef") {
            Some(xr) => self.get(&self.kind_of(xr)?, "", text(&xr["name"])),
            None => Ok(Some(object)),
        }
    }

    /// This function's step in the Composition that a claim or XR runs.
    pub fn step_of(&self, object: &Value) -> Result<Step> {
        let machinery = machinery(object);
        let (kind, name) = [
            ("CompositionRevision", "compositionRevisionRef"),
            ("Composition", "compositionRef"),
        ]
        .into_iter()
        .find_map(|(kind, field)| Some((kind, machinery[field]["name"].as_str()?)))
        .context("no Composition has been chosen for it yet")?;
        let composition = self.get(&self.crossplane_kind(kind)?, "", name)?;
        Step::of(&composition.with_context(|| format!("there is no {kind} {name}"))?)
    }

    /// Every Composition, or every XRD.
    pub fn all_of(&self, kind: &str) -> Result<Vec<Value>> {
        let listing = self.list(&self.crossplane_kind(kind)?, None, &ListParams::default())?;
        Ok(listing.objects)
    }

    fn crossplane_kind(&self, kind: &str) -> Result<Kind> {
        self.kind_of(&json!({"apiVersion": "apiextensions.crossplane.io/v1", "kind": kind}))
    }

    /// What an XR has composed, by key, Secrets apart.
    pub fn composed_by(&self, xr: &Value) -> Result<BTreeMap<String, Value>> {
        let mut references: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for it in items(&machinery(xr)["resourceRefs"]).filter(|it| it["kind"] != "Secret") {
            let kind = (text(&it["apiVersion"]), text(&it["kind"]));
            references.entry(kind).or_default().push(it);
        }
        let mut composed = BTreeMap::new();
        for references in references.values() {
            let kind = self.kind_of(references[0])?;
            for reference in references {
                let namespace = reference.get("namespace");
                let namespace = text(namespace.unwrap_or(&xr["metadata"]["namespace"]));
                if let Some(object) = self.get(&kind, namespace, text(&reference["name"]))? {
                    let key = text(&object["metadata"]["annotations"][KEY_ANNOTATION]);
                    composed.insert(key.to_owned(), object);
                }
            }
        }
        Ok(composed)
    }

    pub fn look_up(&self, selector: &ResourceSelector) -> Result<Vec<Value>> {
        if selector.kind == "Secret" {
            return Ok(Vec::new());
        }
        let kind = json!({"apiVersion": selector.api_version, "kind": selector.kind});
        let only = match &selector.r#match {
            Some(Match::MatchName(name)) => named(name),
            Some(Match::MatchLabels(wanted)) => {
                ListParams::default().labels_from(&wanted.labels.clone().into_iter().collect())
            }
            None => ListParams::default(),
        };
        let listing = self.list(&self.kind_of(&kind)?, selector.namespace.as_deref(), &only)?;
        Ok(listing.objects)
    }

    fn api(&self, kind: &Kind, namespace: Option<&str>) -> Api<DynamicObject> {
        match namespace.filter(|_| kind.is_namespaced) {
            Some(namespace) => Api::namespaced_with(self.client.clone(), namespace, &kind.resource),
            None => Api::all_with(self.client.clone(), &kind.resource),
        }
    }

    fn wait<T>(&self, call: impl Future<Output = kube::Result<T>>) -> Result<T> {
        self.runtime.block_on(call).map_err(|error| match error {
            kube::Error::Api(status) => anyhow!(status.message),
            other => {
                let cause = anyhow::Error::new(other).root_cause().to_string();
                anyhow!("no usable answer from {}: {cause}", self.address)
            }
        })
    }
}

pub fn named(name: &str) -> ListParams {
    ListParams::default().fields(&format!("metadata.name={name}"))
}

/// Crossplane's own fields: under `spec.crossplane` on a 2.x XR, else in `spec` itself.
pub fn machinery(object: &Value) -> &Value {
    object["spec"].get("crossplane").unwrap_or(&object["spec"])
}

/// An object's condition of this type, or null.
pub fn condition<'a>(object: &'a Value, kind: &str) -> &'a Value {
    let mut all = items(&object["status"]["conditions"]);
    all.find(|it| it["type"] == kind).unwrap_or(&Value::Null)
}
