#!/usr/bin/env bash
# Pushes what build-packages.sh wrote, tagged with the crate's version. The
# crossplane CLI takes its credentials from Docker's config file.
#
#   push-packages.sh REGISTRY DIR
set -euo pipefail

(($# == 2)) || { echo "usage: push-packages.sh REGISTRY DIR" >&2; exit 1; }
version=$("$(dirname "$0")/version.sh")

for package in "$2"/*/; do
  files=("$package"*.xpkg)
  address=$1/$(basename "$package"):$version
  crossplane xpkg push --package-files "$(IFS=,; echo "${files[*]}")" "$address"
  echo "$address"
done
