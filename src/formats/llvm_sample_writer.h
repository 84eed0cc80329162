#pragma once

// The text form of LLVM's sample profiles, which clang reads with -fprofile-sample-use.
//
//   parse:9120:10              a function, its weight, and its calls
//    1: 10                     the line after that of its definition ran 10 times
//    3.2: 400 hash:390 crc:10  so did block 2 of a later line, 400 times, and it called these
//    4: next_token:5200        this function was inlined here, and is described in the same way
//     1: 400

#include <map>
#include <string>
#include <vector>

#include "profile/profile.h"

namespace whittle {

struct SamplePlace {
  uint16_t line_offset = 0;  ///< From the function's definition. A line above that wraps round.
  uint32_t discriminator = 0;
  auto operator<=>(const SamplePlace&) const = default;
};

struct LineSamples {
  Count runs = 0;
  std::map<std::string, Count> calls;
};

struct FunctionSamples {
  Count weight = 0;   ///< With that of all that is inlined into it. Clang inlines again what is heavy.
  Count entries = 0;  ///< The format has none for an inlined function.
  std::map<SamplePlace, LineSamples> lines;
  std::map<std::pair<SamplePlace, std::string>, Index> inlined;  ///< By call and name: rows of `SampleProfile::bodies`.
};

struct SampleProfile {
  std::vector<FunctionSamples> bodies;
  std::map<std::string, Index> functions;  ///< The rows of those that are not inlined.
};

/// The three numbers that LLVM packs into a discriminator of the debug information, but for the last, which it does not
/// use.
struct Discriminator {
  uint32_t base = 0;
  /// How many runs of the source one run of the code stands for, in a loop that was unrolled or vectorised.
  uint32_t duplication = 1;
  bool operator==(const Discriminator&) const = default;
};
Discriminator unpack_discriminator(uint32_t packed);

std::string llvm_sample_text(const SampleProfile& profile);

}  // namespace whittle
