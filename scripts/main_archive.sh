#!/bin/sh
# Prints the URL of the distribution's main archive and the name of its release, as this machine's apt has them.
set -eu

# shellcheck disable=SC2016 # apt expands these.
archive=$(apt-get indextargets --no-release-info --format '$(REPO_URI) $(RELEASE)' 'Created-By: Packages' 'Component: main' |
  grep -E '/(debian|ubuntu)/? [a-z]+$' | head -n 1)
if [ -z "$archive" ]; then
  echo "None of this machine's apt sources looks like its distribution's main archive." >&2
  exit 1
fi
echo "$archive"
