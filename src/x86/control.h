#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "base/address.h"

namespace whittle::x86 {

/// Where an instruction can go within its function. A call goes on with the next instruction.
struct Control {
  bool goes_on = true;
  bool jumps_anywhere = false;
  std::optional<FileAddress> target;  ///< Of a direct jump or branch.
  bool calls = false;
  std::optional<FileAddress> callee;  ///< Of a direct call.
};

/// For the instruction that starts `bytes` and stands at `address`.
Control control_of(std::span<const uint8_t> bytes, FileAddress address);

}  // namespace whittle::x86
