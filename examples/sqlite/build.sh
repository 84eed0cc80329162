#!/bin/sh
# Builds the workload in build/sqlite, doing only what is out of date: build.sh [TARGET]...
#   workload          the default: with SQLite compiled in, from SQLITE_SOURCE=DIR or else Debian's source package
#   workload-dynamic  for whichever libsqlite3.so the loader finds
#   speedtest1        SQLite's own workload, to compare ours with
set -eu

example=$(dirname "$0")
out=$example/../../build/sqlite
mkdir -p "$out"

# Tests that run side by side all ask for the workload; the first builds it and the others wait.
exec 9>"$out/lock"
flock 9

copy_users_source() {
  if [ ! -f "$SQLITE_SOURCE/sqlite3.c" ] || [ ! -f "$SQLITE_SOURCE/sqlite3.h" ]; then
    echo "SQLITE_SOURCE=$SQLITE_SOURCE lacks sqlite3.c or sqlite3.h; name a folder with SQLite's amalgamation." >&2
    exit 2
  fi
  touch "$out/users-source"
  for file in sqlite3.h sqlite3.c; do
    cmp -s "$SQLITE_SOURCE/$file" "$out/$file" || cp "$SQLITE_SOURCE/$file" "$out/$file"
  done
}

get_debians_source() {
  [ ! -e "$out/users-source" ] || rm -f "$out/sqlite3.c" "$out/sqlite3.h" "$out/workload" "$out/users-source"
  [ ! -f "$out/sqlite3.c" ] || return 0
  echo "Getting SQLite's source package." >&2
  "$example/get-source.sh" "$out" && return 0
  echo "Could not get SQLite's source, so the workload is linked with the system's libsqlite3.a. SQLite's code then has" \
    "no lines or inlined functions, and is built with other options than SQLite measures itself with." \
    "For all the detail, set SQLITE_SOURCE to a folder with sqlite3.c and sqlite3.h." >&2
}

[ $# -gt 0 ] || set -- workload
for target in "$@"; do
  if [ "$target" != workload-dynamic ]; then
    if [ -n "${SQLITE_SOURCE:-}" ]; then copy_users_source; else get_debians_source; fi
  fi
  make -s --no-print-directory -C "$example" "../../build/sqlite/$target" 9>&-
done
