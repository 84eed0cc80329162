#!/bin/sh
# Builds the files of a release in build/release, tries each, and lists their checksums: release.sh TAG
# The GitHub Action finds its archive by the tag and by these names.
set -eu
cd "$(dirname "$0")/.."

fail() {
  echo "$*" >&2
  exit 1
}

version=$(sed -n 's/^project(whittle VERSION \([^ ]*\).*/\1/p' CMakeLists.txt)
[ "${1:-}" = "v$version" ] ||
  fail "The tag is '${1:-}', but CMakeLists.txt has the version $version. Tag v$version, or change the version."

# An earlier release's files must not be published with this one, nor in its place.
archive=whittle-$version-x86_64-linux.tar.gz
package=whittle_${version}_amd64.deb
rm -rf build/release "build/$archive" "build/$package"
make portable
make package

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# try FILE PREFIX: the whittle that FILE put under PREFIX must be of this version, and must count a program.
try() {
  [ "$("$2/bin/whittle" --version | sed -n 1p)" = "whittle $version" ] || fail "$1 does not hold whittle $version."
  ! "$2/bin/whittle" --version | grep -qx 'commit unknown' || fail "The whittle in $1 names no commit; let git read this checkout."
  "$2/bin/whittle" run -q --engine native -o "$scratch/profile" -- true || fail "The whittle in $1 cannot count."
}

mkdir "$scratch/archive"
tar -xzf "build/$archive" -C "$scratch/archive" --strip-components=1
try "$archive" "$scratch/archive"
dpkg-deb --extract "build/$package" "$scratch/package"
try "$package" "$scratch/package/usr"

mkdir build/release
cp "build/$archive" "build/$package" build/release
cd build/release
sha256sum "$archive" "$package" >SHA256SUMS
cat SHA256SUMS
