"""A small C project with a history. Its files, functions and tags have the names that the release's examples use."""

APP = """\
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <whittle.h>

unsigned parse(const char* text);
static char text[4096] = "ten words, or near enough to ten, for the parser";

static void* work(void* unused) { return parse(text) ? unused : text; }

int main(int count, char** arguments) {
  const char* mode = count > 1 ? arguments[1] : "";
  pthread_t thread;
  if (!strcmp(mode, "crash")) abort();
  if (!strcmp(mode, "fail")) return 3;
  if (!strcmp(mode, "hang")) pause();
  if (!strcmp(mode, "clock")) time(0);
  if (!strcmp(mode, "child") && fork()) wait(0);
  if (!strcmp(mode, "thread") && !pthread_create(&thread, 0, work, 0)) pthread_join(thread, 0);
  WHITTLE_START();
  WHITTLE_REGION_BEGIN("parsing");
  unsigned hash = parse(text);
  WHITTLE_REGION_BEGIN("printing");
  printf("%u\\n", hash);
  WHITTLE_REGION_END();
  WHITTLE_REGION_END();
  WHITTLE_STOP();
  WHITTLE_START();
  return 0;
}
"""

PARSE = """\
volatile unsigned sink;

static inline unsigned mix(unsigned hash, char letter) { return (hash ^ letter) * 16777619u; }

__attribute__((noinline)) unsigned next_token(const char* text, unsigned hash) {
  for (; *text; ++text) hash = mix(hash, *text);
  /* edit */
  return hash;
}

unsigned parse(const char* text) {
  unsigned hash = 1;
  for (int round = 0; round < 1000; ++round) hash = next_token(text, hash);
  return hash;
}
"""

MAKEFILE = """\
app: app.c libparse.a
\tcc -g -O1 -I. -o app app.c libparse.a
\t@echo built >>"$$BUILD_LOG"
libparse.a: parse.c
\tcc -g -O1 -c parse.c && ar rcsD $@ parse.o
"""

CONFIG = """\
build = "make"

[[benchmark]]
name = "parse"
command = ["./app", "input.txt"]
artifacts = ["app"]
"""

SERIES = """\
[[benchmark]]
name = "parse"
command = "app"

[[point]]
label = "1.0"
date = 2022-11-16
note = "the first"
env = { PATH = "old" }
artifacts = ["old/app"]

[[point]]
label = "lost"
env = { PATH = "lost" }
artifacts = ["lost/app"]

[[point]]
label = "2.0"
env = { PATH = "new" }
artifacts = ["new/app"]
"""

FILES = {"app.c": APP, "parse.c": PARSE, "Makefile": MAKEFILE, "whittle.toml": CONFIG, "releases.toml": SERIES,
         "input.txt": "words\n", "script.py": "print(sum(range(100)))\n",
         ".gitignore": "/app\n*.o\n*.a\n/old\n/new\n/out*\n*.whittle\n/callgrind.out*\n/cachegrind.out*\n"}

# Each store that an edit adds to `next_token` costs 1,000 instructions, which is about 0.2% of the whole.
HISTORY = """\
git init --initial-branch main
git add --all; git commit -m Start; git tag v1.0
make; mkdir old; cp app old/
echo words >README; git add README; git commit -m 'Add a README'; git tag v1.2
sed -i 's|/\\* edit|sink = 1;\\n  &|' parse.c; git commit -am 'Mark each token'
echo 'not C' >>app.c; git commit -am 'Break the build'
sed -i '$d' app.c; git commit -am 'Mend the build'; git tag v2.0
git update-ref refs/remotes/origin/main main
make; mkdir new; cp app new/
valgrind --tool=callgrind --dump-instr=yes --callgrind-out-file=callgrind.out.1234 ./app
valgrind --tool=cachegrind --cachegrind-out-file=cachegrind.out.1234 ./app
"""

ADD_WORK = "sed -i 's|/\\* edit|sink = 2;\\n  &|' parse.c"
