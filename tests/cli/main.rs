//! The commands, run as a person would run them.

mod docs;
mod import;
mod render;
mod support;
