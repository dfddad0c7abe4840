# shellcheck shell=bash
# Sourced by each script here. It runs under bash 3.2 with BSD tools, which is what macOS has.
set -eo pipefail
# Before version 4.4, bash takes an empty array for an unset variable.
((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] < 404)) || set -u
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
command -v nproc >/dev/null || nproc() { getconf _NPROCESSORS_ONLN; }

# Such as debian-12. It is empty on a system that does not say.
# shellcheck disable=SC1090
release=$(if source "${ASSOC_OS_RELEASE:-/etc/os-release}" 2>/dev/null; then echo "${ID-}-${VERSION_ID-}"; fi)

# These are Debian's names. ci/packages.txt has those of other systems.
build_packages=(clang-19 g++ cmake ninja-build pkg-config libcli11-dev libfmt-dev nlohmann-json3-dev
  libpugixml-dev libglib2.0-dev)
objc_packages=(gobjc libgnustep-base-dev make) # gnustep-config runs make.
unit_packages=(libclang-rt-19-dev llvm-19 libgtest-dev libgmock-dev librapidcheck-dev)
# shellcheck disable=SC2034 # for the scripts that source this
{
  test_packages=("${objc_packages[@]}" "${unit_packages[@]}" relacy-dev python3 chromium git
    dpkg-dev file gdb gobjc++ rustc libgc-dev python3-dev)
  bench_packages=("${objc_packages[@]}" libbenchmark-dev llvm-19-dev libboost-dev python3)
}

# missing_debs PACKAGE...: prints those that are not installed, by their names in this release.
missing_debs() {
  local package
  for package; do
    case $release/$package in
    debian-12/libboost-dev) package=libboost1.81-dev ;; # The default is too old.
    ubuntu-*/chromium) continue ;;                      # Ubuntu has it only as a snap.
    esac
    [[ $(dpkg-query -Wf '${Status}' "$package" 2>/dev/null) == *"ok installed" ]] || echo "$package"
  done
}

install_debs() {
  (($#)) || return 0
  local as_root=()
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing: $*" >&2
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq -y --no-install-recommends "$@" >/dev/null
}

# name_missing COLUMN QUERY INSTALL PACKAGE...: says what to install, in the words of one column of
# ci/packages.txt. `QUERY NAME` succeeds if that package is installed.
name_missing() {
  local column=$1 query=$2 install=$3 package name missing=() unknown=()
  shift 3
  for package; do
    name=$(awk -v package="$package" -v column="$column" '$1 == package { print $column }' \
      "$root/ci/packages.txt")
    if [[ -z $name || $name == '?' ]]; then
      unknown+=("$package")
    elif [[ $name != - && " ${missing[*]} " != *" $name "* ]] && ! $query "$name" >/dev/null 2>&1; then
      missing+=("$name")
    fi
  done
  ((${#missing[@]} == 0)) || echo "Some packages are missing. To get them, run: $install ${missing[*]}" >&2
  ((${#unknown[@]} == 0)) || echo "This also needs what Debian calls: ${unknown[*]}" >&2
}

# need PACKAGE...: installs or names those that are missing, besides what every build needs. Naming
# them stops nothing, since they may have been installed in some other way.
need() {
  local missing
  set -- "${build_packages[@]}" "$@"
  # shellcheck disable=SC2046 # package names have no spaces
  case $(uname -s)/$release in
  Linux/debian-1[23] | Linux/ubuntu-24.04) install_debs $(missing_debs "$@") ;;
  Darwin/*) name_missing 2 "brew list --versions" "brew install" "$@" ;;
  FreeBSD/*) name_missing 3 "pkg info -e" "pkg install" "$@" ;;
  Linux/alpine-*) name_missing 4 "apk info -e" "apk add" "$@" ;;
  Linux/fedora-*) name_missing 5 "rpm -q" "dnf install" "$@" ;;
  *)
    missing=$(missing_debs "$@" | xargs)
    [[ -z $missing ]] || echo "This script installs nothing on this system. It needs what Debian calls: $missing" >&2
    ;;
  esac
}

# quietly COMMAND...: shows the command's output only if it fails.
quietly() {
  local log
  log=$("$@" 2>&1) || {
    echo "$log" >&2
    return 2
  }
}

# build PRESET [OPTION...] [-- TARGET...]: configures and builds, and is quiet unless that fails.
build() {
  local preset=$1 options=()
  shift
  while (($#)) && [[ $1 != -- ]]; do
    options+=("$1")
    shift
  done
  (($# == 0)) || set -- --target "${@:2}"
  echo "Building $preset" >&2
  (cd "$root" && quietly cmake --preset "$preset" "${options[@]}" &&
    quietly cmake --build --preset "$preset" --parallel "$(nproc)" "$@")
}
