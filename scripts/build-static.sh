#!/usr/bin/env bash
# Builds the static binary that the image carries, for this machine's
# architecture, and prints its path. Needs Rust's musl target and musl-gcc
# (Debian's musl-tools).
set -euo pipefail
cd "$(dirname "$0")/.."

target=$(uname -m)-unknown-linux-musl
TARGET_CC=musl-gcc cargo build --locked --profile dist --target "$target"
realpath "${CARGO_TARGET_DIR:-target}/$target/dist/function-kubernetes-cluster"
