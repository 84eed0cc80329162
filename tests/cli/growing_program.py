"""A program with a line of each class of growth, for the tests of `whittle growth`."""

from scenario import ROOT

SOURCE = r"""
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <whittle.h>
#define APART __attribute__((noinline)) static void
volatile long sink;
APART constant(long n) {
  for (long i = 0; i < 5000; i++) sink += i; /* constant */
}
APART linear(long n) {
  for (long i = 0; i < 400 * n; i++) sink += i; /* linear */
}
APART halving(long n) {
  for (long i = 0; i < n; i++) for (long j = n; j > 1; j /= 2) sink += j; /* n log n */
}
APART pairs(long n) {
  for (long i = 0; i < n / 50; i++) for (long j = 0; j < i; j++) sink += j; /* quadratic */
}
APART append(long n) {
  char *volatile text = calloc(8 * n + 1, 1);
  for (long i = 0; i < n; i++) memset(text + strlen(text), 'x', 8); /* library */
  for (long i = 0; i < n / 50; i++) for (long j = 0; j < i; j++) text = malloc(1); /* allocations */
}
int main(int count, char **words) {
  long n = 0;
  const char *mode = getenv("MODE") ? getenv("MODE") : "";
  if (count > 1) n = atol(strpbrk(words[1], "0123456789"));
  else if (getenv("N")) n = atol(getenv("N"));
  else while (getchar() != EOF) n++;
  puts("the program's own output");
  if (!strcmp(mode, "crash") && n > 2000) raise(SIGSEGV);
  if (!strcmp(mode, "append")) append(n);
  if (!strcmp(mode, "cases")) {
    for (long size = n; size <= 8 * n; size *= 2) {
      char name[200];
      snprintf(name, sizeof name, "%s/%ld", count > 2 ? words[2] : "pairs", size);
      WHITTLE_REGION_BEGIN(name); pairs(size); WHITTLE_REGION_END();
      snprintf(name, sizeof name, "linear/%ld", size);
      WHITTLE_REGION_BEGIN(name); linear(size); WHITTLE_REGION_END();
    }
    return 0;
  }
  constant(n); linear(n); halving(n); pairs(n);
  return !strcmp(mode, "fail") ? 3 : 0;
}
"""


def line_of(mark):
    return next(number for number, text in enumerate(SOURCE.splitlines(), 1) if f"/* {mark} */" in text)


def build(scenario, name="app.c"):
    scenario.write(name, SOURCE)
    scenario.execute("gcc", "-O1", "-g", "-I", ROOT / "include", name, "-o", "app")
