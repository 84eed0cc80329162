// Makes a stock PostgreSQL 15 call pagepack. FOR BENCHMARKS AND TESTS ONLY: the server calls its page functions
// directly, so this overwrites the first instructions of two of them with jumps. Load it with LD_PRELOAD.
//
//   PAGEPACK_STRATEGY=NAME   use this strategy instead of the fastest
//   PAGEPACK_CAPTURE=FILE    write heap pages there as they are before repair...
//   PAGEPACK_CAPTURE_EVERY=N ...one in every N
//
// It reports its calls on exit, so that a run in which it was never reached cannot pass for a result.
#include <dlfcn.h>
#include <err.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "pagepack_strategies.h"

namespace {

constexpr int postgres_major = 15;

const pagepack::Strategy* strategy;
FILE* capture;
long capture_every = 1;
long repairs;
long multi_deletes;

void require_success(int result) {
  if (result != PAGEPACK_OK) errx(EXIT_FAILURE, "pagepack: %s", pagepack_describe(result));
}

void repair_fragmentation(void* page) {
  if (capture != nullptr && repairs % capture_every == 0 && std::fwrite(page, PAGEPACK_PAGE_SIZE, 1, capture) != 1) {
    err(EXIT_FAILURE, "pagepack: cannot write to PAGEPACK_CAPTURE");
  }
  ++repairs;
  require_success(strategy->repair_fragmentation(page, postgres_major));
}

void index_multi_delete(void* page, const uint16_t* items, int count) {
  ++multi_deletes;
  require_success(strategy->index_multi_delete(page, items, count, postgres_major));
}

void divert(const char* name, void* replacement) {
  struct [[gnu::packed]] Jump {
    uint8_t move_to_rax[2] = {0x48, 0xb8};
    void* target;
    uint8_t jump_to_rax[2] = {0xff, 0xe0};
  } const jump{.target = replacement};

  char* const entry = static_cast<char*>(dlsym(RTLD_DEFAULT, name));
  if (entry == nullptr) errx(EXIT_FAILURE, "pagepack: no %s here; preload this module into postgres alone", name);
  char* const start = entry - reinterpret_cast<uintptr_t>(entry) % getpagesize();
  const auto protect = [&](int access) {
    if (mprotect(start, entry + sizeof jump - start, access) != 0) err(EXIT_FAILURE, "pagepack: cannot patch %s", name);
  };
  protect(PROT_READ | PROT_WRITE);
  std::memcpy(entry, &jump, sizeof jump);
  protect(PROT_READ | PROT_EXEC);
}

[[gnu::constructor]] void install() {
  const char* name = std::getenv("PAGEPACK_STRATEGY");
  strategy = name != nullptr ? pagepack::find_strategy(name) : &pagepack::strategies().back();
  if (strategy == nullptr) errx(EXIT_FAILURE, "pagepack: no strategy %s on this CPU", name);

  if (const char* path = std::getenv("PAGEPACK_CAPTURE")) {
    capture = std::fopen(path, "wbe");
    if (capture == nullptr) err(EXIT_FAILURE, "pagepack: cannot create %s", path);
    if (const char* every = std::getenv("PAGEPACK_CAPTURE_EVERY")) capture_every = std::atol(every);
    if (capture_every < 1) errx(EXIT_FAILURE, "pagepack: PAGEPACK_CAPTURE_EVERY must be a positive number");
  }
  divert("PageRepairFragmentation", reinterpret_cast<void*>(repair_fragmentation));
  divert("PageIndexMultiDelete", reinterpret_cast<void*>(index_multi_delete));
}

[[gnu::destructor]] void report() {
  std::fprintf(stderr, "pagepack: %ld repairs, %ld multi-deletes\n", repairs, multi_deletes);
}

}  // namespace
