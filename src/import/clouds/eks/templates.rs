//! A group's own launch template stays its owner's. It is read only for an instance type that the group lacks.

use anyhow::{Result, bail};
use serde_json::Value;

use crate::import::{Format, Loose, Part, Reading, Role};
use crate::settings::DottedPath;

pub const FORMAT: Format = Format {
    role: Role::LaunchTemplate,
    kind: "LaunchTemplate",
    terraform_type: "aws_launch_template",
    name: "name",
    table: "",
    facts: "",
};

/// Whether a group names its template by `id` or by `name`, and as what.
pub fn reference(pool: &Part) -> Option<(&'static str, &str)> {
    let each = ["id", "name"].map(|key| (key, pool.text(&format!("launchTemplate.{key}"))));
    each.into_iter().find(|it| !it.1.is_empty())
}

/// Leaves out the groups whose type is still not known, unless that is all of them.
pub fn supply_instance_types(reading: &mut Reading) -> Result<()> {
    let lacks_type = |pool: &Part| !pool.settings.contains_key("instanceTypes");
    for pool in reading.pools.iter_mut().filter(|pool| lacks_type(pool)) {
        if let Some(found) = reading.templates.iter().find_map(|it| type_in(it, pool)) {
            pool.settings.put("instanceTypes", vec![found]);
        }
    }
    let cluster = reading.cluster.name.clone();
    if let Some(pool) = reading.pools.first()
        && reading.pools.iter().all(lacks_type)
    {
        bail!("{}: {}", pool.subject, cure(pool, &cluster));
    }
    reading.leave_out_pools(|pool| lacks_type(pool).then(|| cure(pool, &cluster)));
    Ok(())
}

/// EC2 describes any version, and Terraform and the provider the latest.
fn type_in(template: &Value, pool: &Part) -> Option<String> {
    let either = |ec2: &str, terraform| template.text_at(ec2).or(template.text_at(terraform));
    let (key, wanted) = reference(pool)?;
    let version = either("versionNumber", "latestVersion")?;
    let is_used = either(&format!("launchTemplate_{key}"), key)? == wanted
        && match pool.text("launchTemplate.version") {
            "$Latest" => template.text_at("latestVersion").is_some(),
            "$Default" | "" => {
                template.says("defaultVersion", "true") || template.says("defaultVersion", &version)
            }
            number => number == version,
        };
    either("launchTemplateData.instanceType", "instanceType").filter(|_| is_used)
}

fn cure(pool: &Part, cluster: &str) -> String {
    let (name, version) = (&pool.name, pool.text("launchTemplate.version"));
    match reference(pool).filter(|_| version.parse::<u64>().is_ok()) {
        Some((key, value)) => format!(
            "its instance type is in its launch template; add the output of \
             `aws ec2 describe-launch-template-versions --launch-template-{key} {value} --versions {version}`"
        ),
        None => format!(
            "the files do not name its instance type; add the output of \
             `aws eks describe-nodegroup --cluster-name {cluster} --nodegroup-name {name}`"
        ),
    }
}
