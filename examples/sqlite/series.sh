# shellcheck shell=sh
# What releases.sh and from-source.sh share: writing a series file, and drawing it.

build=$(cd "$(dirname "$0")/../.." && pwd)/build

# benchmark_table COMMAND
benchmark_table() {
  printf '[[benchmark]]\nname = "main"\ncommand = ["%s"]\n' "$1"
}

# defined_text HEADER MACRO
defined_text() {
  sed -n "s/^#define $2  *\"\([^ \"]*\).*/\1/p" "$1"
}

# point_table LABEL HEADER VARIABLE ARTIFACT
point_table() {
  printf '\n[[point]]\nlabel = "%s"\ndate = %s\nenv = { %s }\nartifacts = ["%s"]\n' \
    "$1" "$(defined_text "$2" SQLITE_SOURCE_ID)" "$3" "$4"
  actual=$(defined_text "$2" SQLITE_VERSION)
  [ "$actual" = "$1" ] || printf 'note = "the package holds %s"\n' "$actual"
}

# draw SERIES [OPTION]...
draw() {
  [ -x "$build/whittle" ] || make -C "$build/.." >&2
  case " $* " in *' -j'* | *' --jobs'*) ;; *) set -- "$@" --jobs "$(nproc)" ;; esac
  exec "$build/whittle" history --series "$@"
}
