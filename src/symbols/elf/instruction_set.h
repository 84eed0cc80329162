#pragma once

// All that the code outside the engine needs to know about one kind of processor. Nothing else there looks at the bytes
// of an instruction, or includes a header of an architecture's own folder.

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/code_outline.h"
#include "base/decoded_instruction.h"
#include "base/operation.h"
#include "profile/profile.h"

namespace whittle {

struct InstructionSet {
  Architecture architecture;

  /// Decodes the instruction that starts `bytes` and stands at `address`.
  DecodedInstruction (*decode)(std::span<const uint8_t> bytes, FileAddress address);
  Successors (*successors)(std::span<const uint8_t> bytes, FileAddress address);
  Operation (*operation)(std::span<const uint8_t> bytes, FileAddress address);
  CallingConvention calling_convention;
  /// For the function whose `code` stands at `address`.
  CodeOutline (*outline)(std::string_view code, FileAddress address);
  /// Whether the instruction uses a variable in its stack frame, as most instructions of unoptimised code do.
  bool (*uses_frame_variable)(std::span<const uint8_t> bytes);
  /// Where the code at `address` goes, if it does nothing but jump there.
  std::optional<FileAddress> (*sole_jump_target)(std::string_view code, FileAddress address);
  /// The addresses that the code at `address` puts in registers, and perhaps some numbers that are none.
  std::vector<FileAddress> (*addresses_taken)(std::string_view code, FileAddress address);

  /// The slot that the code at `address` jumps through, if that code is a stub of a procedure linkage table.
  std::optional<FileAddress> (*plt_stub_slot)(std::string_view code, FileAddress address);
  size_t plt_stub_alignment;
  size_t longest_plt_stub;
  /// Whether a relocation of this type fills such a slot with the address of its symbol.
  bool (*binds_symbol)(uint32_t type);
  /// Whether it fills the slot by calling the resolver of an indirect function, whose address is its addend.
  bool (*calls_resolver)(uint32_t type);
};

/// Null for an architecture that this build knows nothing about.
const InstructionSet* find_instruction_set(Architecture architecture);

/// A name for messages, such as "ARM AARCH64".
std::string architecture_name(Architecture architecture);

}  // namespace whittle
