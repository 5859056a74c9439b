//! Compiles `proto/` in pure Rust, so that building needs no protoc.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

use protox::prost::Message;
use protox::prost_reflect::prost_types::FileDescriptorSet;
use protox::prost_reflect::prost_types::field_descriptor_proto::Type;

const STRUCT: &str = "google/protobuf/struct.proto";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=proto");
    let files = protox::compile(["v1.proto", "v1beta1.proto"], ["proto"])?;
    fs::write(
        Path::new(&env::var("OUT_DIR")?).join("descriptors.bin"),
        with_structs(files.clone())?.encode_to_vec(),
    )?;
    tonic_prost_build::configure()
        .build_client(false)
        .bytes(".")
        .btree_map(".")
        .compile_fds(files)?;
    Ok(())
}

/// Gives each `bytes` field its true type, so that a client that uses reflection sees JSON.
/// The values of maps, which really are bytes, are in nested messages and stay as they are.
fn with_structs(mut files: FileDescriptorSet) -> Result<FileDescriptorSet, protox::Error> {
    for file in &mut files.file {
        file.source_code_info = None;
        file.dependency.push(STRUCT.into());
        let fields = file
            .message_type
            .iter_mut()
            .flat_map(|message| &mut message.field);
        for field in fields.filter(|field| field.r#type() == Type::Bytes) {
            field.set_type(Type::Message);
            field.type_name = Some(".google.protobuf.Struct".into());
        }
    }
    files
        .file
        .extend(protox::compile([STRUCT], ["proto"])?.file);
    Ok(files)
}
