#pragma once

// How x86-64 programs call into shared libraries: a call goes to a stub in the procedure linkage table (PLT), which
// jumps through a slot that the loader fills in.

#include <elf.h>

#include <optional>
#include <string_view>
#include <vector>

#include "base/address.h"

namespace whittle::x86 {

constexpr uint16_t elf_machine = EM_X86_64;

/// Stubs take 8 or 16 bytes, and the section's header does not always say which.
constexpr size_t plt_stub_alignment = 8;
constexpr size_t longest_plt_stub = 16;

/// Whether a relocation of this type fills a slot with the address of its symbol.
constexpr bool binds_symbol(uint32_t type) { return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT; }

/// Whether a relocation of this type fills a slot with what the function at its addend returns.
constexpr bool calls_resolver(uint32_t type) { return type == R_X86_64_IRELATIVE; }

/// The slot that the code at `address` jumps through, if it starts as any linker's stub does.
std::optional<FileAddress> plt_stub_slot(std::string_view code, FileAddress address);

/// Where the code at `address` goes, if it does nothing but jump there.
std::optional<FileAddress> sole_jump_target(std::string_view code, FileAddress address);

/// The addresses that the code at `address` puts in registers, as the resolver of an indirect function does.
std::vector<FileAddress> addresses_taken(std::string_view code, FileAddress address);

}  // namespace whittle::x86
