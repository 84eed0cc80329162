#include "engine/launcher/shared_arena.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <climits>

#include "base/error.h"

namespace whittle::launcher {
namespace {

Error no_memory() {
  return could_not_measure("cannot keep the counts in memory: {}; free some and try again", errno_text());
}

}  // namespace

void ArenaView::Unmap::operator()(std::byte* memory) const { munmap(memory, bytes); }

SharedArena::SharedArena() : file_(memfd_create("whittle", MFD_CLOEXEC)) {
  if (!file_) throw could_not_measure("the engine needs memfd_create: {}; use --engine cachegrind", errno_text());
  if (ftruncate(file_.get(), protocol::arena_bytes) != 0) {
    throw could_not_measure("the engine keeps its counts in a vast, sparse file in memory: {}; remove any `ulimit -f`",
                            errno_text());
  }
  const flock listening{.l_type = F_WRLCK, .l_start = protocol::launcher_alive_byte, .l_len = 1};
  if (fcntl(file_.get(), F_SETLK, &listening) != 0)
    throw could_not_measure("the engine needs file locks: {}; use --engine cachegrind", errno_text());
  header_ = map(0, sizeof(protocol::Header));
  header().version = protocol::version;
  header().launcher_pid = getpid();
}

ArenaView SharedArena::map(uint64_t offset, size_t bytes) const {
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file_.get(), static_cast<off_t>(offset));
  if (memory == MAP_FAILED) throw no_memory();
  return {memory, bytes};
}

void SharedArena::read(uint64_t offset, std::span<std::byte> into) const {
  if (pread(file_.get(), into.data(), into.size(), static_cast<off_t>(offset)) != std::ssize(into)) throw no_memory();
}

uint64_t SharedArena::next_used(uint64_t offset) const {
  const off_t found = lseek(file_.get(), static_cast<off_t>(offset), SEEK_DATA);
  return found < 0 ? protocol::arena_bytes : found;
}

void SharedArena::write(uint64_t offset, std::span<const std::byte> content) const {
  if (pwrite(file_.get(), content.data(), content.size(), static_cast<off_t>(offset)) != std::ssize(content))
    throw no_memory();
}

void SharedArena::discard(uint64_t offset, uint64_t bytes) const {
  fallocate(file_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(offset),
            static_cast<off_t>(bytes));
}

void wake_all(std::atomic<uint32_t>& word) { syscall(SYS_futex, &word, FUTEX_WAKE, INT_MAX); }

void wait_on(std::atomic<uint32_t>& word, uint32_t expected, long milliseconds) {
  const timespec patience{0, milliseconds * 1'000'000};
  syscall(SYS_futex, &word, FUTEX_WAIT, expected, &patience);
}

}  // namespace whittle::launcher
