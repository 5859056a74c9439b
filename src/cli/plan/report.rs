//! A plan as text, markdown and JSON.

use serde::Serialize;

use super::start::{Origin, Start};
use crate::api::{Activity, Fault};
use crate::cli::table::{self, Cell};
use crate::cli::{BOLD, CYAN, GREEN, RED, YELLOW, printable};
use crate::engine::{Step, StepAction};
use crate::forecast::{Event, Forecast, WaitsFor};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    /// Raised when a field goes or changes its meaning.
    format_version: u32,
    cluster: String,
    from: Origin,
    faults: Vec<Fault>,
    steps: Vec<Entry>,
    stuck: Vec<Activity>,
    summary: Summary,
}

#[derive(Serialize)]
struct Entry {
    stage: usize,
    #[serde(flatten)]
    event: Event,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Summary {
    changes: usize,
    disrupted_nodes: u64,
    peak_extra_nodes: u64,
    waits_for_people: usize,
}

const REFUSED: &str = "The edit is refused:";
const STUCK: &str = "Then it waits for good:";

impl Report {
    pub fn new(start: &Start, forecast: Forecast) -> Self {
        let is_for_person =
            |event: &&Event| matches!(event, Event::Wait(it) if it.waits_for == WaitsFor::Person);
        let summary = Summary {
            changes: forecast.steps().count(),
            disrupted_nodes: forecast
                .steps()
                .map(|it| u64::from(it.disrupted_nodes))
                .sum(),
            peak_extra_nodes: forecast.peak_extra_nodes(),
            waits_for_people: forecast
                .stages
                .iter()
                .flatten()
                .filter(is_for_person)
                .count(),
        };
        let mut steps = Vec::new();
        for (events, stage) in forecast.stages.into_iter().zip(1..) {
            for mut event in events {
                // A token depends on the real cluster's history.
                if let (Event::Wait(wait), Origin::Assumed | Origin::Nothing) =
                    (&mut event, start.origin)
                {
                    wait.token = None;
                }
                steps.push(Entry { stage, event });
            }
        }
        Self {
            format_version: 1,
            cluster: start.cluster.clone(),
            from: start.origin,
            faults: forecast.pass.faults,
            stuck: forecast.stuck,
            steps,
            summary,
        }
    }

    pub fn is_failure(&self) -> bool {
        !self.faults.is_empty() || !self.stuck.is_empty()
    }

    pub fn has_changes(&self) -> bool {
        !self.steps.is_empty()
    }

    pub fn text(&self) -> String {
        let cluster = printable(&self.cluster);
        let mut out = format!("{BOLD}{cluster}{BOLD:#}, {}\n\n", self.premise());
        let rows: Vec<_> = self.steps.iter().map(Row::of).collect();
        let cells = rows.iter().map(|row| {
            [
                Cell::plain(row.stage),
                Cell::styled(row.action, row.style),
                Cell::plain(row.subject),
                Cell::plain(&row.detail),
            ]
        });
        for (line, row) in table::lines(&cells.collect::<Vec<_>>()).iter().zip(&rows) {
            out += &format!("{line}\n");
            if let Some(note) = &row.note {
                out += &format!("       {YELLOW}!{YELLOW:#} {}\n", printable(note));
            }
        }
        if self.has_changes() {
            out += "\n";
        }
        match self.problems() {
            Some((title, lines)) => {
                out + &format!("{RED}{title}{RED:#}\n  {}\n", lines.join("\n  "))
            }
            None => out + &self.conclusion(),
        }
    }

    pub fn markdown(&self) -> String {
        let mut out = format!("**{}**, {}\n\n", escape(&self.cluster), self.premise());
        if self.has_changes() {
            out += "| Stage | Action | Subject | Detail |\n|---|---|---|---|\n";
            for row in self.steps.iter().map(Row::of) {
                let note = row.note.map(|note| format!("<br>**{}**", escape(&note)));
                let (subject, detail) = (escape(row.subject), escape(&row.detail));
                let note = note.unwrap_or_default();
                out += &format!(
                    "| {} | {} | {subject} | {detail}{note} |\n",
                    row.stage, row.action
                );
            }
            out += "\n";
        }
        match self.problems() {
            // Indented code, which nothing in a fault can close.
            Some((title, lines)) => out + &format!("**{title}**\n\n    {}\n", lines.join("\n    ")),
            None => out + &self.conclusion(),
        }
    }

    fn premise(&self) -> &'static str {
        match self.from {
            Origin::Nothing => "as a new cluster",
            Origin::Assumed => {
                "assuming a settled cluster with autoscaled pools at their first size"
            }
            Origin::Observed => "from the observed resources",
            Origin::Live => "from the live cluster",
        }
    }

    fn problems(&self) -> Option<(&'static str, Vec<String>)> {
        let faults = self.faults.iter().map(ToString::to_string);
        let stuck = self
            .stuck
            .iter()
            .map(|it| format!("{}: {}", it.subject, it.message));
        let lines = faults.chain(stuck).map(|line| printable(&line)).collect();
        let title = if self.faults.is_empty() {
            STUCK
        } else {
            REFUSED
        };
        self.is_failure().then_some((title, lines))
    }

    fn conclusion(&self) -> String {
        if !self.has_changes() {
            return "No changes in the cloud.\n".into();
        }
        let summary = &self.summary;
        let mut out = format!(
            "{}, {} disrupted, at most {}, {} for a person.\n",
            counted(summary.changes as u64, "change"),
            counted(summary.disrupted_nodes, "node"),
            counted(summary.peak_extra_nodes, "extra node"),
            counted(summary.waits_for_people as u64, "wait"),
        );
        let lacks_token = |entry: &Entry| matches!(&entry.event, Event::Wait(it) if it.waits_for == WaitsFor::Person && it.token.is_none());
        if self.steps.iter().any(lacks_token) {
            out +=
                "When a wait is reached, `status` shows its token and the command that ends it.\n";
        }
        out
    }
}

/// An entry in words.
struct Row<'a> {
    stage: usize,
    action: &'static str,
    style: anstyle::Style,
    subject: &'a str,
    detail: String,
    note: Option<String>,
}

impl<'a> Row<'a> {
    fn of(entry: &'a Entry) -> Self {
        let stage = entry.stage;
        match &entry.event {
            Event::Wait(wait) => Self {
                stage,
                action: "wait",
                style: CYAN,
                subject: &wait.subject,
                detail: wait.message.clone(),
                note: (wait.token.as_ref())
                    .map(|token| format!("list {token} in rollout.approved")),
            },
            Event::Step(step) => {
                let (action, style) = match step.action {
                    StepAction::Create => ("create", GREEN),
                    StepAction::Update => ("update", GREEN),
                    StepAction::Untaint => ("untaint", GREEN),
                    StepAction::Roll => ("roll", YELLOW),
                    StepAction::Rotate => ("rotate", YELLOW),
                    StepAction::Upgrade => ("upgrade", YELLOW),
                    StepAction::Replace => ("replace", YELLOW),
                    StepAction::Taint => ("taint", YELLOW),
                    StepAction::Delete => ("delete", RED),
                };
                Self {
                    stage,
                    action,
                    style,
                    subject: &step.subject,
                    detail: detail(step),
                    note: step.caveat.clone(),
                }
            }
        }
    }
}

fn detail(step: &Step) -> String {
    let mut parts = Vec::new();
    let name = step
        .cloud_name
        .as_ref()
        .filter(|name| **name != step.subject);
    match (step.action, name, &step.version) {
        (StepAction::Upgrade, _, Some(version)) => parts.push(format!("to {version}")),
        (StepAction::Create, Some(name), _) => parts.push(format!("as {name}")),
        (StepAction::Replace, Some(name), _) => parts.push(format!("with {name}")),
        (StepAction::Taint | StepAction::Untaint | StepAction::Delete, Some(name), _) => {
            parts.push(name.clone())
        }
        _ => {}
    }
    if step.action != StepAction::Upgrade && !step.fields.is_empty() {
        parts.push(format!("for {}", step.fields.join(", ")));
    }
    if step.disrupted_nodes > 0 {
        parts.push(format!(
            "{} disrupted",
            counted(step.disrupted_nodes.into(), "node")
        ));
    }
    if step.extra_nodes > 0 {
        parts.push(counted(step.extra_nodes.into(), "extra node"));
    }
    parts.join("; ")
}

fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Keeps text from turning into markup, a link, a mention or another table cell.
fn escape(text: &str) -> String {
    let escape = |c: char| match c {
        '\\' | '`' | '*' | '_' | '~' | '[' | ']' | '<' | '>' | '|' | '&' | '$' => format!("\\{c}"),
        '@' | '#' => format!("{c}&#8203;"),
        _ => c.to_string(),
    };
    printable(text).chars().map(escape).collect()
}
