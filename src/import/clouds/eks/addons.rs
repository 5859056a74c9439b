//! The add-ons that EKS runs for a cluster.

use serde_json::Value;

use crate::import::{Format, Part, Reading, Role};
use crate::settings::{DottedPath, Object};

pub const FORMAT: Format = Format {
    role: Role::AddOn,
    kind: "Addon",
    terraform_type: "aws_eks_addon",
    name: "addonName",
    table: "addonVersion configurationValues serviceAccountRoleArn tags%
        podIdentityAssociation[] { roleArn serviceAccount }",
    facts:
        "region clusterName addonArn status health timeouts owner publisher namespaceConfig preserve
        resolveConflicts resolveConflictsOnCreate resolveConflictsOnUpdate",
};

pub fn lift(reading: &mut Reading) {
    for addon in &mut reading.addons {
        addon.expect_state("status", "ACTIVE");
        addon.lift_from("addonVersion", "version");
        role(addon);
        // EKS takes JSON or YAML. What is neither stays an override.
        let Ok(mut config) = serde_saphyr::from_str::<Object>(addon.text("configurationValues"))
        else {
            continue;
        };
        addon.settings.take("configurationValues");
        const POLICY: &str = "enableNetworkPolicy";
        if addon.name == "vpc-cni" && config.get(POLICY).is_some_and(|it| it == "true") {
            config.remove(POLICY);
            reading.cluster.claim.put("network.policy", true);
        }
        if !config.is_empty() {
            addon.claim.put("config", config);
        }
    }
}

fn role(addon: &mut Part) {
    const PATH: &str = "podIdentityAssociation";
    if let Some(Value::Array(associations)) = addon.settings.get(PATH)
        && let [only] = &associations[..]
    {
        addon.claim.put("role", only["roleArn"].clone());
        (addon.claim).put("serviceAccount", only["serviceAccount"].clone());
        addon.settings.take(PATH);
    }
}
