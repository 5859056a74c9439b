//! The commands, run as a person would run them.

mod docs;
mod render;
mod support;
