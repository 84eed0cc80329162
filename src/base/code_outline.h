#pragma once

#include <vector>

#include "base/address.h"

namespace whittle {

struct IndirectJump {
  FileAddress address{};
  FileAddress table = FileAddress::unknown;  ///< Where it reads its target, if the code before it shows that.
};

/// What one pass over a function's instructions finds, whether or not they ran.
struct CodeOutline {
  std::vector<FileAddress> instructions;  ///< In order.
  std::vector<FileAddress> jump_targets;  ///< Of direct jumps and branches.
  std::vector<FileAddress> references;    ///< The addresses in operands, and perhaps some numbers that are none.
  std::vector<IndirectJump> indirect_jumps;
};

}  // namespace whittle
