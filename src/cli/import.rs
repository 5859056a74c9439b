//! `import`: prints the claim that adopts a cluster, under a comment that lists what it lacks.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use clap::ValueHint;
use clap::builder::{NonEmptyStringValueParser, TypedValueParser};
use serde::{Serialize, Serializer};
use serde_json::Value;

use super::{claim, files, print, printable};
use crate::import::{self, File, Imported, Options};

/// The keys that a reader looks for first. The rest follow by name, and then the long ones.
const FIRST_KEYS: [&str; 15] = [
    "name",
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
const LAST_KEYS: [&str; 2] = ["nodePools", "overrides"];

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  az aks show -g shop -n shop | function-kubernetes-cluster import - > claim.yaml
  gcloud container clusters describe shop | function-kubernetes-cluster import -
  function-kubernetes-cluster import describe-cluster.json describe-nodegroup-*.json
  terraform show -json | function-kubernetes-cluster import - --cluster shop")]
pub struct Args {
    /// What az, ARM, gcloud, aws or `terraform show -json` says of the cluster and its pools; - is standard input
    #[arg(required = true, value_name = "FILE", value_hint = ValueHint::FilePath)]
    files: Vec<PathBuf>,

    /// Which cluster, if the files describe several: NAME, or a path such as LOCATION/NAME
    #[arg(long)]
    cluster: Option<String>,

    /// The claim's name [default: the cluster's]
    #[arg(long, value_parser = NonEmptyStringValueParser::new().try_map(|it| claim::object_name(&it)))]
    name: Option<String>,

    /// The claim's namespace
    #[arg(short, long, value_parser = NonEmptyStringValueParser::new().try_map(|it| claim::object_name(&it)))]
    namespace: Option<String>,
}

pub fn run(args: Args) -> Result<()> {
    let read = |path: &PathBuf| {
        let (name, objects) = (files::name(path), files::read(path)?);
        Ok(File { name, objects })
    };
    let files = args.files.iter().map(read).collect::<Result<_>>()?;
    let options = Options {
        cluster: args.cluster,
        name: args.name,
        namespace: args.namespace,
    };
    let imported = import::import(files, &options)?;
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

fn header(imported: &Imported) -> String {
    let guarded = imported.guarded_fields().join(", ");
    let mut lines = vec![
        format!("Adopts {}.", imported.title),
        format!("The Input's policy.allow must list: {guarded}."),
        "Apply it, read status.differences, and then set adopt: Manage.".into(),
    ];
    for (heading, notes) in [
        ("Left out of this claim:", &imported.notes.left_out),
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
