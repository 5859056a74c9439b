//! A pool's `kubelet` and `sysctls`, for which Azure has a field each.

use serde_json::Value;

use super::limits::{PORT_RANGE, SYSCTLS};
use crate::api::Pool;
use crate::cloud::DesiredSettings;
use crate::settings::{DottedPath, Object};

pub const KUBELET: &[(&str, &str)] = &[
    ("kubeletConfig.cpuManagerPolicy", "kubelet.cpuManagerPolicy"),
    ("kubeletConfig.cpuCfsQuotaEnabled", "kubelet.cpuCFSQuota"),
    (
        "kubeletConfig.cpuCfsQuotaPeriod",
        "kubelet.cpuCFSQuotaPeriod",
    ),
    (
        "kubeletConfig.topologyManagerPolicy",
        "kubelet.topologyManagerPolicy",
    ),
    ("kubeletConfig.podMaxPid", "kubelet.podPidsLimit"),
    (
        "kubeletConfig.imageGcHighThreshold",
        "kubelet.imageGCHighThresholdPercent",
    ),
    (
        "kubeletConfig.imageGcLowThreshold",
        "kubelet.imageGCLowThresholdPercent",
    ),
    (
        "kubeletConfig.containerLogMaxSizeMb",
        "kubelet.containerLogMaxSize",
    ),
    (
        "kubeletConfig.containerLogMaxFiles",
        "kubelet.containerLogMaxFiles",
    ),
    (
        "kubeletConfig.allowedUnsafeSysctls",
        "kubelet.allowedUnsafeSysctls",
    ),
];
pub const SYSCTL_BLOCK: &str = "linuxOsConfig.sysctlConfig";
const REUSE: &str = "net.ipv4.tcp_tw_reuse";
const PORTS: &str = "net.ipv4.ip_local_port_range";

pub fn add(pool: &Pool, desired: &mut DesiredSettings) {
    if let Some(kubelet) = &pool.settings.kubelet {
        desired.name_each(KUBELET, pool);
        desired.name(
            "kubeletConfig.containerLogMaxSizeMb",
            kubelet.container_log_mebibytes(),
        );
    }
    for (name, value) in pool.settings.tidy_sysctls() {
        for (field, value) in sysctl(name, &value).unwrap_or_default() {
            desired.name(&format!("{SYSCTL_BLOCK}.{field}"), Some(value));
        }
    }
}

/// The provider's fields for a sysctl, or why Azure does not take it.
pub fn sysctl(name: &str, value: &str) -> Result<Vec<(String, Value)>, String> {
    let number = |text: &str, (least, most): (u32, u32)| {
        let number = text
            .parse()
            .ok()
            .filter(|it: &u32| (least..=most).contains(it));
        number.ok_or_else(|| {
            format!("{text:?} is outside what AKS takes for {name}; use {least} to {most}")
        })
    };
    let field = camel_case(name);
    Ok(match (name, SYSCTLS.iter().find(|it| it.0 == name)) {
        (_, Some(&(_, least, most))) => vec![(field, number(value, (least, most))?.into())],
        (REUSE, _) => vec![(field, (number(value, (0, 1))? == 1).into())],
        (PORTS, _) => {
            let (first, last) = value.split_once(' ').ok_or(format!(
                "{name} is two ports; write it like \"32768 60999\""
            ))?;
            let (first, last) = (number(first, PORT_RANGE[0])?, number(last, PORT_RANGE[1])?);
            vec![
                (format!("{field}Min"), first.into()),
                (format!("{field}Max"), last.into()),
            ]
        }
        _ => {
            return Err(format!(
                "AKS does not let a pool set {name}; remove it, or set it from a DaemonSet"
            ));
        }
    })
}

/// The reverse of [`sysctl`]: takes the provider's fields out of a pool's settings.
pub fn take_sysctls(settings: &mut Object) -> Object {
    let mut take = |name: &str, end: &str| {
        let value = settings.take(&format!("{SYSCTL_BLOCK}.{}{end}", camel_case(name)))?;
        value.as_u64().or(value.as_bool().map(u64::from))
    };
    let mut sysctls = Object::new();
    for name in SYSCTLS.iter().map(|it| it.0).chain([REUSE]) {
        sysctls.extend(take(name, "").map(|it| (name.into(), it.to_string().into())));
    }
    let ports = take(PORTS, "Min").zip(take(PORTS, "Max"));
    sysctls.extend(ports.map(|(first, last)| (PORTS.into(), format!("{first} {last}").into())));
    sysctls
}

fn camel_case(name: &str) -> String {
    let mut words = name.split(['.', '_', '-']).map(str::chars);
    let first = words.next().into_iter().flatten();
    let capitalized = words.flat_map(|mut word| {
        word.next()
            .map(|it| it.to_ascii_uppercase())
            .into_iter()
            .chain(word)
    });
    first.chain(capitalized).collect()
}

#[cfg(test)]
mod tests {
    use super::super::kinds::RULES;
    use super::*;

    #[test]
    fn the_sysctls_are_exactly_the_providers_fields_and_can_be_read_back() {
        let numbers = SYSCTLS.iter().map(|it| (it.0, it.1.to_string()));
        let all = numbers.chain([(REUSE, "1".into()), (PORTS, "1024 65535".into())]);
        let fields: Object = (all
            .clone()
            .flat_map(|(name, value)| sysctl(name, &value).unwrap()))
        .collect();
        let mut settings = Object::new();
        settings.put(SYSCTL_BLOCK, fields.clone());
        assert_eq!(
            Value::from(take_sysctls(&mut settings)),
            all.collect::<Value>()
        );

        let mut ours = Vec::from_iter(fields.keys().cloned());
        ours.sort();
        let schema = RULES.pool.schema.openapi();
        let theirs =
            &schema["properties"]["linuxOsConfig"]["properties"]["sysctlConfig"]["properties"];
        assert_eq!(
            ours,
            Vec::from_iter(theirs.as_object().unwrap().keys().cloned())
        );
    }
}
