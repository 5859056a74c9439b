//! Every rule by which a claim is refused or warned of. Nothing after this stage can add an error.

mod adoption;
mod claim;
mod cloud_limits;
mod default_pool;
mod footprint;
mod identity;
mod overrides;
mod part;
mod policy;
mod providers;
mod publish;
mod reach;
mod safety;
mod system_pool;
mod unsafe_edits;
mod versions;

pub use footprint::MAX_RESPONSE_BYTES;
pub use overrides::CheckedOverrides;
#[cfg(test)]
pub use safety::unsafe_edits;

use crate::api::{Fatal, FieldError, Findings, PoolName, Warning};
use crate::cloud::{self, Cloud, CloudFindings};
use crate::desired::Desired;
use crate::diff::{Comparison, Diff};
use crate::observe::{Context, Observed, Submission};

pub struct Admission<'a> {
    pub verdict: Verdict<'a>,
    pub warnings: Vec<Warning>,
    pub overrides: CheckedOverrides,
    /// The verdict's errors are only values of `defaultsFrom` that have not arrived.
    pub awaits_defaults: bool,
    /// The names of the CRDs to look for.
    pub crds: Vec<String>,
}

/// Later stages reach what is desired only through [`Verdict::Accepted`], so a refused edit cannot be carried out.
pub enum Verdict<'a> {
    Accepted(Accepted<'a>),
    Refused {
        errors: Vec<FieldError>,
        records: Box<Comparison>,
    },
}

pub struct Accepted<'a> {
    pub desired: &'a Desired<'a>,
    pub diff: &'a Diff<'a>,
    /// The planner starts nothing before the takeover, so they hold back the whole edit. Only what is
    /// watched follows the claim, since that is how they are cured.
    pub takeover_errors: Vec<FieldError>,
}

/// What exists decides the cloud, so that a wrong Input can never change a resource's kind.
pub fn cloud_of(submission: &Submission, observed: &Observed) -> Result<&'static dyn Cloud, Fatal> {
    let Submission { input, claim, .. } = submission;
    observed
        .cloud
        .or(cloud::named(&input.provider))
        .ok_or_else(|| {
            let mut findings = submission.findings.clone();
            claim::check(claim, input, &mut findings);
            identity::check_provider(input, observed, &mut findings);
            Fatal::Invalid(findings.into_errors())
        })
}

/// `findings` are those of reading the claim, and `unfit` those of fitting it to its cloud.
pub fn judge<'a>(
    context: &Context,
    observed: &Observed,
    desired: &'a Desired<'a>,
    diff: &'a Diff<'a>,
    mut findings: Findings,
    unfit: Vec<(Option<PoolName>, CloudFindings)>,
) -> Result<Admission<'a>, Fatal> {
    // A value that one rule finds unreadable gets no error from the rules after it.
    claim::check(context.claim, context.input, &mut findings);
    identity::check(context, observed, &desired.placement, &mut findings);
    default_pool::check(context, observed, &desired.placement, &mut findings);
    cloud_limits::check(context, observed, desired, diff, unfit, &mut findings);
    system_pool::check(context, observed, desired, &mut findings);
    adoption::check(context, observed, desired, &mut findings);
    policy::check(context, observed, desired, &mut findings);
    let overrides = overrides::check(context, observed, desired, &mut findings);
    publish::check(context, &mut findings);
    let crds = providers::check(context, observed, desired, &mut findings);
    if findings.all_readable() {
        unsafe_edits::check(context, observed, desired, diff, &mut findings);
        versions::check(context, observed, desired, diff, &mut findings);
        footprint::check(context, observed, desired, &mut findings);
    }

    let warnings = findings.warnings();
    let verdict = match findings.has_errors() {
        true if observed.is_empty() => return Err(Fatal::Invalid(findings.into_errors())),
        true => Verdict::Refused {
            errors: findings.into_errors(),
            records: Box::new(Comparison::of_records(context, observed)),
        },
        false => {
            adoption::check_takeover(context, &diff.adoption, &mut findings);
            Verdict::Accepted(Accepted {
                desired,
                diff,
                takeover_errors: findings.into_errors(),
            })
        }
    };
    Ok(Admission {
        verdict,
        warnings,
        overrides,
        crds,
        awaits_defaults: false,
    })
}

/// Half a claim cannot be judged, so it is held as a refused one is. That is never Fatal, since
/// Crossplane would then not fetch what is missing.
pub fn await_defaults<'a>(
    context: &Context,
    observed: &Observed,
    missing: Vec<FieldError>,
) -> Admission<'a> {
    Admission {
        verdict: Verdict::Refused {
            errors: missing,
            records: Box::new(Comparison::of_records(context, observed)),
        },
        warnings: Vec::new(),
        overrides: CheckedOverrides::default(),
        crds: Vec::new(),
        awaits_defaults: true,
    }
}

impl<'a> Verdict<'a> {
    pub fn accepted(&self) -> Option<&Accepted<'a>> {
        match self {
            Self::Accepted(accepted) => Some(accepted),
            Self::Refused { .. } => None,
        }
    }

    pub fn comparison(&self) -> &Comparison {
        match self {
            Self::Accepted(accepted) => &accepted.diff.comparison,
            Self::Refused { records, .. } => records,
        }
    }

    pub fn errors(&self) -> &[FieldError] {
        match self {
            Self::Accepted(accepted) => &accepted.takeover_errors,
            Self::Refused { errors, .. } => errors,
        }
    }
}
