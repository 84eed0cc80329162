#pragma once

// System calls without libc, whose errno would be the program's. A failure is a negated error number.

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <string>
#include <type_traits>

namespace whittle::engine {

constexpr uint64_t page_bytes = 4096;
constexpr uint64_t huge_page_bytes = 2U << 20;
constexpr uint64_t align_down(uint64_t number, uint64_t unit = page_bytes) { return number & ~(unit - 1); }
constexpr uint64_t align_up(uint64_t number, uint64_t unit = page_bytes) { return align_down(number + unit - 1, unit); }

constexpr bool failed(long result) { return result < 0 && result > -4096; }

template <typename Value>
uint64_t as_word(Value value) {
  if constexpr (std::is_null_pointer_v<Value>) {
    return 0;
  } else if constexpr (std::is_pointer_v<Value>) {
    return reinterpret_cast<uint64_t>(value);
  } else {
    return static_cast<uint64_t>(value);
  }
}

template <typename... Arguments>
long kernel(long number, Arguments... arguments) {
  const std::array<uint64_t, 6> words{as_word(arguments)...};
  register uint64_t r10 asm("r10") = words[3];
  register uint64_t r8 asm("r8") = words[4];
  register uint64_t r9 asm("r9") = words[5];
  asm volatile("syscall"
               : "+a"(number)
               : "D"(words[0]), "S"(words[1]), "d"(words[2]), "r"(r10), "r"(r8), "r"(r9)
               : "rcx", "r11", "memory");
  return number;
}

/// Zeroed memory of the runtime's own, which costs nothing until it is touched.
void* reserve_memory(size_t bytes);
template <typename Element>
Element* reserve_array(size_t count) {
  return static_cast<Element*>(reserve_memory(count * sizeof(Element)));  // NOLINT(bugprone-sizeof-expression)
}

/// What /proc says that a descriptor names; empty where it cannot.
std::string descriptor_path(long descriptor);
/// The rest of an open file.
std::string read_to_end(long descriptor);

/// Sets the GS base, and swaps the FS base: by instruction where the kernel allows it.
void allow_base_instructions(bool allowed);
void set_gs_base(uint64_t base);
uint64_t fs_base();
void set_fs_base(uint64_t base);

}  // namespace whittle::engine
