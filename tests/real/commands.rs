//! `status`, `plan --live` and `import --live`, reading from a real API server.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::sync::mpsc;

use serde_json::{Value, json};
use simulator::model::json::Json;

use crate::harness::{Cluster, FUNCTION, Flavour, Rig, repo, run};

fn ours(cluster: &Cluster, arguments: &[&str]) -> Command {
    let mut command = cluster.rig.command(FUNCTION);
    command.args(arguments);
    command
}

fn status(cluster: &Cluster) -> String {
    run(&mut ours(
        cluster,
        &["status", "shop", "-n", cluster.namespace()],
    ))
}

/// Plans the claim as it would be after `change`, with the Composition that the server has.
fn plan(cluster: &Cluster, change: impl FnOnce(&mut Value)) -> Value {
    let mut claim = cluster.claim.clone();
    change(&mut claim["spec"]);
    let file = (cluster.rig.folder).join(format!("{}.json", cluster.namespace()));
    fs::write(&file, claim.to_string()).unwrap();
    let json = run(ours(cluster, &["plan", "--live", "--output=json"]).arg(file));
    serde_json::from_str(&json).unwrap()
}

fn steps(plan: &Value) -> Vec<String> {
    let describe = |step: &Value| format!("{} {}", step.text("action"), step.text("subject"));
    plan.list("steps").iter().map(describe).collect()
}

fn run_the_offered_command(cluster: &Cluster) {
    let status = status(cluster);
    let offered = status
        .lines()
        .find(|line| line.trim().starts_with("kubectl "));
    let offered = offered.unwrap_or_else(|| panic!("no command in:\n{status}"));
    run(cluster.rig.command("sh").args(["-c", offered]));
}

on_every_cloud!(a_live_plan_starts_from_what_runs);
fn a_live_plan_starts_from_what_runs(mut cluster: Cluster) {
    let creation = steps(&plan(&cluster, |_| ()));
    assert!(creation.contains(&"create cluster".into()), "{creation:?}");

    cluster.create();
    let revisions = cluster.revisions();
    assert_eq!(steps(&plan(&cluster, |_| ())), [""; 0]);
    let upgrade = steps(&plan(&cluster, |spec| spec["version"] = "1.36".into()));
    let subjects = ["cluster", "system", "batch", "web"];
    assert_eq!(upgrade, subjects.map(|it| format!("upgrade {it}")));
    assert_eq!(cluster.revisions(), revisions, "a plan wrote something");
}

on_every_cloud!(a_live_import_finds_a_cluster_among_all_the_others);
fn a_live_import_finds_a_cluster_among_all_the_others(mut cluster: Cluster) {
    cluster.create();
    let live = cluster.live().unwrap();
    let name = live.text("status.outputs.clusterName");
    let arguments = [
        "import",
        "--live",
        "-n",
        cluster.namespace(),
        "--cluster",
        name,
    ];
    let imported: Value = serde_saphyr::from_str(&run(&mut ours(&cluster, &arguments))).unwrap();
    assert_eq!(imported["spec"]["clusterName"], name);
    for pool in cluster.claim.list("spec.nodePools") {
        let is_it = |it: &Value| {
            ["name", "count", "autoscaling"]
                .iter()
                .all(|key| it[key] == pool[key])
        };
        assert!(
            imported.list("spec.nodePools").iter().any(is_it),
            "{pool}: {imported}"
        );
    }
}

#[test]
fn status_gives_the_commands_that_release_a_namespaced_xr() {
    status_gives_the_commands_that_release_each_wait(Flavour::Namespaced);
}

#[test]
fn status_gives_the_commands_that_release_a_claim() {
    status_gives_the_commands_that_release_each_wait(Flavour::Claim);
}

fn status_gives_the_commands_that_release_each_wait(flavour: Flavour) {
    let mut cluster = Cluster::example(Rig::shared(flavour), "aks");
    cluster.claim.put("spec.rollout.approval", "Manual");
    cluster.create();
    let settled = status(&cluster);
    assert!(settled.contains("3/3 pools ready"), "{settled}");
    let system = settled
        .lines()
        .find(|line| line.contains("system"))
        .unwrap();
    let system: Vec<_> = system.split_whitespace().collect();
    assert_eq!([system[0], system[1], system[3]], ["system", "Ready", "3"]);

    let make_spot = |spec: &mut Value| spec["nodePools"][1]["spot"] = true.into();
    let planned = plan(&cluster, make_spot);
    let tokens = planned
        .list("steps")
        .iter()
        .filter_map(|step| step["token"].as_str());
    let tokens: Vec<_> = tokens.collect();

    cluster.edit(make_spot);
    // The first command makes the list of tokens, and the second adds to it.
    let approval = cluster.await_token("Approval");
    assert_eq!(tokens, [&approval]);
    run_the_offered_command(&cluster);
    let retirement = cluster.await_token("Retire");
    run_the_offered_command(&cluster);
    cluster.until("the old pool is gone", |it| {
        !it.pools().contains_key("web") && it.is_settled()
    });
    let live = cluster.live().unwrap();
    assert_eq!(
        live["spec"]["rollout"]["approved"],
        json!([approval, retirement])
    );
}

#[test]
fn status_looks_in_every_namespace_and_names_what_is_missing() {
    let mut cluster = Cluster::example(Rig::shared(Flavour::Namespaced), "gke");
    cluster.create();
    let everywhere = run(&mut ours(&cluster, &["status", "-A"]));
    assert!(everywhere.contains(&format!("{}/shop ", cluster.namespace())));
    let elsewhere = run(&mut ours(&cluster, &["status", "-n", "kube-system"]));
    assert_eq!(elsewhere, "No clusters in the namespace kube-system.\n");

    for (arguments, expected) in [
        (["status", "shpo"], "\"shpo\" in the namespace default"),
        (["status", "--context=other"], "cannot use the kubeconfig"),
        (["status", "--kind=a.example.com"], "cannot find the kind"),
    ] {
        let output = ours(&cluster, &arguments).output().unwrap();
        let stderr = String::from_utf8(output.stderr).unwrap();
        assert!(
            !output.status.success() && stderr.contains(expected),
            "{stderr}"
        );
    }
}

#[test]
fn a_watch_shows_a_cluster_arrive_and_an_edit_be_refused() {
    let mut cluster = Cluster::example(Rig::shared(Flavour::Namespaced), "eks");
    let mut watch = ours(&cluster, &["status", "--watch", "-n", cluster.namespace()]);
    let mut watch = watch.stdout(Stdio::piped()).spawn().unwrap();
    let (sender, lines) = mpsc::channel();
    let stdout = BufReader::new(watch.stdout.take().unwrap());
    std::thread::spawn(move || stdout.lines().try_for_each(|it| sender.send(it.unwrap())));
    let await_line = |cluster: &mut Cluster, wanted: &str| {
        cluster.until(wanted, |_| lines.try_iter().any(|it| it.contains(wanted)));
    };

    await_line(&mut cluster, "No clusters");
    cluster.create();
    await_line(&mut cluster, "3/3 pools ready");
    cluster.edit_pool("web", |pool| pool["zones"] = json!(["a"]));
    await_line(&mut cluster, "spec.nodePools[web].zones");
    watch.kill().unwrap();
    watch.wait().unwrap();
}

#[test]
fn the_manuals_live_commands_work_and_status_prints_what_it_shows() {
    let manual = fs::read_to_string(repo("docs/commands.md")).unwrap();
    let blocks = manual
        .split("<!-- run by tests/real/commands.rs -->\n```")
        .skip(1);
    let body = |block: &str| {
        block
            .split("```")
            .next()?
            .split_once('\n')
            .map(|it| it.1.to_owned())
    };
    let blocks: Vec<_> = blocks.filter_map(body).collect();
    let [plan, status_commands, shown] = &blocks[..] else {
        panic!("the manual has a block that this test does not run");
    };

    let mut cluster = Cluster::example(Rig::shared(Flavour::Namespaced), "aks");
    cluster.create();
    cluster.edit_pool("web", |pool| {
        pool["machineType"] = "Standard_D16s_v5".into()
    });
    cluster.await_token("Retire");
    let file = (cluster.rig.folder).join(format!("{}.json", cluster.namespace()));
    fs::write(&file, cluster.claim.to_string()).unwrap();
    // kubectl looks categories such as `managed` up in a cache that may predate the CRDs.
    cluster.rig.kubectl(&["api-resources"]);
    for line in plan.lines().chain(status_commands.lines()) {
        let line = line
            .replace("team-a", cluster.namespace())
            .replace("examples/aks/claim.yaml", file.to_str().unwrap())
            .replace("observed.yaml", &format!("{}.yaml", file.display()))
            .replace("function-kubernetes-cluster ", &format!("{FUNCTION} "));
        let printed = run(cluster.rig.command("sh").args(["-c", &line]));
        let shows_the_wait = printed.contains(match line.ends_with("--all-namespaces") {
            true => "web: keeping web until it is approved to go",
            false => "approve to delete web",
        });
        assert_eq!(
            shows_the_wait,
            line.starts_with(FUNCTION),
            "{line}: {printed}"
        );
    }

    // Hashes differ from cluster to cluster.
    let hashed = regex_lite::Regex::new("web[0-9a-f]{4}|retire-[0-9a-f]+").unwrap();
    let printed = status(&cluster).replace(cluster.namespace(), "team-a");
    // The function goes by the real date.
    let aged = regex_lite::Regex::new("Warnings:\n  spec.version: .*\n").unwrap();
    let printed = aged.replace(&printed, "");
    assert!(
        hashed.replace_all(&printed, "") == hashed.replace_all(shown, ""),
        "{printed}"
    );
}

#[test]
fn a_live_plan_of_everything_covers_namespaced_xrs() {
    a_live_plan_of_everything_shows_what_a_composition_would_do(Flavour::Namespaced);
}

#[test]
fn a_live_plan_of_everything_covers_claims() {
    a_live_plan_of_everything_shows_what_a_composition_would_do(Flavour::Claim);
}

fn a_live_plan_of_everything_shows_what_a_composition_would_do(flavour: Flavour) {
    let rig = Rig::shared(flavour);
    let (mut edited, mut other) = (Cluster::example(rig, "aks"), Cluster::example(rig, "eks"));
    edited.set_input(json!({"defaults": {"nodePoolDefaults": {"labels": {"team": "a"}}}}));
    edited.create();
    other.create();
    let revisions = [edited.revisions(), other.revisions()];
    // Other tests' clusters are listed too, in any state, so the exit code says nothing here.
    let planned = |arguments: &[&str]| {
        let mut command = ours(&edited, &["plan", "--live", "--output=json"]);
        let output = command.args(arguments).output().unwrap();
        let plan = serde_json::from_slice::<Value>(&output.stdout);
        plan.unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&output.stderr)))
    };
    let entry = |plan: &Value, cluster: &Cluster| {
        let name = format!("{}/shop", cluster.namespace());
        let entries = plan
            .list("clusters")
            .iter()
            .filter(|it| it["cluster"] == name);
        match entries.collect::<Vec<_>>()[..] {
            [only] => only.clone(),
            _ => panic!("{name} is not listed once: {plan:#}"),
        }
    };
    let save = |object: &Value| {
        let file = rig.folder.join(format!("{}-all.json", edited.namespace()));
        fs::write(&file, object.to_string()).unwrap();
        file.display().to_string()
    };

    let as_it_is = planned(&["-A"]);
    for cluster in [&edited, &other] {
        let entry = entry(&as_it_is, cluster);
        assert_eq!(entry["result"], "unchanged", "{entry:#}");
        assert_eq!(entry["plan"]["from"], "live");
    }
    let one_namespace = planned(&["-n", other.namespace()]);
    assert_eq!(one_namespace["clusters"], json!([entry(&as_it_is, &other)]));

    let mut composition = rig.composition("aks");
    composition["metadata"] = json!({"name": format!("{}-shop", edited.namespace())});
    composition["spec"]["pipeline"][0]["input"].put("defaults.nodePoolDefaults.labels.team", "b");
    let relabelled = planned(&["-A", &save(&composition)]);
    let changed = entry(&relabelled, &edited);
    let mut updates = steps(&changed["plan"]);
    updates.sort();
    assert_eq!(updates, ["update batch", "update system", "update web"]);
    let value = json!({"field": "spec.nodePools[web].labels.team", "old": "a", "new": "b"});
    assert!(changed.list("values").contains(&value), "{changed:#}");
    assert_eq!(entry(&relabelled, &other)["result"], "unchanged");

    composition["metadata"]["name"] = "mistyped".into();
    let warnings = planned(&["-A", &save(&composition)])["warnings"].to_string();
    assert!(warnings.contains("no running cluster uses"), "{warnings}");

    let mut moved = other.claim.clone();
    moved.put("spec.location", "us-east-1");
    let with_claim = planned(&["-A", &save(&moved)]);
    assert_eq!(entry(&with_claim, &other)["result"], "refused");
    assert_eq!(entry(&with_claim, &edited)["result"], "unchanged");
    let now = [edited.revisions(), other.revisions()];
    assert_eq!(now, revisions, "a plan wrote something");
}
