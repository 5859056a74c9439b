//! Amazon: clusters, managed node groups, and the roles, add-ons and templates around them.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde_json::{Value, json};

use super::cloud::{Action, Cloud, Object};
use super::json::Json;
use super::kind::{
    Address, Kind, Pool, Refusal, Role, State, Update, authority, kubeconfig, require, spell_taints,
};
use super::schema::{Diff, Schema};
use super::version::Version;

const TABLE: &str = include_str!("../../../../src/cloud/eks/fields.txt");
const ACCOUNT: &str = "000000000042";

fn arn(service: &str, parameters: &Value, path: &str) -> Result<String, String> {
    match parameters.text("region") {
        "" => Err("region is required".into()),
        region => Ok(format!("arn:aws:{service}:{region}:{ACCOUNT}:{path}")),
    }
}

fn in_cluster(kind: &str, name: &str, parameters: &Value) -> Result<Address, String> {
    match parameters.text("clusterName") {
        "" => Err("clusterName is required".into()),
        cluster => Ok(Address {
            id: arn("eks", parameters, &format!("{kind}/{cluster}/{name}"))?,
            name: name.into(),
            parent: Some(arn("eks", parameters, &format!("cluster/{cluster}"))?),
        }),
    }
}

fn cluster_of<'a>(cloud: &'a Cloud, at: &Address) -> Result<&'a Object, Refusal> {
    let missing = || Refusal::Invalid("ResourceNotFoundException: No cluster found".into());
    cloud.parent(at).ok_or_else(missing)
}

fn in_use(is_in_use: bool, what: &str) -> Result<(), Refusal> {
    match is_in_use {
        true => Err(Refusal::Busy(format!(
            "StatusCode: 409, ResourceInUseException: {what}"
        ))),
        false => Ok(()),
    }
}

fn admit_in_cluster(cloud: &Cloud, at: &Address) -> Result<(), Refusal> {
    in_use(cloud.is_busy(&at.id), "an update is already in progress")?;
    let is_active = cloud
        .parent(at)
        .is_none_or(|cluster| cluster.operation.is_none());
    in_use(!is_active, "the cluster is not in ACTIVE status")
}

/// A role of another account is taken to be the user's own.
fn check_role(cloud: &Cloud, arn: &str) -> Result<(), Refusal> {
    let exists = cloud
        .objects
        .get(arn)
        .is_some_and(|role| role.action() != Some(Action::Create));
    require(
        arn.starts_with("arn:") && (exists || !arn.contains(ACCOUNT)),
        "InvalidParameterException: the role could not be assumed",
    )
}

fn check_name(name: &str, limit: usize) -> Result<(), Refusal> {
    let is_valid = name.len() <= limit
        && name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_');
    require(is_valid, "InvalidParameterException: the name is invalid")
}

fn offered(cloud: &Cloud, text: &str) -> Result<Version, Refusal> {
    let is_minor = text.matches('.').count() <= 1;
    let minor = cloud
        .resolve(text)
        .filter(|_| is_minor)
        .map(|version| version.minor);
    let unsupported = || {
        Refusal::Invalid(format!(
            "InvalidParameterException: unsupported Kubernetes version {text}"
        ))
    };
    Ok(Version {
        minor: minor.ok_or_else(unsupported)?,
        patch: 0,
    })
}

fn spell(version: Version) -> String {
    format!("1.{}", version.minor)
}

fn status(object: &Object) -> &'static str {
    match object.action() {
        Some(Action::Create) => "CREATING",
        Some(Action::Update) => "UPDATING",
        Some(Action::Delete) => "DELETING",
        None if object.broken => "CREATE_FAILED",
        None => "ACTIVE",
    }
}

fn endpoint(cluster: &str) -> String {
    format!("https://{cluster}.eks.example")
}

pub struct Cluster;

impl Kind for Cluster {
    fn role(&self) -> Role {
        Role::Cluster
    }

    fn schema(&self) -> &'static Schema {
        static SCHEMA: LazyLock<Schema> = LazyLock::new(|| Schema {
            defaults: vec![
                ("vpcConfig.endpointPublicAccess", json!(true)),
                ("vpcConfig.endpointPrivateAccess", json!(false)),
            ],
            ..Schema::of(TABLE, "Cluster")
        });
        &SCHEMA
    }

    fn address(&self, name: &str, parameters: &Value) -> Result<Address, String> {
        Ok(Address {
            id: arn("eks", parameters, &format!("cluster/{name}"))?,
            name: name.into(),
            parent: None,
        })
    }

    fn admit(&self, cloud: &Cloud, at: &Address) -> Result<(), Refusal> {
        in_use(
            cloud.is_busy(&at.id),
            "the cluster currently has an update in progress",
        )
    }

    fn create(&self, cloud: &Cloud, at: &Address, mut fields: Value) -> Result<State, Refusal> {
        check_name(&at.name, 100)?;
        check_role(cloud, fields.text("roleArn"))?;
        require(
            fields.list("vpcConfig.subnetIds").len() >= 2,
            "InvalidParameterException: Subnets specified must be in at least two different AZs",
        )?;
        let version = offered(cloud, fields.text("version"))?;
        fields.put("version", spell(version));
        fields.put(
            "bootstrapSelfManagedAddons",
            fields["bootstrapSelfManagedAddons"] != false,
        );
        fields.fill("kubernetesNetworkConfig.serviceIpv4Cidr", "172.20.0.0/16");
        fields.fill("vpcConfig.publicAccessCidrs", json!(["0.0.0.0/0"]));
        Ok(State {
            fields,
            version,
            ..State::default()
        })
    }

    fn update(&self, cloud: &Cloud, object: &Object, diff: &Diff) -> Result<Update, Refusal> {
        let old = object.state.version;
        let mut state = State {
            fields: diff.fields.clone(),
            ..object.state
        };
        if diff.touches(&["version"]) {
            state.version = offered(cloud, state.fields.text("version"))?;
            require(
                state.version.minor == old.minor + 1,
                "InvalidParameterException: Unsupported Kubernetes minor version update",
            )?;
            // The user guide allows three minors; the API reference wants every group to match.
            let mut groups = cloud.children(&object.at.id, Role::Pool);
            require(
                groups.all(|group| group.state.node_version.minor + 3 >= state.version.minor),
                "InvalidParameterException: a node group would be too far behind",
            )?;
        }
        Ok(Update {
            state,
            rolls: false,
        })
    }

    fn may_delete(&self, cloud: &Cloud, object: &Object) -> Result<(), Refusal> {
        require(
            !object.state.fields.flag("deletionProtection"),
            "InvalidRequestException: deletion protection is enabled",
        )?;
        in_use(
            cloud.children(&object.at.id, Role::Pool).next().is_some(),
            "Cluster has nodegroups attached",
        )
    }

    fn is_tagged_by_provider(&self) -> bool {
        true
    }

    fn outputs(&self, _: &Cloud, object: &Object, shown: &mut Value) {
        let name = object.at.name.as_str();
        shown.put("id", name);
        shown.put("arn", object.at.id.as_str());
        shown.put("status", status(object));
        shown.put("endpoint", endpoint(name));
        shown.put("certificateAuthority", json!([{"data": authority(name)}]));
        shown.put("vpcConfig.vpcId", "vpc-0123456789abcdef0");
        shown.put("vpcConfig.clusterSecurityGroupId", "sg-0123456789abcdef0");
        shown.put(
            "identity",
            json!([{"oidc": [{"issuer": format!("https://oidc.eks.example/id/{name}")}]}]),
        );
    }

    fn show_drift(&self, state: &mut State, _: &State) {
        state.fields.put("version", spell(state.version));
    }
}

pub struct NodeGroup;

impl NodeGroup {
    fn accept(cloud: &Cloud, state: &mut State) -> Result<(), Refusal> {
        let fields = &mut state.fields;
        let [min, desired, max] =
            ["minSize", "desiredSize", "maxSize"].map(|key| fields["scalingConfig"].number(key));
        require(
            max >= 1,
            "InvalidParameterException: maxSize must be at least 1",
        )?;
        require(
            min <= desired,
            &format!(
                "InvalidParameterException: Minimum capacity {min} can't be greater than desired size {desired}"
            ),
        )?;
        require(
            desired <= max,
            &format!(
                "InvalidParameterException: desired capacity {desired} can't be greater than max size {max}"
            ),
        )?;
        fields.put(
            "scalingConfig",
            json!({"minSize": min, "desiredSize": desired, "maxSize": max}),
        );
        require(
            fields.has("updateConfig.maxUnavailable")
                != fields.has("updateConfig.maxUnavailablePercentage"),
            "InvalidParameterException: exactly one of maxUnavailable and its percentage is needed",
        )?;
        let fits = |text: &String| (1..=63).contains(&text.len());
        require(
            fields
                .map("labels")
                .iter()
                .all(|(key, value)| fits(key) && fits(value)),
            "InvalidParameterException: invalid label",
        )?;
        require(
            !fields.text("amiType").starts_with("AL2_") || state.node_version.minor <= 32,
            "InvalidParameterException: AL2 images end at 1.32",
        )?;
        spell_taints(fields.list("taint"))?;
        if fields.has("launchTemplate") {
            let template =
                template_of(cloud, fields).filter(|t| t.action() != Some(Action::Create));
            let template = template.ok_or(Refusal::Invalid(
                "InvalidParameterException: Launch template could not be found".into(),
            ))?;
            let latest = template.state.revisions;
            let version = match fields.text("launchTemplate.version") {
                "$Latest" => latest,
                "$Default" => 1,
                number => number.parse().unwrap_or(0),
            };
            require(
                (1..=latest).contains(&version),
                "InvalidParameterException: no such launch template version",
            )?;
            let (id, name) = (template_id(&template.at), &template.at.name);
            fields.put(
                "launchTemplate",
                json!({"id": id, "name": name, "version": version.to_string()}),
            );
        }
        fields.put("version", spell(state.node_version));
        let latest = latest_release(fields, state.node_version);
        fields.fill("releaseVersion", latest);
        require(
            is_release_for(fields, state.node_version),
            "InvalidParameterException: Requested release version is not valid for this kubernetes version",
        )?;
        state.nodes = desired;
        Ok(())
    }
}

/// What EKS picks. Later releases exist too, as if they had come out since.
fn latest_release(group: &Value, version: Version) -> String {
    match group.text("amiType").split('_').next() {
        Some("BOTTLEROCKET") => "1.50.0-0123abcd".into(),
        Some("WINDOWS") => format!("{}-2026.01.01", spell(version)),
        _ => format!("{}.5-20260101", spell(version)),
    }
}

/// Only Bottlerocket's releases serve every minor (eksctl-io/eksctl#4423, terraform-provider-aws#40903).
fn is_release_for(group: &Value, version: Version) -> bool {
    let (release, minor) = (group.text("releaseVersion"), spell(version));
    match group.text("amiType").split('_').next() {
        Some("BOTTLEROCKET") => !release.contains("-20"),
        Some("WINDOWS") => release.starts_with(&format!("{minor}-")),
        _ => release.starts_with(&format!("{minor}.")) && release.contains("-20"),
    }
}

fn release_numbers(group: &Value) -> Vec<u64> {
    let parts = group.text("releaseVersion").split(['.', '-']);
    parts.map_while(|it| it.parse().ok()).collect()
}

fn template_of<'a>(cloud: &'a Cloud, group: &Value) -> Option<&'a Object> {
    let wanted = group.get("launchTemplate")?;
    let mut templates = cloud
        .objects
        .values()
        .filter(|o| o.at.id.contains(":launch-template/"));
    templates.find(|t| wanted["name"] == t.at.name.as_str() || wanted["id"] == template_id(&t.at))
}

impl Kind for NodeGroup {
    fn role(&self) -> Role {
        Role::Pool
    }

    fn schema(&self) -> &'static Schema {
        static SCHEMA: LazyLock<Schema> = LazyLock::new(|| Schema {
            never_late_initialized: &["version", "releaseVersion"],
            ..Schema::of(TABLE, "NodeGroup")
        });
        &SCHEMA
    }

    fn address(&self, name: &str, parameters: &Value) -> Result<Address, String> {
        in_cluster("nodegroup", name, parameters)
    }

    fn admit(&self, cloud: &Cloud, at: &Address) -> Result<(), Refusal> {
        match cloud.objects.contains_key(&at.id) {
            true => in_use(
                cloud.is_busy(&at.id),
                "Nodegroup cannot be updated as it is currently not in Active State",
            ),
            false => admit_in_cluster(cloud, at),
        }
    }

    fn create(&self, cloud: &Cloud, at: &Address, mut fields: Value) -> Result<State, Refusal> {
        let node_version = cluster_of(cloud, at)?.state.version;
        check_name(&at.name, 63)?;
        check_role(cloud, fields.text("nodeRoleArn"))?;
        let is_windows = |group: &Value| group.text("amiType").starts_with("WINDOWS");
        let mut groups = cloud.children(at.parent.as_deref().unwrap_or_default(), Role::Pool);
        require(
            groups.all(|other| {
                let other = &other.state.fields;
                other["nodeRoleArn"] != fields["nodeRoleArn"]
                    || is_windows(other) == is_windows(&fields)
            }),
            "the role's access entry admits only the other operating system",
        )?;
        require(
            fields.has("subnetIds"),
            "InvalidParameterException: subnets are required",
        )?;
        require(
            !fields.has("version") || fields["version"] == spell(node_version),
            "InvalidParameterException: Nodegroup Kubernetes version should be equal to the cluster's",
        )?;
        match fields.has("launchTemplate") {
            true => require(
                !fields.has("diskSize") && !fields.has("remoteAccess"),
                "InvalidParameterException: Disk size and remote access must be specified within the launch template",
            )?,
            false => fields.fill("diskSize", 20),
        }
        require(
            !fields.has("launchTemplate.id") || !fields.has("launchTemplate.name"),
            "InvalidParameterException: Either provide launch template ID or launch template name",
        )?;
        match template_of(cloud, &fields).is_some_and(|it| it.state.fields.has("instanceType")) {
            true => require(
                !fields.has("instanceTypes"),
                "InvalidParameterException: Cannot specify instance types in launch template and API request",
            )?,
            false => fields.fill("instanceTypes", json!(["t3.medium"])),
        }
        fields.fill("capacityType", "ON_DEMAND");
        fields.fill("amiType", "AL2023_x86_64_STANDARD");
        fields.fill("updateConfig", json!({"maxUnavailable": 1}));
        let mut state = State {
            fields,
            node_version,
            ..State::default()
        };
        Self::accept(cloud, &mut state)?;
        Ok(state)
    }

    fn update(&self, cloud: &Cloud, object: &Object, diff: &Diff) -> Result<Update, Refusal> {
        let old = &object.state;
        let mut state = State {
            fields: diff.fields.clone(),
            ..*old
        };
        if object.broken && diff.changed != ["tags"] {
            in_use(
                true,
                "Nodegroup cannot be updated as it is currently not in Active State",
            )?;
        }
        require(
            old.fields.has("launchTemplate") == state.fields.has("launchTemplate"),
            "a launch template cannot be added or removed",
        )?;
        // The provider sends each of the two only if it changes (`resourceNodeGroupUpdate`). By EKS's API
        // reference, no version means the cluster's, no release the latest, and there is no way back.
        if diff.touches(&["releaseVersion"]) {
            state.node_version = cluster_of(cloud, &object.at)?.state.version;
            require(
                release_numbers(&state.fields) >= release_numbers(&old.fields),
                "InvalidParameterException: a node group cannot go back to an earlier AMI version",
            )?;
        } else if diff.touches(&["version"]) {
            state.fields.remove("releaseVersion");
        } else if diff.touches(&["launchTemplate.version"]) {
            state.node_version = cluster_of(cloud, &object.at)?.state.version;
            state.fields.remove("releaseVersion");
        }
        if diff.touches(&["version"]) {
            require(
                state.fields["amiType"] != "CUSTOM",
                "InvalidParameterException: You cannot specify the field kubernetesVersion when using custom AMIs",
            )?;
            state.node_version = offered(cloud, state.fields.text("version"))?;
            require(
                state.node_version > old.node_version,
                "InvalidParameterException: a node group cannot be downgraded",
            )?;
            let control_plane = cluster_of(cloud, &object.at)?.state.version;
            require(
                state.node_version <= control_plane,
                "InvalidParameterException: the version is above the cluster's",
            )?;
        }
        Self::accept(cloud, &mut state)?;
        Ok(Update {
            state,
            rolls: diff.touches(&["version", "releaseVersion", "launchTemplate.version"]),
        })
    }

    fn is_tagged_by_provider(&self) -> bool {
        true
    }

    fn outputs(&self, _: &Cloud, object: &Object, shown: &mut Value) {
        shown.put(
            "id",
            format!("{}:{}", shown.text("clusterName"), object.at.name),
        );
        shown.put("arn", object.at.id.as_str());
        shown.put("status", status(object));
    }

    fn pool(&self, cloud: &Cloud, name: &str, state: &State) -> Option<Pool> {
        let fields = &state.fields;
        let (min, max) = (
            fields.number("scalingConfig.minSize"),
            fields.number("scalingConfig.maxSize"),
        );
        let template = template_of(cloud, fields).map_or(&Value::Null, |t| &t.state.fields);
        Some(Pool {
            name: name.into(),
            version: state.node_version,
            nodes: state.nodes,
            bounds: (min != max).then_some((min, max)),
            machine_type: fields["instanceTypes"][0]
                .as_str()
                .unwrap_or(template.text("instanceType"))
                .into(),
            disk_size_gb: fields.number("diskSize")
                + template["blockDeviceMappings"][0].number("ebs.volumeSize"),
            max_pods: max_pods(template).unwrap_or(110),
            spot: fields["capacityType"] == "SPOT",
            system: None,
            zones: Vec::new(),
            labels: fields.map("labels"),
            taints: spell_taints(fields.list("taint")).unwrap_or_default(),
        })
    }

    fn show_drift(&self, state: &mut State, _: &State) {
        state.fields.put("scalingConfig.desiredSize", state.nodes);
        state.fields.put("version", spell(state.node_version));
        if !is_release_for(&state.fields, state.node_version) {
            let latest = latest_release(&state.fields, state.node_version);
            state.fields.put("releaseVersion", latest);
        }
    }
}

fn max_pods(template: &Value) -> Option<u64> {
    use base64::Engine;
    let bytes = base64::engine::general_purpose::STANDARD.decode(template.text("userData"));
    let user_data = String::from_utf8(bytes.ok()?).ok()?;
    let (_, rest) = (user_data.split_once("maxPods")).or(user_data.split_once("max-pods"))?;
    rest.split(|c: char| !c.is_ascii_digit())
        .find_map(|digits| digits.parse().ok())
}

pub struct IamRole;

impl Kind for IamRole {
    fn role(&self) -> Role {
        Role::Support
    }

    fn schema(&self) -> &'static Schema {
        static SCHEMA: LazyLock<Schema> = LazyLock::new(|| Schema {
            defaults: vec![("path", json!("/")), ("maxSessionDuration", json!(3600))],
            never_late_initialized: &["managedPolicyArns", "inlinePolicy"],
            ..Schema::of(TABLE, "Role")
        });
        &SCHEMA
    }

    fn address(&self, name: &str, _: &Value) -> Result<Address, String> {
        Ok(Address {
            id: format!("arn:aws:iam::{ACCOUNT}:role/{name}"),
            name: name.into(),
            parent: None,
        })
    }

    fn create(&self, _: &Cloud, _: &Address, fields: Value) -> Result<State, Refusal> {
        Ok(State {
            fields,
            ..State::default()
        })
    }

    fn is_tagged_by_provider(&self) -> bool {
        true
    }

    fn outputs(&self, _: &Cloud, object: &Object, shown: &mut Value) {
        shown.put("id", object.at.name.as_str());
        shown.put("arn", object.at.id.as_str());
    }
}

pub struct ClusterAuth;

impl Kind for ClusterAuth {
    fn role(&self) -> Role {
        Role::Support
    }

    fn schema(&self) -> &'static Schema {
        static SCHEMA: LazyLock<Schema> = LazyLock::new(Schema::default);
        &SCHEMA
    }

    fn address(&self, name: &str, parameters: &Value) -> Result<Address, String> {
        in_cluster("token", name, parameters)
    }

    fn is_native(&self) -> bool {
        true
    }

    fn create(&self, cloud: &Cloud, at: &Address, fields: Value) -> Result<State, Refusal> {
        let is_creating = cluster_of(cloud, at)?.action() == Some(Action::Create);
        in_use(is_creating, "the cluster has no endpoint yet")?;
        Ok(State {
            fields,
            ..State::default()
        })
    }

    fn outputs(&self, cloud: &Cloud, _: &Object, shown: &mut Value) {
        let refreshed = jiff::Timestamp::from_second(600 * cloud.token_serial as i64).ok();
        *shown = json!({"lastRefreshTime": refreshed});
    }

    fn connection(&self, cloud: &Cloud, object: &Object) -> BTreeMap<String, String> {
        let cluster = object.state.fields.text("clusterName");
        let user = format!("{{token: model-secret-{}}}", cloud.token_serial);
        BTreeMap::from([
            (
                "kubeconfig".into(),
                kubeconfig(cluster, &endpoint(cluster), &user),
            ),
            ("endpoint".into(), endpoint(cluster)),
            ("clusterCA".into(), "model-ca".into()),
        ])
    }
}

pub struct Addon;

impl Kind for Addon {
    fn role(&self) -> Role {
        Role::Addon
    }

    fn schema(&self) -> &'static Schema {
        static SCHEMA: LazyLock<Schema> = LazyLock::new(|| Schema::of(TABLE, "Addon"));
        &SCHEMA
    }

    fn address(&self, _: &str, parameters: &Value) -> Result<Address, String> {
        in_cluster("addon", parameters.text("addonName"), parameters)
    }

    fn assigned_name(&self, at: &Address) -> Option<String> {
        Some(at.id.split_once(":addon/")?.1.replace('/', ":"))
    }

    fn is_found_unnamed(&self) -> bool {
        true
    }

    fn admit(&self, cloud: &Cloud, at: &Address) -> Result<(), Refusal> {
        admit_in_cluster(cloud, at)
    }

    fn create(&self, cloud: &Cloud, at: &Address, mut fields: Value) -> Result<State, Refusal> {
        let minor = cluster_of(cloud, at)?.state.version.minor;
        require(
            !["vpc-cni", "kube-proxy", "coredns"].contains(&at.name.as_str())
                || fields["resolveConflictsOnCreate"] == "OVERWRITE",
            "ConfigurationConflict: the cluster already runs this add-on",
        )?;
        let minor = if at.name == "kube-proxy" { minor } else { 11 };
        fields.fill("addonVersion", format!("v1.{minor}.0-eksbuild.1"));
        check_addon_version(cloud, at, &fields)?;
        Ok(State {
            fields,
            ..State::default()
        })
    }

    fn update(&self, cloud: &Cloud, object: &Object, diff: &Diff) -> Result<Update, Refusal> {
        check_addon_version(cloud, &object.at, &diff.fields)?;
        Ok(Update {
            state: State {
                fields: diff.fields.clone(),
                ..object.state
            },
            rolls: false,
        })
    }

    fn is_tagged_by_provider(&self) -> bool {
        true
    }

    fn outputs(&self, _: &Cloud, object: &Object, shown: &mut Value) {
        shown.put("id", self.assigned_name(&object.at));
        shown.put("arn", object.at.id.as_str());
    }
}

fn check_addon_version(cloud: &Cloud, at: &Address, fields: &Value) -> Result<(), Refusal> {
    let version = Version::parts(fields.text("addonVersion").trim_start_matches('v'));
    let control_plane = cluster_of(cloud, at)?.state.version;
    require(
        at.name != "kube-proxy" || version.is_some_and(|(minor, _)| minor <= control_plane.minor),
        "InvalidParameterException: Addon version specified is not supported",
    )
}

pub struct LaunchTemplate;

fn template_id(at: &Address) -> String {
    let hash = at.id.bytes().fold(0u64, |hash, byte| {
        hash.wrapping_mul(31).wrapping_add(byte.into())
    });
    format!("lt-0{hash:016x}")
}

impl Kind for LaunchTemplate {
    fn role(&self) -> Role {
        Role::Support
    }

    fn schema(&self) -> &'static Schema {
        static SCHEMA: LazyLock<Schema> = LazyLock::new(|| Schema::of(TABLE, "LaunchTemplate"));
        &SCHEMA
    }

    fn address(&self, _: &str, parameters: &Value) -> Result<Address, String> {
        let name = parameters.text("name");
        Ok(Address {
            id: arn("ec2", parameters, &format!("launch-template/{name}"))?,
            name: name.into(),
            parent: None,
        })
    }

    fn assigned_name(&self, at: &Address) -> Option<String> {
        Some(template_id(at))
    }

    fn create(&self, _: &Cloud, _: &Address, mut fields: Value) -> Result<State, Refusal> {
        fields.fill("defaultVersion", 1);
        Ok(State {
            fields,
            revisions: 1,
            ..State::default()
        })
    }

    fn update(&self, _: &Cloud, object: &Object, diff: &Diff) -> Result<Update, Refusal> {
        let revisions = object.state.revisions + u64::from(diff.changed != ["tags"]);
        Ok(Update {
            state: State {
                fields: diff.fields.clone(),
                revisions,
                ..object.state
            },
            rolls: false,
        })
    }

    fn is_tagged_by_provider(&self) -> bool {
        true
    }

    fn outputs(&self, _: &Cloud, object: &Object, shown: &mut Value) {
        shown.put("id", template_id(&object.at));
        shown.put("arn", object.at.id.as_str());
        shown.put("latestVersion", object.state.revisions);
    }
}
