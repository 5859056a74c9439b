//! The checks of the workloads: one loop, `repeat.sh`, around a script that prints what is amiss.
//!
//! The provider sees no logs, so the loop writes a [`Report`] to a ConfigMap of its run's.

mod report;

use k8s_openapi::api::rbac::v1::PolicyRule;

pub use self::report::Report;
use super::Cluster;
use super::commands::{Command, TOOLS, rule};
use super::run::NAMESPACE;
use crate::api::Digest;
use crate::state::Serial;

const BORROWS: &[&str] = &[
    "cp",
    "/bin/sh",
    "/bin/sleep",
    "/bin/date",
    "/bin/awk",
    "/bin/sort",
    TOOLS,
];

/// The ConfigMaps that keep the workloads which a precheck noted.
pub struct Baseline {
    /// The Job makes this one, and no Object observes it: the provider would copy it into each request.
    list: String,
    /// An Object makes this one, which is empty, and the garbage collector takes the list with it.
    pub owner: String,
}

impl Baseline {
    pub fn of(cluster: &Cluster, occasion: Serial) -> Self {
        let owner = format!("baseline-{}", Digest::of(&(cluster.salt, occasion)));
        let list = format!("{owner}-list");
        Self { list, owner }
    }
}

pub fn precheck(
    cluster: &Cluster,
    selector: &str,
    occasion: Serial,
    evicts: bool,
    deletes: bool,
) -> Command {
    let checks = cluster.checks();
    let pinned = deletes && checks.pinned_pods();
    let mut command = repeat(include_str!("precheck.sh"), 0);
    command.set("SELECTOR", selector);
    command.set("PINNED", pinned);
    command.set("POD_LINES", include_str!("pods.tmpl"));
    command.may_list("", "nodes");
    command.may_list("", "pods");
    if evicts && checks.disruption_budgets() {
        command.set("BUDGETS", include_str!("budgets.tmpl"));
        command.may_list("policy", "poddisruptionbudgets");
    }
    if checks.workloads() {
        let baseline = Baseline::of(cluster, occasion);
        // An apply names what it creates, so that right can be bound to a name too.
        command.compare_with(&baseline, &["get", "create", "patch"]);
        command.set("BASELINE_OWNER", &baseline.owner);
        (command.local_rules).push(config_map_rule(&baseline.owner, &["get"]));
        command.baseline = Some(baseline);
    }
    command
}

pub fn recover(cluster: &Cluster, baseline: Serial) -> Command {
    let stable_for = cluster.checks().stable_for().length();
    let mut command = repeat(include_str!("recover.sh"), stable_for.as_secs());
    command.compare_with(&Baseline::of(cluster, baseline), &["get"]);
    command
}

fn repeat(script: &str, stable_seconds: i64) -> Command {
    let (shell, looping) = (format!("{TOOLS}/sh"), include_str!("repeat.sh"));
    let words = [&shell, "-c", looping, "repeat", TOOLS, script];
    let mut command = Command {
        words: words.map(String::from).into(),
        borrows: Some(BORROWS),
        reports: true,
        ..Command::default()
    };
    command.set("NAMESPACE", NAMESPACE);
    command.set("STABLE_FOR", stable_seconds);
    command
}

impl Command {
    /// The report is named after the run, and the run after the rest of the command.
    pub fn report_to(&mut self, name: &str) {
        self.set("REPORT", name);
        (self.local_rules).push(config_map_rule(name, &["get", "patch"]));
    }

    fn set(&mut self, variable: &str, value: impl std::fmt::Display) {
        self.words.push(format!("{variable}={value}"));
    }

    fn may_list(&mut self, group: &str, resource: &str) {
        self.rules.push(rule(group, resource, &["list"]));
    }

    fn compare_with(&mut self, baseline: &Baseline, verbs: &[&str]) {
        self.set("BASELINE", &baseline.list);
        self.set("WORKLOAD_LINES", include_str!("workloads.tmpl"));
        self.may_list("apps", "deployments");
        self.may_list("apps", "statefulsets");
        (self.local_rules).push(config_map_rule(&baseline.list, verbs));
    }
}

fn config_map_rule(name: &str, verbs: &[&str]) -> PolicyRule {
    PolicyRule {
        resource_names: Some(vec![name.into()]),
        ..rule("", "configmaps", verbs)
    }
}
