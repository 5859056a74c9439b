//! Crossplane's messages, and serde over the `google.protobuf.Struct` bytes inside them.
//!
//! An observed resource is some kilobytes of which a few fields matter, so [`read`] picks those
//! and steps over the rest, and [`write`] goes from types to bytes with no tree in between. Both
//! map Rust types as `serde_json` does; in particular, `None` is written as null.

mod error;
mod reader;
#[cfg(test)]
mod tests;
mod writer;

pub use error::Error;
pub use reader::{Raw, read};
pub use writer::write;

pub use v1 as proto;

#[expect(clippy::enum_variant_names, reason = "the names are Crossplane's")]
pub mod v1 {
    tonic::include_proto!("apiextensions.r#fn.proto.v1");
}

pub mod v1beta1 {
    tonic::include_proto!("apiextensions.r#fn.proto.v1beta1");
}

/// The encoded FileDescriptorSet of both versions, for reflection.
pub const DESCRIPTORS: &[u8] = tonic::include_file_descriptor_set!("descriptors");

/// The byte that opens each field of a Struct: its number, shifted left by three, and wire type.
mod tag {
    /// An entry of a Struct, or an item of a ListValue.
    pub const MEMBER: u8 = 0x0a;

    // The halves of an entry.
    pub const KEY: u8 = 0x0a;
    pub const VALUE: u8 = 0x12;

    // The kinds of a Value.
    pub const NULL: u8 = 0x08;
    pub const NUMBER: u8 = 0x11;
    pub const STRING: u8 = 0x1a;
    pub const BOOL: u8 = 0x20;
    pub const STRUCT: u8 = 0x2a;
    pub const LIST: u8 = 0x32;
}
