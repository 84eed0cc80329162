#!/bin/sh
# Installs the Debian packages that a job needs and the machine lacks: packages.sh JOB...
# The lists are scripts/packages/JOB and JOB-PART, one package a line. None of them starts a service.
# PACKAGE|PROGRAM is not needed where that program is on PATH already.
# With WHITTLE_NO_APT set, this does nothing, and CMake names any library that the build lacks.
set -eu

[ -z "${WHITTLE_NO_APT:-}" ] || exit 0
lists=$(dirname "$0")/packages
if ! command -v dpkg-query >/dev/null; then
  echo "This is not Debian: assuming that the packages in $lists are installed." >&2
  exit 0
fi

missing=
for job in "$@"; do
  wanted=$(sed 's/#.*//' "$lists/$job"*)
  for line in $wanted; do
    package=${line%|*}
    if [ "$package" != "$line" ] && command -v "${line#*|}" >/dev/null; then continue; fi
    dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed || missing="$missing $package"
  done
done
[ -n "$missing" ] || exit 0

echo "Installing missing Debian packages (WHITTLE_NO_APT=1 prevents this):$missing" >&2
as_root=
[ "$(id -u)" -eq 0 ] || as_root=sudo
$as_root apt-get update -qq
# shellcheck disable=SC2086 # The list is meant to be split.
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends -o DPkg::Lock::Timeout=300 $missing
