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

#include "base/address.h"

#ifdef __AVX__
#error "The runtime saves only the low halves of the program's vector registers, so it must be compiled without AVX."
#endif

namespace whittle::engine {

constexpr uint64_t page_bytes = 4096;
constexpr uint64_t huge_page_bytes = 2U << 20;
constexpr uint64_t align_down(uint64_t number, uint64_t unit = page_bytes) { return number & ~(unit - 1); }
constexpr uint64_t align_up(uint64_t number, uint64_t unit = page_bytes) { return align_down(number + unit - 1, unit); }
constexpr Address align_down(Address address, uint64_t unit = page_bytes) {
  return Address{align_down(value(address), unit)};
}
constexpr Address align_up(Address address, uint64_t unit = page_bytes) {
  return Address{align_up(value(address), unit)};
}

/// The program and the runtime share their memory, so an address of the program's is also a pointer.
template <typename Pointee = void>
Pointee* pointer_to(Address address) {
  return reinterpret_cast<Pointee*>(value(address));
}
inline Address address_of(const void* pointer) { return Address{reinterpret_cast<uint64_t>(pointer)}; }

constexpr bool failed(long result) { return result < 0 && result > -4096; }

template <typename Value>
uint64_t as_word(Value argument) {
  if constexpr (std::is_null_pointer_v<Value>) {
    return 0;
  } else if constexpr (std::is_pointer_v<Value>) {
    return reinterpret_cast<uint64_t>(argument);
  } else {
    return static_cast<uint64_t>(argument);
  }
}

using CallArguments = std::array<uint64_t, 6>;

template <typename... Arguments>
long kernel(long number, Arguments... arguments) {
  const CallArguments words{as_word(arguments)...};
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

/// Where the kernel allows it, the three functions below use an instruction and not a system call.
void allow_base_instructions(bool allowed);
void set_gs_base(uint64_t base);
uint64_t fs_base();
void set_fs_base(uint64_t base);

}  // namespace whittle::engine
