#pragma once

// Cases whose names differ only in a size: BM_Sum/64 and BM_Sum/512, or BenchmarkRead/size=4KB and size=1MB.

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "profile/cost_table.h"

namespace whittle {

/// Stands for the size, in a command and in the name of a family.
constexpr std::string_view size_mark = "{n}";

/// "1000", "1e3" and "1k" are a thousand, and "1KB" and "1KiB" are 1,024; likewise M and G. Nothing for any other text,
/// for zero, and for a size above 10^15.
std::optional<Count> parse_size(std::string_view text);

struct CaseFamily {
  std::string name;          ///< "BM_Sum/{n}".
  std::vector<Count> sizes;  ///< In rising order.
  std::vector<std::string> cases;
};

/// In order of name. A case with several numbers can be in a family along each, and in one where equal numbers vary
/// together. Numbers that are no sizes, such as those of threads or of `int32`, make none.
std::vector<CaseFamily> case_families(std::span<const std::string> names);

}  // namespace whittle
