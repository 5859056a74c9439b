use std::{io, panic};

use tracing::{Level, error};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

/// Sends one JSON object a line to standard error.
///
/// Requests carry kubeconfigs, so two things that might quote one are kept out: what libraries
/// log, and a panic's message.
pub fn start(debug: bool) {
    let level = if debug { Level::DEBUG } else { Level::INFO };
    let json = tracing_subscriber::fmt::layer()
        .json()
        .flatten_event(true)
        .with_target(false)
        .log_internal_errors(false)
        .with_writer(io::stderr);
    tracing_subscriber::registry()
        .with(Targets::new().with_target(env!("CARGO_CRATE_NAME"), level))
        .with(json)
        .init();
    panic::set_hook(Box::new(|panic| {
        error!(at = panic.location().map(ToString::to_string), "panicked");
    }));
}
