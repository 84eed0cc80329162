#!/bin/sh
# Draws SQLite's history from the released libraries in releases.txt: releases.sh [OPTION of whittle history]...
# The first run installs them in build/sqlite/releases, with micromamba. `releases.sh --install` stops after that.
set -eu

example=$(dirname "$0")
# shellcheck source=examples/sqlite/series.sh
. "$example/series.sh"
folder=$build/sqlite/releases

# install_release FOLDER PACKAGE...
install_release() {
  if ! command -v micromamba >/dev/null; then
    echo "Installing the releases needs micromamba. Without it, from-source.sh draws the ones that Debian has." >&2
    exit 2
  fi
  prefix=$1
  shift
  echo "Installing $*" >&2
  rm -rf "$prefix"
  micromamba create --quiet --yes --no-deps --override-channels --channel conda-forge --prefix "$prefix" "$@" >&2
  echo "$*" >"$prefix/installed"
}

"$example/build.sh" workload-dynamic
mkdir -p "$folder"
{
  benchmark_table ../workload-dynamic
  while read -r pin libraries <&3; do
    case $pin in '#'* | '') continue ;; esac
    version=$(echo "$pin" | cut -d= -f2)
    packages=$pin${libraries:+ $libraries}
    # shellcheck disable=SC2086 # The list is meant to be split.
    grep -qsxF "$packages" "$folder/$version/installed" || install_release "$folder/$version" $packages
    point_table "$version" "$folder/$version/include/sqlite3.h" "LD_LIBRARY_PATH = \"$version/lib\"" \
      "$version/lib/libsqlite3.so.0"
  done 3<"$example/releases.txt"
} >"$folder/SQLite.toml"

[ "${1:-}" = --install ] || draw "$folder/SQLite.toml" "$@"
