//! `import`: prints the claim that adopts a cluster, under a comment that lists what it lacks.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Result, anyhow, ensure};
use clap::ValueHint;
use clap::builder::{NonEmptyStringValueParser, TypedValueParser};
use serde::{Serialize, Serializer};
use serde_json::Value;

use super::live::Connection;
use super::{claim, files, print, printable};
use crate::import::{self, File, Imported, ManagedResource, Options};

/// The keys that a reader looks for first. The rest follow by name, and then the long ones.
const FIRST_KEYS: [&str; 16] = [
    "name",
    "id",
    "adopt",
    "clusterName",
    "cloudName",
    "location",
    "version",
    "mode",
    "default",
    "machineType",
    "count",
    "autoscaling",
    "min",
    "maxSurge",
    "key",
    "value",
];
const LAST_KEYS: [&str; 5] = [
    "addons",
    "nodePoolDefaults",
    "nodePools",
    "overrides",
    "resourceOverrides",
];

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  az aks show -g shop -n shop | function-kubernetes-cluster import - > claim.yaml
  gcloud container clusters describe shop | function-kubernetes-cluster import -
  function-kubernetes-cluster import describe-cluster.json describe-nodegroup-*.json
  function-kubernetes-cluster import terraform.tfstate --cluster shop
  function-kubernetes-cluster import --live --namespace team-a")]
pub struct Args {
    /// What az, gcloud, aws, Terraform, eksctl or `kubectl get managed` says of the cluster and its pools; - is standard input
    #[arg(required_unless_present = "live", value_name = "FILE", value_hint = ValueHint::FilePath)]
    files: Vec<PathBuf>,

    /// Read the managed resources of an API server: the cluster-scoped ones, and those of the namespace
    #[arg(long)]
    live: bool,

    /// Which cluster, if there are several: NAME, or a path such as LOCATION/NAME
    #[arg(long)]
    cluster: Option<String>,

    /// The claim's name [default: the cluster's]
    #[arg(long, value_parser = NonEmptyStringValueParser::new().try_map(|it| claim::object_name(&it)))]
    name: Option<String>,

    /// The cluster's region or zone, where the files do not say
    #[arg(long, visible_alias = "region", value_parser = NonEmptyStringValueParser::new())]
    location: Option<String>,

    /// Its resource group or project, where the files do not say
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    account: Option<String>,

    /// Instead of the claim, print the managed resources that it supersedes, as kubectl names them
    #[arg(long)]
    superseded: bool,

    /// The same, but fail unless each is safe to delete: it may only observe, and nothing owns it
    #[arg(long, conflicts_with = "superseded")]
    released: bool,

    #[command(flatten)]
    connection: Connection,
}

pub fn run(args: Args) -> Result<()> {
    let namespace = args.connection.namespace.clone();
    if let Some(namespace) = &namespace {
        ensure!(!namespace.is_empty(), "--namespace needs a value");
        claim::object_name(namespace).map_err(|rule| anyhow!("--namespace {rule}"))?;
    }
    let read = |path: &PathBuf| {
        let (name, objects) = (files::name(path), files::read(path)?);
        Ok(File { name, objects })
    };
    let live = args.live.then(|| managed_resources(&args.connection));
    let files = args.files.iter().map(read).chain(live);
    let options = Options {
        cluster: args.cluster,
        name: args.name,
        location: args.location,
        account: args.account,
        namespace,
    };
    let imported = import::import(files.collect::<Result<_>>()?, &options)?;
    if args.superseded || args.released {
        return Ok(print(&superseded(&imported, args.released)?)?);
    }
    print(&(header(&imported) + &files::to_yaml(&InReadingOrder(&imported.claim))?))?;

    let (left_out, doubts) = (imported.notes.left_out.len(), imported.notes.doubts.len());
    if left_out + doubts > 0 {
        let counts = format!("{left_out} left out, {doubts} to check");
        let _ = writeln!(
            io::stderr(),
            "note: read the comment at the top of the claim: {counts}"
        );
    }
    Ok(())
}

/// One to a line. An error prints none, so that a command which is given them does nothing.
fn superseded(imported: &Imported, must_be_released: bool) -> Result<String> {
    let (resources, title) = (&imported.notes.superseded, &imported.title);
    ensure!(
        !resources.is_empty(),
        "no managed resource of another Composition describes {title}"
    );
    for ManagedResource {
        name,
        may_write,
        is_owned,
        ..
    } in resources.iter().filter(|_| must_be_released)
    {
        ensure!(
            !may_write,
            "{name} may still write to the cloud; set its managementPolicies to [Observe]"
        );
        ensure!(
            !is_owned,
            "{name} has an owner, which may give it other policies; delete that with --cascade=orphan"
        );
    }
    Ok(resources
        .iter()
        .map(|it| printable(&it.name) + "\n")
        .collect())
}

fn managed_resources(connection: &Connection) -> Result<File> {
    let server = connection.open()?;
    let (groups, mut objects) = (server.groups()?, Vec::new());
    for name in
        import::managed_kinds().flat_map(|it| [false, true].map(|flavour| it.crd_name(flavour)))
    {
        let is_served = groups
            .iter()
            .any(|group| name.split_once('.').is_some_and(|it| it.1 == group));
        if is_served && let Some(kind) = server.find_kind(&name)? {
            objects.extend(
                server
                    .list(&kind, Some(&server.namespace), &Default::default())?
                    .objects,
            );
        }
    }
    let name = format!("the API server's namespace {}", server.namespace);
    Ok(File { name, objects })
}

fn header(imported: &Imported) -> String {
    let guarded = imported.guarded_fields().join(", ");
    let mut lines = vec![
        format!("Adopts {}.", imported.title),
        format!("The Input's policy.allow must list: {guarded}."),
        "Apply it, read status.differences, and then set adopt: Manage.".into(),
    ];
    for (heading, notes) in [
        (
            "Left out of this claim, and left as it is in the cloud:",
            &imported.notes.left_out,
        ),
        ("To check:", &imported.notes.doubts),
    ] {
        if !notes.is_empty() {
            lines.push(heading.into());
            lines.extend(notes.iter().map(|note| format!("- {note}")));
        }
    }
    lines.iter().map(|line| comment(line)).collect()
}

/// kubectl's YAML also ends a line at U+2028 and U+2029, and refuses the last two.
fn comment(line: &str) -> String {
    let breaks = ['\u{2028}', '\u{2029}', '\u{feff}', '\u{fffe}', '\u{ffff}'];
    format!("# {}\n", printable(line).replace(breaks, "\u{fffd}"))
}

struct InReadingOrder<'a>(&'a Value);

impl Serialize for InReadingOrder<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Array(items) => serializer.collect_seq(items.iter().map(Self)),
            Value::Object(fields) => {
                let mut fields: Vec<_> = fields.iter().map(|(key, it)| (key, Self(it))).collect();
                fields.sort_by_key(|(key, _)| {
                    let place = |keys: &[&str]| keys.iter().position(|known| known == key);
                    (place(&LAST_KEYS), place(&FIRST_KEYS).unwrap_or(usize::MAX))
                });
                serializer.collect_map(fields)
            }
            scalar => scalar.serialize(serializer),
        }
    }
}
