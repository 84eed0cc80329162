#!/bin/sh
# The first step: finds a Python for the others, and installs one with the image's package manager if there is none.
# It uses no program but sh until then, since an image may have very few.
set -eu

# Without -I, Python would import modules from the workspace, whose code must not run before the event is checked.
fits() {
  "$1" -I -c 'import sys; assert sys.version_info >= (3, 8); import gzip, ssl, urllib.request' 2>/dev/null
}

# An image whose python3 is old may have a newer one beside it, as manylinux and RHEL 8 do.
find_python() {
  rest=$PATH:
  while [ -n "$rest" ]; do
    folder=${rest%%:*}
    rest=${rest#*:}
    case $folder in /*) ;; *) continue ;; esac # A relative folder is the project's, and later steps hold tokens.
    for python in "$folder"/python3 "$folder"/python3.[0-9][0-9] "$folder"/python3.[89]; do
      if [ -x "$python" ] && fits "$python"; then return 0; fi
    done
  done
  return 1
}

has() { command -v "$1" >/dev/null; }

install_with() {
  echo "The action needs Python 3.8 or later (WHITTLE_NO_APT=1 prevents installing it): $*"
  if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo -n "$@"; fi && find_python
}

# The package python3 is 3.6 on RHEL 8 and openSUSE Leap 15, which have a newer one under another name.
install_python() {
  if has apt-get; then
    "$GITHUB_ACTION_PATH/scripts/packages.sh" action && find_python
  elif has apk; then
    install_with apk add --no-cache python3
  elif has dnf || has microdnf; then
    manager=$(command -v dnf || command -v microdnf)
    install_with "$manager" install -y python3 || install_with "$manager" install -y python3.11
  elif has zypper; then
    install_with zypper --non-interactive install python3 || install_with zypper --non-interactive install python311
  else
    return 1
  fi
}

if find_python || { [ -z "${WHITTLE_NO_APT:-}" ] && install_python; }; then
  echo "path=$python" >>"$GITHUB_OUTPUT"
  exit 0
fi
reason="The action needs Python 3.8 or later, and found none on PATH. Add it to the image, or run the job as root and \
without WHITTLE_NO_APT in an image that has apt-get, apk, dnf, microdnf or zypper."
printf '### whittle: could not check\n\n%s\n' "$reason" >>"$GITHUB_STEP_SUMMARY"
echo "::error title=whittle::$reason"
exit 125
