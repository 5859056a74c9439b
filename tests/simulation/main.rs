//! The function under a simulated Crossplane, provider, cloud and user.

#[path = "../model/mod.rs"]
mod model;

mod model_tests;
