# shellcheck shell=bash
# Sourced by each script here.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

build_packages=(clang-19 g++ cmake ninja-build pkg-config libcli11-dev libfmt-dev nlohmann-json3-dev
  libpugixml-dev libglib2.0-dev)
objc_packages=(gobjc libgnustep-base-dev)
unit_packages=(libclang-rt-19-dev llvm-19 libgtest-dev libgmock-dev librapidcheck-dev)
# shellcheck disable=SC2034 # for the scripts that source this
{
  test_packages=("${objc_packages[@]}" "${unit_packages[@]}" relacy-dev python3 chromium git make
    dpkg-dev file gobjc++ rustc libgc-dev python3-dev)
  bench_packages=("${objc_packages[@]}" libbenchmark-dev llvm-19-dev libboost1.81-dev python3)
}

# need PACKAGE...: installs those that are missing, besides what every build needs.
need() {
  local package missing=()
  for package in "${build_packages[@]}" "$@"; do
    [[ $(dpkg-query -Wf '${Status}' "$package" 2>/dev/null) == *"ok installed" ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ! grep -qsx 'VERSION_CODENAME=bookworm' /etc/os-release; then
    echo "This is not Debian 12, so nothing is installed. The build needs your equivalents of: ${missing[*]}" >&2
    return 0
  fi
  local as_root=()
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing: ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null
}

# build PRESET [OPTION...] [-- TARGET...]: configures and builds, and is quiet unless that fails.
build() {
  local preset=$1 options=() log
  shift
  while (($#)) && [[ $1 != -- ]]; do
    options+=("$1")
    shift
  done
  (($# == 0)) || set -- --target "${@:2}"
  echo "Building $preset" >&2
  log=$(cd "$root" && cmake --preset "$preset" "${options[@]}" 2>&1 &&
    cmake --build --preset "$preset" --parallel "$(nproc)" "$@" 2>&1) || {
    echo "$log" >&2
    return 2
  }
}
