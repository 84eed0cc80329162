#include "engine/runtime/system/kernel.h"

#include <asm/prctl.h>

#include <atomic>

#include "engine/runtime/system/refusal.h"

namespace whittle::engine {
namespace {

constinit bool has_base_instructions = false;

}  // namespace

namespace {

/// A runtime starts by reserving a dozen tables, and one call to the kernel serves them all.
constexpr size_t first_reserve_bytes = size_t{1} << 30;
std::byte* first_reserve = nullptr;
std::atomic<size_t> first_reserve_used = 0;

void* map_zeros(size_t bytes) {
  const long address =
      kernel(SYS_mmap, 0, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (failed(address)) refuse_for_memory();
  return reinterpret_cast<void*>(address);
}

}  // namespace

void* reserve_memory(size_t bytes) {
  // The first call comes before there is a second thread.
  if (first_reserve == nullptr) first_reserve = static_cast<std::byte*>(map_zeros(first_reserve_bytes));
  for (size_t used = first_reserve_used;;) {
    const size_t start = align_up(used, bytes >= huge_page_bytes ? huge_page_bytes : page_bytes);
    if (start + bytes > first_reserve_bytes) return map_zeros(bytes);
    if (first_reserve_used.compare_exchange_weak(used, start + bytes)) return first_reserve + start;
  }
}

std::string descriptor_path(long descriptor) {
  std::array<char, 4096> path;
  // The kernel makes each folder on the way when it is first visited, and the way through `self` is two shorter.
  const std::string_view task = kernel(SYS_gettid) == kernel(SYS_getpid) ? "self" : "thread-self";
  const long length = kernel(SYS_readlink, text("/proc/", task, "/fd/", descriptor).c_str(), path.data(), path.size());
  return failed(length) ? std::string() : std::string(path.data(), length);
}

std::string read_to_end(long descriptor) {
  std::string content;
  std::array<char, 4096> part;
  for (;;) {
    const long size = kernel(SYS_read, descriptor, part.data(), part.size());
    if (size <= 0) return content;
    content.append(part.data(), size);
  }
}

void allow_base_instructions(bool allowed) { has_base_instructions = allowed; }

void set_gs_base(uint64_t base) {
  if (has_base_instructions) {
    asm volatile("wrgsbase %0" : : "r"(base) : "memory");
  } else {
    kernel(SYS_arch_prctl, ARCH_SET_GS, base);
  }
}

uint64_t fs_base() {
  uint64_t base = 0;
  if (has_base_instructions) {
    asm volatile("rdfsbase %0" : "=r"(base));
  } else {
    kernel(SYS_arch_prctl, ARCH_GET_FS, &base);
  }
  return base;
}

void set_fs_base(uint64_t base) {
  if (has_base_instructions) {
    asm volatile("wrfsbase %0" : : "r"(base) : "memory");
  } else {
    kernel(SYS_arch_prctl, ARCH_SET_FS, base);
  }
}

}  // namespace whittle::engine
