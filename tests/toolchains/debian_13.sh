#!/bin/sh
# Runs `make demo` on a fresh copy of HEAD in a Debian 13 root, with warnings as errors, and then holds that build to
# the tests of exactness and to the counts of build/whittle: debian_13.sh ROOT
# The root is made once, and keeps a ccache.
set -eu

if [ "$(id -u)" -ne 0 ]; then
  echo "Making and entering a Debian 13 root needs root. Run this with sudo." >&2
  exit 2
fi
root=$(realpath -m "$1")
cd "$(dirname "$0")/../.."

inside() { tests/toolchains/enter_root.sh "$root" env --chdir=/whittle "$@"; }
as_nobody="setpriv --reuid=nobody --regid=nogroup --clear-groups env HOME=/home/builder"

if [ ! -e "$root" ]; then
  archive=$(scripts/main_archive.sh)
  mmdebstrap --mode=unshare --variant=apt --include=ca-certificates,ccache,iproute2,make,mount \
    trixie "$root" "${archive% *}"
fi
if ! grep -qs '^13\.' "$root/etc/debian_version"; then
  echo "$root is not a Debian 13 root. Remove it, or name another folder in DEBIAN_13_ROOT." >&2
  exit 2
fi

rm -rf --one-file-system "$root/whittle"
mkdir -p "$root/whittle" "$root/home/builder" "$root/reference"
git archive HEAD | tar -x -C "$root/whittle"
inside chown -R nobody:nogroup /whittle /home/builder

# What needs root or the network comes first, so that the new runtime has neither.
inside scripts/packages.sh build demo
# shellcheck disable=SC2086 # The words are meant to be split.
inside $as_nobody make sqlite-workload
# shellcheck disable=SC2086
inside unshare --net $as_nobody CFLAGS=-Werror CXXFLAGS=-Werror make demo

# The reference counts the root's programs too, and loads the Zydis that it was built with.
cp build/whittle build/whittle-runtime "$root/reference"
cp -P /usr/lib/x86_64-linux-gnu/libZydis.so.* /usr/lib/x86_64-linux-gnu/libZycore.so.* "$root/usr/local/lib"
inside ldconfig
inside scripts/packages.sh counts isolation toolchains
inside python3 -B tests/toolchains/check_build.py build /reference
