#pragma once

// What the decoder of any architecture says of one instruction: its text, and where it leads.

#include <optional>
#include <string>

#include "base/address.h"

namespace whittle {

struct DecodedInstruction {
  std::string text;                   ///< "(bad)" where the bytes are no instruction.
  std::optional<FileAddress> target;  ///< Where it goes, if it is a direct call, jump or branch.
};

/// Where an instruction can go within its function. A call goes on with the next instruction.
struct Successors {
  bool goes_on = true;
  bool jumps_anywhere = false;
  std::optional<FileAddress> target;  ///< Of a direct jump or branch.
  bool calls = false;
  std::optional<FileAddress> callee;  ///< Of a direct call.
};

}  // namespace whittle
