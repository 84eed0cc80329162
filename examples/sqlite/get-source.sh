#!/bin/sh
# Puts sqlite3.c, sqlite3.h and speedtest1.c from Debian's source package into a folder: get-source.sh FOLDER [SUITE]
# SUITE is a Debian release such as trixie, by default this machine's. apt works in a private state folder, with a
# deb-src entry derived from the machine's own sources, so this needs no root and changes no system setting.
set -eu

archive=$("$(dirname "$0")/../../scripts/main_archive.sh")
mkdir -p "$1"
destination=$(cd "$1" && pwd)
work=$destination/unpacked
trap 'rm -rf "$work"' EXIT
rm -rf "$work"
mkdir -p "$work/lists/partial" "$work/cache" "$work/tree"
cd "$work"

echo "deb-src ${archive% *} ${2:-${archive#* }} main" >sources.list

private_apt() {
  apt-get -qq -o Dir::Etc::SourceList="$work/sources.list" -o Dir::Etc::SourceParts=- -o Dir::State::Lists="$work/lists" \
    -o Dir::Cache="$work/cache" -o APT::Sandbox::User="$(id -un)" "$@"
}
private_apt update --error-on=any
private_apt source --download-only sqlite3 >/dev/null

# Upstream's own tarball, without Debian's patches.
tar -xf sqlite3_*.orig.tar.* -C tree --strip-components=1
cd tree
if ! { sh ./configure --disable-tcl && make sqlite3.c; } >../log 2>&1; then
  tail -n 20 ../log >&2
  exit 1
fi
# sqlite3.c goes last: once it is there, everything is.
mv test/speedtest1.c sqlite3.h sqlite3.c "$destination"
