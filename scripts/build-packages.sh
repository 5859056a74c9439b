#!/usr/bin/env bash
# Builds every Crossplane package, with no Docker daemon.
#
#   build-packages.sh REGISTRY OUT_DIR ARCH=BINARY...
#   build-packages.sh registry.example.com/platform dist "amd64=$(scripts/build-static.sh)"
#
# REGISTRY is where the packages will be pushed: Configurations name their
# dependencies by address. Each package becomes OUT_DIR/NAME/ARCH.xpkg, or
# OUT_DIR/NAME/any.xpkg if it holds no program. Equal inputs give equal files.
# Needs the crossplane CLI and GNU tar.
set -euo pipefail

readonly FUNCTION=function-kubernetes-cluster

die() { echo "build-packages: $*" >&2; exit 1; }

pack() { tar --create --sort=name --mtime=@0 --owner=0 --group=0 --numeric-owner --mode=755 "$@"; }

# The name that Crossplane gives a package that it installs as a dependency.
installed_name() { tr -d _ <<<"${registry#*/}/$1" | tr ./ --; }

# runtime_image ARCH BINARY TARBALL: the Dockerfile's image, as `docker save` writes it.
runtime_image() {
  local image=$work/image-$1 digest
  mkdir "$image"
  cp "$2" "$image/$FUNCTION"
  pack --directory "$image" --file "$image/layer.tar" $FUNCTION
  digest=$(sha256sum <"$image/layer.tar")
  cat >"$image/config.json" <<JSON
{
  "os": "linux",
  "architecture": "$1",
  "config": {"User": "65532:65532", "ExposedPorts": {"9443/tcp": {}}, "Entrypoint": ["/$FUNCTION"]},
  "rootfs": {"type": "layers", "diff_ids": ["sha256:${digest%% *}"]}
}
JSON
  echo '[{"Config": "config.json", "Layers": ["layer.tar"]}]' >"$image/manifest.json"
  pack --directory "$image" --file "$3" manifest.json config.json layer.tar
}

# build SOURCE_DIR ARCH [FLAG...]
build() {
  local name stage
  name=$(sed -n 's/^  name: //p' "$1/crossplane.yaml")
  (($(installed_name "$name" | wc -L) <= 63)) ||
    die "$registry is too long: Crossplane would cut the name of $name short"
  stage=$(mktemp --directory --tmpdir="$work")
  cp -R "$1/." "$stage"
  find "$stage" -name '*.yaml' -exec sed -i \
    -e "s|\${REGISTRY}|$registry|; s|\${VERSION}|$version|" \
    -e "/functionRef:/{n;s|$FUNCTION|$(installed_name $FUNCTION)|}" {} +
  mkdir -p "$out/$name"
  crossplane xpkg build --package-root "$stage" --examples-root "$work/no-examples" \
    --package-file "$out/$name/$2.xpkg" "${@:3}"
  echo "$out/$name/$2.xpkg"
}

(($# >= 3)) || die "usage: build-packages.sh REGISTRY OUT_DIR ARCH=BINARY..."
registry=$1 out=$2
shift 2
[[ $registry =~ ^[a-z0-9.-]+(:[0-9]+)?(/[a-z0-9._-]+)+$ ]] ||
  die "REGISTRY must be HOST/PATH in lower case, such as registry.example.com/platform"
root=$(dirname "$(realpath "$0")")/..
version=$("$root/scripts/version.sh")
work=$(mktemp --directory)
trap 'rm -rf "$work"' EXIT

# A binary from an earlier run must not be pushed beside the new ones.
rm -f "$out/$FUNCTION"/*.xpkg
for platform; do
  arch=${platform%%=*} binary=${platform#*=}
  [[ $arch == amd64 || $arch == arm64 ]] || die "$platform: expected amd64=BINARY or arm64=BINARY"
  [[ -f $binary ]] || die "no such file: $binary"
  runtime_image "$arch" "$binary" "$work/$arch.tar"
  build "$root/package/function" "$arch" --embed-runtime-image-tarball "$work/$arch.tar"
done
for configuration in "$root"/package/{namespaced,claim}/*/; do
  build "$configuration" any
done
