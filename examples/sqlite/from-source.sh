#!/bin/sh
# Draws SQLite's history as SQLite does, with one compiler and -Os: from-source.sh [OPTION of whittle history]...
# The source is that of Debian's releases, or with SQLITE_SOURCES=DIR, of each folder in DIR that has an amalgamation.
set -eu

example=$(dirname "$0")
# shellcheck source=examples/sqlite/series.sh
. "$example/series.sh"
folder=$build/sqlite/from-source
sources=${SQLITE_SOURCES:-$build/sqlite/debian}

if [ -z "${SQLITE_SOURCES:-}" ]; then
  for suite in ${DEBIAN_SUITES:-bullseye bookworm trixie sid}; do
    [ ! -f "$sources/$suite/sqlite3.c" ] || continue
    echo "Getting SQLite's source from Debian $suite." >&2
    "$example/get-source.sh" "$sources/$suite" "$suite" || echo "Going on without $suite." >&2
  done
fi

versions=
for source in "$sources"/*; do
  [ -f "$source/sqlite3.c" ] || continue
  version=$(defined_text "$source/sqlite3.h" SQLITE_VERSION)
  mkdir -p "$folder/$version"
  for file in sqlite3.h sqlite3.c; do
    cmp -s "$source/$file" "$folder/$version/$file" || cp "$source/$file" "$folder/$version/$file"
  done
  out=../../build/sqlite/from-source/$version
  make -s --no-print-directory -C "$example" OUT="$out" "$out/workload"
  versions="$versions $version"
done
if [ -z "$versions" ]; then
  echo "No folder in $sources has sqlite3.c; set SQLITE_SOURCES to a folder of unpacked amalgamations." >&2
  exit 2
fi

{
  benchmark_table workload
  for version in $(echo "$versions" | tr ' ' '\n' | sort --unique --version-sort); do
    point_table "$version" "$folder/$version/sqlite3.h" "PATH = \"$version\"" "$version/sqlite3.o"
  done
} >"$folder/SQLite-Os.toml"

draw "$folder/SQLite-Os.toml" "$@"
