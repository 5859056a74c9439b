//! Sorts what the arguments hold into claims, Compositions and other manifests, before and after an edit.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::rc::Rc;

use anyhow::{Context, Result, bail, ensure};
use clap::ValueHint;
use clap::builder::PossibleValuesParser;
use serde_json::{Value, json};

use super::bundle::{self, Bundle, Manifest};
use super::claim::{self, Claim, describe, full_name, list};
use super::composition::{self, Step, is_composition, runs_the_function};
use super::kinds::Kinds;
use super::warn;
use crate::api::GROUP;
use crate::cloud;
use crate::dry_run::{self, DryRun, LookUp, group, text};

#[derive(clap::Args)]
pub struct Source {
    /// Files and directories with claims or XRs and their Compositions; - is standard input
    #[arg(value_name = "PATH", value_hint = ValueHint::AnyPath)]
    pub paths: Vec<PathBuf>,

    /// Take files as a directory is taken: as any number of clusters
    #[arg(long)]
    all: bool,

    /// Stands in for a Composition, and allows every field
    #[arg(long, requires = "paths")]
    #[arg(value_parser = PossibleValuesParser::new(cloud::ALL.map(|it| it.rules().name())))]
    provider: Option<String>,

    /// Judge the end of support as on this day, not today
    #[arg(long, value_name = "YYYY-MM-DD", env = "KUBERNETES_CLUSTER_DATE")]
    date: Option<jiff::civil::Date>,
}

#[derive(clap::Args, Default)]
pub struct Earlier {
    /// Start from the clusters that these earlier files or directories settle on
    #[arg(long, value_name = "OLD", value_hint = ValueHint::AnyPath)]
    from: Vec<PathBuf>,

    /// Start from the clusters that these earlier Compositions settle on
    #[arg(long, value_name = "OLD_COMPOSITION", value_hint = ValueHint::AnyPath)]
    from_composition: Vec<PathBuf>,
}

pub struct Given {
    pub new: Side,
    pub old: Option<Side>,
    /// The arguments alone say that there may be any number of clusters.
    pub is_list: bool,
    /// They do not, and no side has several.
    pub is_one: bool,
    pub warnings: Vec<String>,
}

/// The manifests before an edit, or after it.
pub struct Side {
    pub clusters: Vec<Manifest>,
    pub compositions: Vec<Value>,
    others: Vec<Value>,
    kinds: Rc<Kinds>,
    stand_in: Option<Step>,
    is_one: bool,
}

impl Source {
    pub fn dated(&self, mut dry_run: DryRun) -> DryRun {
        dry_run.premises.today = self.date.unwrap_or(dry_run.premises.today);
        dry_run
    }

    /// `installed` are the API server's Compositions and XRDs, which tell more kinds for clusters.
    pub fn load(
        &self,
        earlier: &Earlier,
        namespace: Option<&str>,
        is_list: bool,
        installed: &[Value],
    ) -> Result<Given> {
        let paths = [&self.paths, &earlier.from, &earlier.from_composition];
        let is_list = is_list || self.all || paths.into_iter().flatten().any(|it| it.is_dir());
        let [new, from, from_composition] = paths.map(|it| bundle::read(it));
        let (mut new, from, from_composition) = (new?, from?, from_composition?);
        let all = [&new, &from, &from_composition].into_iter().flatten();
        let kinds = Rc::new(Kinds::of(
            manifests(all).map(|it| &it.object).chain(installed),
        ));

        let matters = |it: &Value| kinds.is_cluster(it) || runs_the_function(it);
        let mut warnings: Vec<_> = new.iter().flat_map(|it| it.doubts(matters)).collect();
        if let ([claim, composition], false) = (&mut new[..], is_list) {
            warnings.extend(as_claim_and_composition(claim, composition, &kinds));
        }
        let has_several = |side: &[Bundle]| count(side, |it| kinds.is_cluster(it)) > 1;
        let is_one = !is_list && !has_several(&new) && !has_several(&from);
        let side = |bundles: &[Bundle]| Side::of(bundles, &kinds, namespace, is_one);

        let mut new_side = side(&new)?;
        if let Some(provider) = &self.provider {
            if let Some(found) = manifests(&new).find(|it| runs_the_function(&it.object)) {
                bail!("{} holds a Composition; leave out --provider", found.file());
            }
            new_side.stand_in = Some(Step::for_provider(provider));
        }
        let mut old_side = None;
        if !from.is_empty() || !from_composition.is_empty() {
            let old = old_side.insert(side(&from)?);
            old.stand_in = new_side.stand_in.clone();
            if from.is_empty() {
                old.clusters = new_side.clusters.clone();
            }
            old.share(&from_composition, namespace, |_| true);
            if !old.compositions.iter().any(runs_the_function) {
                old.compositions = new_side.compositions.clone();
                // What lies beside the claims alone has its earlier state in --from.
                old.share(&new, namespace, |bundle| {
                    let holds = |test: &dyn Fn(&Value) -> bool| count([bundle], test) > 0;
                    from.is_empty() || holds(&is_composition) || !holds(&|it| kinds.is_cluster(it))
                });
            }
            if let Some(first) = from_composition.first() {
                old.compositions = compositions_in(&from_composition)?;
                ensure!(
                    !old.compositions.is_empty(),
                    "{} holds no Composition",
                    first.name
                );
                old.stand_in = None;
            }
        }
        warnings.extend(old_side.iter().flat_map(|old| old.pruned_under(&new_side)));
        Ok(Given {
            new: new_side,
            old: old_side,
            is_list,
            is_one,
            warnings,
        })
    }
}

/// `CLAIM COMPOSITION` takes only that from each file. Returns a warning if it drops a cluster.
fn as_claim_and_composition(
    first: &mut Bundle,
    second: &mut Bundle,
    kinds: &Kinds,
) -> Option<String> {
    let is_cluster = |it: &Value| kinds.is_cluster(it);
    if count([&*first], is_cluster) != 1 || count([&*second], is_composition) != 1 {
        return None;
    }
    if count([&*second], runs_the_function) == 1 {
        first.manifests.retain(|it| !runs_the_function(&it.object));
    }
    let dropped = second.manifests.extract_if(.., |it| is_cluster(&it.object));
    (dropped.count() > 0).then(|| {
        format!(
            "the clusters in {} are passed over; to take them too, add --all",
            second.name
        )
    })
}

impl Given {
    pub fn expect_clusters(&self) -> Result<()> {
        let mut sides = self.old.iter().chain([&self.new]);
        ensure!(
            sides.any(|it| !it.clusters.is_empty()),
            "the files hold no claim or XR"
        );
        Ok(())
    }
}

impl Side {
    fn of(
        bundles: &[Bundle],
        kinds: &Rc<Kinds>,
        namespace: Option<&str>,
        is_one: bool,
    ) -> Result<Self> {
        let mut side = Self {
            clusters: Vec::new(),
            compositions: compositions_in(bundles)?,
            others: Vec::new(),
            kinds: kinds.clone(),
            stand_in: None,
            is_one,
        };
        for manifest in manifests(bundles) {
            if let Some(meant) = kinds.misspelt(&manifest.object) {
                bail!(
                    "{} is of no known kind; did you mean {meant}?",
                    typed(manifest)
                );
            }
        }
        let (mut clusters, rest): (Vec<_>, Vec<_>) =
            manifests(bundles).partition(|it| side.is_served(&it.object));
        if let Some(first) = bundles.first().filter(|_| is_one && clusters.is_empty()) {
            clusters.push(only_candidate(first, kinds)?);
        } else if let Some(odd) = rest.iter().find(|it| kinds.resembles_a_cluster(&it.object)) {
            let cure = "correct its apiVersion and kind, or add its XRD and Composition";
            bail!(
                "{} lists nodePools, but is of no known kind; {cure}",
                typed(odd)
            );
        }
        for mut manifest in clusters.into_iter().cloned() {
            let file = manifest.file();
            claim::admit(&mut manifest.object, &file, namespace)?;
            side.clusters.push(manifest);
        }
        expect_each_once(&side.clusters)?;
        side.others = others_in(bundles, namespace).collect();
        Ok(side)
    }

    /// A kind of somebody's own may also have Compositions that make no cluster.
    fn is_served(&self, object: &Value) -> bool {
        let chosen = || composition::choose(object, &self.compositions, &self.kinds);
        self.kinds.is_cluster(object)
            && (group(object) == GROUP || !chosen().is_ok_and(composition::does_something_else))
    }

    /// Takes the other manifests of the bundles that are `wanted`, where this side has none of that name.
    fn share(
        &mut self,
        bundles: &[Bundle],
        namespace: Option<&str>,
        wanted: impl Fn(&Bundle) -> bool,
    ) {
        let mut shared: Vec<_> =
            others_in(bundles.iter().filter(|it| wanted(it)), namespace).collect();
        let own: Vec<_> = self.others.iter().map(identity).collect();
        shared.retain(|it| !own.contains(&identity(it)));
        self.others.extend(shared);
    }

    /// The Namespaces and XRDs that `new` no longer has, and that would take its clusters with them.
    fn pruned_under(&self, new: &Self) -> Vec<String> {
        let kept: Vec<_> = new.others.iter().map(identity).collect();
        let gone = (self.others.iter()).filter(|it| !kept.contains(&identity(it)));
        let warning = |gone: &Value| {
            let (kind, name) = (text(&gone["kind"]), text(&gone["metadata"]["name"]));
            let holds = |it: &&Manifest| match kind {
                "Namespace" => it.object["metadata"]["namespace"] == name,
                "CompositeResourceDefinition" => {
                    self.kinds.xrd_of(&it.object) == Some(&gone["spec"])
                }
                _ => false,
            };
            let held: Vec<_> = (new.clusters.iter().filter(holds))
                .map(|it| full_name(&it.object))
                .collect();
            (!held.is_empty()).then(|| {
                format!(
                    "the {kind} {name} is no longer among the files; pruning it DELETES {}",
                    held.join(", ")
                )
            })
        };
        gone.filter_map(warning).collect()
    }

    pub fn look_up(&self) -> LookUp {
        dry_run::among(self.others.clone())
    }

    pub fn claims(&self) -> Result<Vec<Claim>> {
        let claim = |manifest: &Manifest| {
            let object = manifest.object.clone();
            let step = self.step_for(&object, &self.compositions);
            let step =
                step.with_context(|| format!("{} in {}", full_name(&object), manifest.file()))?;
            Ok(Claim { object, step })
        };
        self.clusters.iter().map(claim).collect()
    }

    /// What serves every claim, whichever Composition it names: `--provider`, or the one Composition given with one claim.
    pub fn imposed_step(&self, object: &Value) -> Option<Result<Step>> {
        match (&self.stand_in, &self.compositions[..]) {
            (Some(step), _) => Some(Ok(step.clone())),
            (None, [only]) if self.is_one => {
                let other =
                    composition::reference(object).filter(|it| only["metadata"]["name"] != *it);
                if let Some(name) = other.filter(|_| only["kind"] == "Composition") {
                    warn(format!(
                        "the claim names the Composition {name:?}, but is given {}",
                        describe(only)
                    ));
                }
                Some(Step::of(only).and_then(|step| self.expect_kind(object, step)))
            }
            _ => None,
        }
    }

    /// An object of another kind than the Composition's can only be a claim, whose resources are cluster-scoped.
    fn expect_kind(&self, object: &Value, step: Step) -> Result<Step> {
        let (composite, own) = (&step.composite_type, describe(object));
        let kind = text(&composite["kind"]);
        if !kind.is_empty() && object["kind"] != kind && !self.kinds.is_of(object, composite) {
            ensure!(
                self.kinds.xrd_of(composite).is_none(),
                "{own} is neither a {kind} nor a claim for one, as the XRD has it; correct its apiVersion and kind"
            );
            warn(format!(
                "{own} is taken for a claim on a {kind}; add the XRD to have its kind checked"
            ));
        }
        Ok(step)
    }

    pub fn step_for(&self, object: &Value, compositions: &[Value]) -> Result<Step> {
        (self.imposed_step(object))
            .unwrap_or_else(|| Step::of(composition::choose(object, compositions, &self.kinds)?))
    }
}

/// What makes two manifests the same object on an API server.
pub fn identity(object: &Value) -> (String, String, String) {
    (
        full_name(object),
        text(&object["kind"]).into(),
        group(object).into(),
    )
}

fn manifests<'a>(
    bundles: impl IntoIterator<Item = &'a Bundle>,
) -> impl Iterator<Item = &'a Manifest> {
    bundles.into_iter().flat_map(|it| &it.manifests)
}

fn count<'a>(
    bundles: impl IntoIterator<Item = &'a Bundle>,
    test: impl Fn(&Value) -> bool,
) -> usize {
    manifests(bundles).filter(|it| test(&it.object)).count()
}

fn compositions_in(bundles: &[Bundle]) -> Result<Vec<Value>> {
    let found = || manifests(bundles).filter(|it| is_composition(&it.object));
    expect_each_once(found().filter(|it| runs_the_function(&it.object)))?;
    Ok(found().map(|it| it.object.clone()).collect())
}

/// What a look-up can find.
fn others_in<'a>(
    bundles: impl IntoIterator<Item = &'a Bundle>,
    namespace: Option<&str>,
) -> impl Iterator<Item = Value> {
    manifests(bundles).map(move |manifest| {
        let mut object = manifest.object.clone();
        let is_cluster_scoped = object["kind"] == "EnvironmentConfig";
        if object["metadata"]["namespace"].is_null() && !is_cluster_scoped {
            json_patch::merge(&mut object, &json!({"metadata": {"namespace": namespace}}));
        }
        object
    })
}

fn expect_each_once<'a>(manifests: impl IntoIterator<Item = &'a Manifest>) -> Result<()> {
    let mut seen = BTreeMap::new();
    for manifest in manifests {
        if let Some(first) = seen.insert(identity(&manifest.object), manifest) {
            bail!(
                "{} {} is defined twice, in {} and in {}; keep one or, if one is a patch, give the output of `kustomize build`",
                text(&manifest.object["kind"]),
                full_name(&manifest.object),
                first.file(),
                manifest.file()
            );
        }
    }
    Ok(())
}

/// A single claim may be of any kind, if nothing else in its file could be meant.
fn only_candidate<'a>(bundle: &'a Bundle, kinds: &Kinds) -> Result<&'a Manifest> {
    let mut candidates: Vec<_> = manifests([bundle])
        .filter(|it| !is_composition(&it.object))
        .collect();
    let is_likely = |it: &&Manifest| kinds.shares_group_with_a_cluster(&it.object);
    if candidates.iter().any(is_likely) {
        candidates.retain(is_likely);
    }
    let file = &bundle.name;
    match candidates[..] {
        [only] => Ok(only),
        [] => bail!("{file} holds no claim or XR"),
        _ => bail!(
            "{file} holds no claim or XR of a known kind, only {}",
            list(candidates.iter().map(|it| &it.object))
        ),
    }
}

fn typed(manifest: &Manifest) -> String {
    let object = &manifest.object;
    let (api_version, kind) = (text(&object["apiVersion"]), text(&object["kind"]));
    let (file, name) = (manifest.file(), full_name(object));
    format!("in {file}, {name:?} with apiVersion {api_version:?} and kind {kind:?}")
}
