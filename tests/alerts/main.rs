//! The example alert rules, evaluated by Prometheus's own engine. Needs `promtool` on PATH.

use std::process::Command;

#[test]
fn each_example_alert_fires_when_it_should_and_not_before() {
    let cases = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/alerts/cases.yaml");
    let output = Command::new("promtool")
        .args(["test", "rules", cases])
        .output();
    let output = output.expect("promtool should be on PATH; scripts/install-tools.sh installs it");
    assert!(
        output.status.success(),
        "{}{}",
        String::from_utf8_lossy(&output.stdout),
        String::from_utf8_lossy(&output.stderr)
    );
}
