"""Small projects whose builds and tests start many short processes.

Each function writes one into a folder, and returns the command to run there. That may be run again and again.
"""

from pathlib import Path

from harness import Words, run

MODULE = """\
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int by_text(const void* left, const void* right) { return strcmp(left, right); }

unsigned digest_NUMBER(int count) {
  char (*words)[16] = calloc(count, sizeof *words);
  if (words == NULL) return 0;
  for (int i = 0; i < count; ++i) snprintf(words[i], sizeof *words, "%x", i * (NUMBER + 7919) % 65521);
  qsort(words, count, sizeof *words, by_text);
  unsigned digest = NUMBER;
  for (int i = 0; i < count; ++i) digest = digest * 31 + strtoul(words[i], NULL, 16);
  free(words);
  return digest;
}
"""
TEST = """
int main(void) {
  const int is_steady = digest_NUMBER(300 + NUMBER) == digest_NUMBER(300 + NUMBER);
  printf("%s NUMBER\\n", is_steady ? "ok" : "not ok");
  return !is_steady;
}
"""
MAKEFILE = "CFLAGS = -O2\nall: $(patsubst %.c,%.o,$(wildcard *.c))\n"
CONFIGURE = """\
AC_INIT([sample], [1.0])
AC_PROG_CC
AC_PROG_INSTALL
AC_CHECK_HEADERS([fcntl.h limits.h sys/time.h absent.h])
AC_CHECK_FUNCS([memmove strdup strlcpy mmap])
AC_CHECK_LIB([m], [cos])
AC_CHECK_SIZEOF([long])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
"""


def twenty_files(folder: Path) -> Words:
    for number in range(20):
        (folder / f"module_{number}.c").write_text(MODULE.replace("NUMBER", str(number)))
    (folder / "Makefile").write_text(MAKEFILE)
    return ["make", "--silent", "--always-make", "--jobs=1", "CC=/usr/bin/gcc"]


def configure_script(folder: Path) -> Words:
    (folder / "configure.ac").write_text(CONFIGURE)
    (folder / "Makefile.in").write_text("CC = @CC@\nLIBS = @LIBS@\n")
    run(["autoreconf", "--install"], folder)
    return ["./configure", "--quiet", "CC=/usr/bin/gcc"]


def test_executables(folder: Path) -> Words:
    """No two have the same code. They stand beside `folder`, since every command gets a copy of that."""
    tests = folder.with_name("tests")
    tests.mkdir()
    for number in range(200):
        (tests / "test.c").write_text((MODULE + TEST).replace("NUMBER", str(number)))
        run(["gcc", "-O2", "-g", "test.c", "-o", f"test_{number}"], tests)
    return ["sh", "-ec", 'for test in "$0"/test_*; do "$test"; done', tests]
