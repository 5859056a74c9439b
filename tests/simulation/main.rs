//! The function under a simulated Crossplane, provider, cloud and user.
//!
//! The function is reached only through bytes, and its record and ledger are never parsed. The
//! judge watches every response, write and cloud operation, in scenarios and random histories alike.

// A third of a history's time goes to allocation.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[path = "../model/mod.rs"]
mod model;

mod claim;
mod composite;
mod crossplane;
mod foreign;
mod histories;
mod judge;
mod model_tests;
mod scenarios;
mod store;
mod user;
mod wire;
mod workload;
mod world;
