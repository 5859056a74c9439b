name: CI

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

# The checks that need nothing outside the repository. .ci/run adds the suites
# that read the providers' CRDs; see docs/testing.md.
jobs:
  check:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - run: rustup default 1.95 && rustup component add clippy rustfmt
      - run: cargo fmt --check
      - run: cargo clippy --locked --all-targets -- -D warnings
      - run: cargo test --locked
      - run: git ls-files -z .ci/run '*.sh' | xargs -0 shellcheck

  image:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - run: docker build --tag function .
      - run: docker run --rm function --version
