#!/usr/bin/env bash
# Installs the programs that the test suites and the release need into DIR/bin.
#
#   install-tools.sh DIR [GROUP...]     all groups unless some are named
#
#   conda   Kubernetes' three servers, kubectl, etcd, shellcheck and
#           actionlint, from conda-forge (needs micromamba)
#   apt     promtool, unpacked from the system's package (needs apt, not root)
#   python  ruff and mypy, and in DIR/python the SDK that the benchmark uses
#           (needs Python 3.11 or later)
#   core    crossplane-core, Crossplane's controller (needs Go)
#   cli     the crossplane CLI, and a throwaway OCI registry (needs Go)
#   objects provider-kubernetes (needs Go)
#
# The Go programs are pinned in tools/*/go.mod. A second run redoes only what
# has changed.
set -euo pipefail
export GOTOOLCHAIN=auto

readonly CONDA_PACKAGES=(kubernetes-server=1.34 kubernetes-client=1.34 etcd shellcheck=0.11 actionlint=1.7)
readonly CONDA_PROGRAMS=(kube-apiserver kube-controller-manager kube-scheduler kubectl etcd shellcheck actionlint)

die() { echo "install-tools: $*" >&2; exit 1; }

install_from_conda() {
  local program stamp=$dir/conda/requested
  if [[ ! -f $stamp || $(<"$stamp") != "${CONDA_PACKAGES[*]}" ]]; then
    rm -rf "$dir/conda"
    micromamba create --yes --quiet --prefix "$dir/conda" --channel conda-forge "${CONDA_PACKAGES[@]}"
    echo "${CONDA_PACKAGES[*]}" >"$stamp"
  fi
  for program in "${CONDA_PROGRAMS[@]}"; do
    ln -sf "../conda/bin/$program" "$dir/bin/$program"
  done
}

install_promtool() (
  [[ ! -x $dir/bin/promtool ]] || return 0
  local apt=(apt-get -qq -o "Dir::State::Lists=$dir/apt/lists" -o "Dir::Cache=$dir/apt")
  mkdir -p "$dir/apt/lists/partial"
  cd "$dir/apt"
  "${apt[@]}" update
  # Before Debian 13 it is part of the server's package.
  "${apt[@]}" download promtool 2>/dev/null || "${apt[@]}" download prometheus
  dpkg --extract ./*.deb .
  mv usr/bin/promtool "$dir/bin"
  rm -rf "$dir/apt"
)

install_from_pypi() {
  python3 -m venv "$dir/python"
  "$dir/python/bin/pip" install --quiet --disable-pip-version-check \
    --requirement "$modules/../../bench/python/requirements.txt"
  ln -sf ../python/bin/{ruff,mypy} "$dir/bin"
}

# build MODULE PROGRAM [FLAG...] GO_PACKAGE
build() {
  go build -C "$modules/$1" -buildvcs=false -o "$dir/bin/$2" "${@:3}"
}

# Core installs no package unless it knows its own version.
build_core() {
  local module=github.com/crossplane/crossplane/v2 version
  version=$(go list -C "$modules/core" -m -f '{{.Version}}' $module)
  build core crossplane-core \
    -ldflags "-X github.com/crossplane/crossplane-runtime/v2/pkg/version.version=$version" \
    $module/cmd/crossplane
}

(($# > 0)) || die "usage: install-tools.sh DIR [conda|apt|python|core|cli|objects]..."
modules=$(dirname "$(realpath "$0")")/tools
dir=$(realpath -m "$1")
shift
(($# > 0)) || set -- conda apt python core cli objects
mkdir -p "$dir/bin"

for group; do
  case $group in
    conda) install_from_conda ;;
    apt) install_promtool ;;
    python) install_from_pypi ;;
    core) build_core ;;
    cli)
      build cli crossplane github.com/crossplane/cli/v2/cmd/crossplane
      build cli registry github.com/google/go-containerregistry/cmd/registry
      ;;
    objects) build kubernetes provider-kubernetes github.com/crossplane-contrib/provider-kubernetes/cmd/provider ;;
    *) die "no such group: $group" ;;
  esac
done
