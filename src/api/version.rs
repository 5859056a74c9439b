use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

/// A Kubernetes version: a minor (`1.33`), a patch (`1.33.2`) or a cloud's build of one
/// (`1.33.2-gke.100`). `Ord` is "newer than"; [`Version::satisfies`] treats the other as a floor.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Version {
    pub minor: u32,
    pub patch: Option<u32>,
    pub build: Option<(String, u64)>,
}

impl Version {
    pub fn of_minor(minor: u32) -> Self {
        Self {
            minor,
            patch: None,
            build: None,
        }
    }

    /// Whether this is `floor` or later. A bare minor meets no floor that names one of its patches.
    pub fn satisfies(&self, floor: &Self) -> bool {
        self >= floor
    }

    /// Whether this is older whichever patch a bare minor stands for.
    pub fn is_below(&self, other: &Self) -> bool {
        match (self.patch, other.patch) {
            (Some(patch), Some(theirs)) => (self.minor, patch) < (other.minor, theirs),
            _ => self.minor < other.minor,
        }
    }
}

impl Ord for Version {
    fn cmp(&self, other: &Self) -> Ordering {
        (self.minor, self.patch, &self.build).cmp(&(other.minor, other.patch, &other.build))
    }
}

impl PartialOrd for Version {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl FromStr for Version {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = || {
            let text = text.strip_prefix('v').unwrap_or(text).strip_prefix("1.")?;
            let (numbers, build) = match text.split_once('-') {
                Some((numbers, build)) => {
                    let (maker, number) = build.split_once('.')?;
                    (numbers, Some((maker.to_owned(), number.parse().ok()?)))
                }
                None => (text, None),
            };
            let (minor, patch) = match numbers.split_once('.') {
                Some((minor, patch)) => (minor, Some(patch.parse().ok()?)),
                None => (numbers, None),
            };
            Some(Self {
                minor: minor.parse::<u16>().ok()?.into(),
                patch,
                build,
            })
        };
        parse().ok_or("not a Kubernetes version")
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "1.{}", self.minor)?;
        if let Some(patch) = self.patch {
            write!(f, ".{patch}")?;
        }
        match &self.build {
            Some((maker, number)) => write!(f, "-{maker}.{number}"),
            None => Ok(()),
        }
    }
}

// Two digits of minor, so that an unquoted 1.30 that arrives as 1.3 is refused.
super::written_as_text!(Version, {
    "type": "string",
    "pattern": r"^v?1\.[1-9][0-9](\.[0-9]{1,4}(-[a-z]{1,16}\.[0-9]{1,12})?)?$",
    "maxLength": 48,
    "example": "1.33",
});

#[cfg(test)]
mod tests {
    use super::*;

    fn v(text: &str) -> Version {
        text.parse().unwrap()
    }

    #[test]
    fn a_version_is_a_floor() {
        assert!(v("1.33.4-gke.100").satisfies(&v("1.33")));
        assert!(v("1.33.4-gke.100").satisfies(&v("v1.33.4")));
        assert!(v("1.34").satisfies(&v("1.33.9")));
        assert!(!v("1.33").satisfies(&v("1.33.2")));
        assert!(!v("1.33.4-gke.99").satisfies(&v("1.33.4-gke.100")));
        assert!(!v("1.33.9").satisfies(&v("1.33.10")));
    }

    #[test]
    fn naming_only_the_minor_is_no_downgrade() {
        assert!(!v("1.33").is_below(&v("1.33.2")));
        assert!(v("1.33.1").is_below(&v("1.33.2")));
        assert!(v("1.32.9").is_below(&v("1.33")));
    }

    #[test]
    fn text_survives_a_round_trip_and_junk_is_refused() {
        for text in ["1.30", "1.33.0", "1.33.4-gke.1245000"] {
            assert_eq!(v(text).to_string(), text);
        }
        for text in [
            "",
            "1",
            "2.0",
            "1.x",
            "1.33.",
            "1.33.4-gke",
            "1.99999999999",
        ] {
            assert!(text.parse::<Version>().is_err(), "{text}");
        }
    }
}
