"""Small C programs, built and measured in a scenario's folder."""

import unittest

from scenario import BUILD, Scenario

HAS_NATIVE_ENGINE = (BUILD / "whittle-runtime").exists()
needs_native_engine = unittest.skipUnless(HAS_NATIVE_ENGINE, "this build has no native engine")

HEADER = "unsigned mix(unsigned hash, unsigned value);\n"
MIX = """\
#include "mix.h"

unsigned mix(unsigned hash, unsigned value) {
  hash ^= value;
  hash *= 16777619u;
  return hash ^ (hash >> 7);
}
"""
MAIN = """\
#include "mix.h"

volatile unsigned result;

__attribute__((noinline)) static unsigned hash_range(unsigned count) {
  unsigned hash = 1;
  for (unsigned value = 0; value < count; ++value) {
    hash = mix(hash, value);
  }
  return hash;
}

__attribute__((noinline)) static void count_down(unsigned from) {
  while (from-- > 0) {
    result = from;
  }
}

int main(void) {
  result = hash_range(5000);
  count_down(700);
  return 0;
}
"""
PROGRAM = {"main.c": MAIN, "mix.c": MIX, "mix.h": HEADER}


def replaced(text, old, new):
    assert old in text
    return text.replace(old, new)


def with_extra_store(mix):
    """One instruction more for each call."""
    return replaced(mix, "  hash ^= value;\n", "  static volatile char extra; extra = 1;\n  hash ^= value;\n")


class ProgramScenario(Scenario):
    def build(self, folder, sources, *flags, compiler="gcc"):
        for name, text in sources.items():
            self.write(f"{folder}/{name}", text)
        units = [name for name in sources if not name.endswith(".h")]
        self.execute(compiler, "-g", "-O1", *flags, *units, "-o", "app", cwd=self.dir / folder)
        return self.dir / folder / "app"

    def measure(self, folder, *options):
        profile = self.dir / f"{folder}.whittle"
        self.whittle("run", "-o", profile, *options, "--", "./app", cwd=self.dir / folder)
        return profile

    def profile(self, folder, sources, *flags, options=(), compiler="gcc"):
        self.build(folder, sources, *flags, compiler=compiler)
        return self.measure(folder, *options)
