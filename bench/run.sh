#!/usr/bin/env bash
# Measures the function beside the Python SDK, function-go-templating and bare
# gRPC, and prints a table. See docs/performance.md.
#
#   run.sh [POOLS...]     default: 3 10 100 1000
#
# BENCH_PROFILE=test saves building an optimised client and floor, and spoils the figures.
#
# Needs Linux, what scripts/build-static.sh needs, Go, Python 3.11 or later, ip,
# and root or unprivileged user namespaces.
set -euo pipefail
cd "$(dirname "$0")/.."

peers=$(realpath -m "${CARGO_TARGET_DIR:-target}/peers")
scripts/install-tools.sh "$peers" python
GOTOOLCHAIN=auto go build -C bench/go-templating -buildvcs=false -o "$peers/go-templating" \
  github.com/crossplane-contrib/function-go-templating
function=$(scripts/build-static.sh)
profile=${BENCH_PROFILE:-bench}
cargo bench --locked --profile "$profile" --bench peers --no-run

# function-go-templating serves metrics on every interface, so all of this runs
# in a network of its own.
unshare --map-root-user --net sh -c 'ip link set lo up && exec "$@"' - \
  cargo bench --quiet --frozen --profile "$profile" --bench peers -- measure --function "$function" \
  --python "$peers/python/bin/python" --go-templating "$peers/go-templating" "$@"
