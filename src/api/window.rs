//! Lengths of time, and the weekly windows in which disruption may start.

use std::fmt;
use std::str::FromStr;

use jiff::civil::{Date, Time, Weekday, date};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp, ToSpan};
use schemars::JsonSchema;
use serde::Deserialize;

use super::Freeze;

/// A length of time, written as `90s`, `1h30m` or, as Go prints it, `6h0m0s`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Period(SignedDuration);

impl Period {
    pub const fn of_minutes(minutes: i64) -> Self {
        Self(SignedDuration::from_mins(minutes))
    }

    pub fn length(self) -> SignedDuration {
        self.0
    }

    pub fn after(self, start: Timestamp) -> Timestamp {
        start.checked_add(self.0).unwrap_or(Timestamp::MAX)
    }
}

impl FromStr for Period {
    type Err = jiff::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.parse().map(Self)
    }
}

impl fmt::Display for Period {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#}", self.0)
    }
}

super::written_as_text!(Period, {
    "type": "string",
    "pattern": "^([0-9]{1,4}h([0-9]{1,2}m)?([0-9]{1,2}s)?|[0-9]{1,5}m([0-9]{1,2}s)?|[0-9]{1,6}s)$",
    "example": "1h30m",
});

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Window {
    /// The days on which the window opens. Unset, every day.
    #[serde(default)]
    #[schemars(length(max = 32))]
    pub days: Vec<Day>,
    /// The local time at which it opens.
    #[schemars(with = "String", regex(pattern = "^([01][0-9]|2[0-3]):[0-5][0-9]$"), extend("example" = "22:00"))]
    pub start: Time,
    /// How long it stays open, a week at most.
    pub duration: Period,
    /// An IANA time zone such as Europe/Berlin. Unset, UTC.
    pub time_zone: Option<String>,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
pub enum Day {
    Mon,
    Tue,
    Wed,
    Thu,
    Fri,
    Sat,
    Sun,
}

/// A window as clouds take it: in UTC, the same all year.
#[derive(Debug, PartialEq)]
pub struct UtcWindow {
    pub days: Vec<Weekday>,
    pub start: Time,
    pub length: SignedDuration,
}

const WEEK: SignedDuration = SignedDuration::from_hours(7 * 24);

pub(super) const NO_SUCH_ZONE: &str = "is not an IANA time zone; write it like \"Europe/Berlin\"";

pub(super) fn zone_named(name: Option<&str>) -> Option<TimeZone> {
    name.map_or(Some(TimeZone::UTC), |name| TimeZone::get(name).ok())
}

impl Window {
    /// The field that is wrong, and the cure.
    pub fn error(&self) -> Option<(&'static str, &'static str)> {
        if self.zone().is_none() {
            Some(("timeZone", NO_SUCH_ZONE))
        } else if self.duration.0.is_zero() || self.duration.0 > WEEK {
            Some(("duration", "must be more than zero and at most 168h"))
        } else {
            None
        }
    }

    fn zone(&self) -> Option<TimeZone> {
        zone_named(self.time_zone.as_deref())
    }

    /// When it opens on each of `days` dates from `first` on.
    fn openings(&self, first: Date, days: usize) -> impl Iterator<Item = Timestamp> {
        let zone = self.zone();
        let opens_on = |day: &Date| {
            let offset = day.weekday().to_monday_zero_offset();
            self.days.is_empty() || self.days.iter().any(|&listed| listed as i8 == offset)
        };
        let at_start = move |day: Date| {
            zone.as_ref()?
                .to_timestamp(day.to_datetime(self.start))
                .ok()
        };
        first
            .series(1.day())
            .take(days)
            .filter(opens_on)
            .filter_map(at_start)
    }

    /// The part of the window that is open in both winter and summer. It is worked out for a fixed
    /// year, so that a settled cluster is not written to when the clocks change.
    pub fn in_utc(&self) -> Option<UtcWindow> {
        let (january, july) = (date(2026, 1, 5), date(2026, 7, 6));
        let since_monday = |monday: Date| {
            let midnight = TimeZone::UTC.to_timestamp(monday.into()).ok()?;
            Some(self.openings(monday, 7).next()?.duration_since(midnight))
        };
        let (winter, summer) = (since_monday(january)?, since_monday(july)?);
        let later = if winter >= summer { january } else { july };
        let opens: Vec<_> = self
            .openings(later, 7)
            .map(|at| TimeZone::UTC.to_datetime(at))
            .collect();
        Some(UtcWindow {
            days: opens.iter().map(|at| at.weekday()).collect(),
            start: opens.first()?.time(),
            length: self.duration.0 - (winter - summer).abs(),
        })
    }
}

/// Whether disruption may start now.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Schedule {
    Open,
    ClosedUntil(Timestamp),
    /// With the first time that is inside a window and outside every freeze.
    FrozenUntil(Timestamp),
}

impl Schedule {
    pub fn at(now: Timestamp, windows: &[Window], freezes: &[Freeze]) -> Self {
        let opening = Self::next_open(now, windows);
        let free = (Freeze::spans(freezes).iter()).fold(opening, |time, frozen| {
            match frozen.contains(&time) {
                true => Self::next_open(frozen.end, windows),
                false => time,
            }
        });
        match () {
            _ if free > opening => Self::FrozenUntil(free),
            _ if opening > now => Self::ClosedUntil(opening),
            _ => Self::Open,
        }
    }

    /// The first time from `now` on that is inside a window.
    fn next_open(now: Timestamp, windows: &[Window]) -> Timestamp {
        // A window lasts a week at most, and no zone is more than a day from UTC.
        let first = TimeZone::UTC
            .to_datetime(now)
            .date()
            .saturating_sub(9.days());
        let unended = windows.iter().flat_map(|window| {
            window
                .openings(first, 19)
                .filter(move |&opening| now < window.duration.after(opening))
        });
        unended.min().map_or(now, |opening| opening.max(now))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn berlin(days: &[Day], start: &str, duration: &str) -> Window {
        Window {
            days: days.to_vec(),
            start: start.parse().unwrap(),
            duration: duration.parse().unwrap(),
            time_zone: Some("Europe/Berlin".into()),
        }
    }

    fn at(now: &str, window: &Window) -> Schedule {
        Schedule::at(now.parse().unwrap(), std::slice::from_ref(window), &[])
    }

    fn until(opening: &str) -> Schedule {
        Schedule::ClosedUntil(opening.parse().unwrap())
    }

    #[test]
    fn a_window_runs_past_midnight_and_ends_on_time() {
        let saturday = berlin(&[Day::Sat], "22:00", "4h");
        assert_eq!(
            at("2026-01-10T20:59:59Z", &saturday),
            until("2026-01-10T21:00:00Z")
        );
        assert_eq!(at("2026-01-10T21:00:00Z", &saturday), Schedule::Open);
        assert_eq!(at("2026-01-11T00:59:59Z", &saturday), Schedule::Open);
        assert_eq!(
            at("2026-01-11T01:00:00Z", &saturday),
            until("2026-01-17T21:00:00Z")
        );
    }

    #[test]
    fn a_start_that_daylight_saving_skips_opens_an_hour_later() {
        let nightly = berlin(&[], "02:30", "1h");
        assert_eq!(
            at("2026-03-29T00:00:00Z", &nightly),
            until("2026-03-29T01:30:00Z")
        );
        assert_eq!(
            at("2026-03-29T12:00:00Z", &nightly),
            until("2026-03-30T00:30:00Z")
        );
    }

    #[test]
    fn the_next_free_time_is_in_a_window_and_past_every_freeze() {
        let saturday = [berlin(&[Day::Sat], "22:00", "4h")];
        let freezes = [
            ("2026-01-17", "2026-01-17T22:30"),
            ("2026-01-09", "2026-01-12"),
        ];
        let freezes = freezes.map(|(from, until)| Freeze {
            from: from.into(),
            until: until.into(),
            time_zone: None,
        });
        let at = |now: &str| Schedule::at(now.parse().unwrap(), &saturday, &freezes);
        let free = "2026-01-17T22:30:00Z";
        assert_eq!(
            at("2026-01-05T00:00:00Z"),
            Schedule::FrozenUntil(free.parse().unwrap())
        );
        assert_eq!(at(free), Schedule::Open);
        assert_eq!(at("2026-01-02T00:00:00Z"), until("2026-01-03T21:00:00Z"));
    }

    #[test]
    fn clouds_get_the_hours_that_are_open_all_year() {
        let expected = UtcWindow {
            days: vec![Weekday::Sunday],
            start: "23:30".parse().unwrap(),
            length: SignedDuration::from_hours(5),
        };
        assert_eq!(berlin(&[Day::Mon], "00:30", "6h").in_utc(), Some(expected));
    }
}
