#pragma once

// Changes to the program's memory, made both in the kernel and in the runtime's picture. They need the space lock.

#include <elf.h>

#include <optional>

#include "engine/runtime/memory/address_space.h"

namespace whittle::engine {

/// As `mmap`.
long map_program(Address hint, uint64_t size, int protection, int flags, int descriptor, uint64_t offset,
                 ObjectKind kind = ObjectKind::library);
void unmap_program(Address begin, Address end);
/// Refuses the run if the program's claim to a fixed range would take the runtime's memory.
void make_room(Address begin, Address end);

/// The runtime must be able to read whatever the program can run.
int host_protection(int protection);

struct ElfHeaders {
  Elf64_Ehdr file;
  std::vector<Elf64_Phdr> segments;
};
/// Nothing for a file that is not an executable or library for x86-64.
std::optional<ElfHeaders> read_elf_headers(long descriptor);

}  // namespace whittle::engine
