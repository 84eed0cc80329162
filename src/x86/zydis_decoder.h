#pragma once

// What the files that decode for reports share. The engine sets up its own decoder, in describe.cpp.

#include <Zydis/Zydis.h>

#include <optional>

#include "base/address.h"

namespace whittle::x86 {

inline const ZydisDecoder& zydis_decoder() {
  static const ZydisDecoder decoder = [] {
    ZydisDecoder made;
    ZydisDecoderInit(&made, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return made;
  }();
  return decoder;
}

/// Where the instruction at `address` goes, if it is a direct call, jump or branch.
inline std::optional<FileAddress> direct_target(const ZydisDecodedInstruction& instruction, FileAddress address) {
  const auto& distance = instruction.raw.imm[0];
  if (distance.is_relative == 0) return std::nullopt;
  return address + instruction.length + distance.value.s;
}

}  // namespace whittle::x86
