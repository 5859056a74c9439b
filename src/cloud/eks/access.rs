//! `identity.admins` and `viewers`: an access entry for each principal, and then a policy on it.

use serde_json::json;

use super::dependents::partition;
use super::kinds::DependentKind;
use crate::api::Digest;
use crate::cloud::{Context, Dependent, Origin, Timing, map};
use crate::state::ACCESS_PREFIX;

pub fn all(context: &Context) -> Vec<Dependent> {
    let identity = &context.claim.spec.identity;
    let mut dependents = Vec::new();
    for (principals, level, policy) in [
        (&identity.admins, "admin", "AmazonEKSClusterAdminPolicy"),
        (&identity.viewers, "viewer", "AmazonEKSViewPolicy"),
    ] {
        for principal in principals.iter().filter(|it| is_principal(it)) {
            let origin = |what: &str| {
                Some(Origin {
                    field: format!("identity.{level}s"),
                    what: format!("{what} for {principal}"),
                    parts: &[],
                })
            };
            let entry = Dependent {
                origin: origin("an access entry"),
                ..of(
                    context,
                    principal,
                    "entry",
                    DependentKind::AccessEntry,
                    json!({"tags": map(&context.claim.spec.tags)}),
                )
            };
            let settings = json!({
                "policyArn": format!("arn:{}:eks::aws:cluster-access-policy/{policy}", partition(context.location)),
                "accessScope": {"type": "cluster"},
            });
            let association = Dependent {
                needs: Some(entry.key.clone()),
                origin: origin(policy),
                ..of(
                    context,
                    principal,
                    level,
                    DependentKind::AccessPolicyAssociation,
                    settings,
                )
            };
            dependents.extend([entry, association]);
        }
    }
    dependents
}

/// EKS takes no group, session or account.
pub fn is_principal(arn: &str) -> bool {
    let parts = Vec::from_iter(arn.split(':'));
    matches!(parts[..], ["arn", _, "iam", "", _, name] if name.starts_with("role/") || name.starts_with("user/"))
}

fn of(
    context: &Context,
    principal: &str,
    what: &str,
    kind: DependentKind,
    mut settings: serde_json::Value,
) -> Dependent {
    let whose = json!({"region": context.location, "clusterName": context.cluster_name, "principalArn": principal});
    json_patch::merge(&mut settings, &whose);
    let override_key = format!("{ACCESS_PREFIX}{what}");
    let key = format!("{override_key}.{}", Digest::of(&principal));
    Dependent {
        override_key,
        ..Dependent::new(&key, kind.kind(), None, settings, Timing::After)
    }
}
