#!/usr/bin/env bash
# Prints the packages' tag: the crate's version, after a "v".
set -euo pipefail
sed -n '0,/^version = "\(.*\)"$/s//v\1/p' "$(dirname "$0")/../Cargo.toml"
