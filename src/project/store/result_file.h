#pragma once

// The store's JSON files. docs/reference/project.md describes them.

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "project/store/result.h"

namespace whittle {

/// Each function's costs, in the order of the result's events, under a name that survives a rebuild.
using FunctionCosts = std::map<std::string, Costs>;

std::string encode_result(const Result& result);
std::string encode_function_costs(const FunctionCosts& functions);

/// Nothing for text that is damaged or of another version.
std::optional<Result> decode_result(std::string_view text);
std::optional<FunctionCosts> decode_function_costs(std::string_view text);

}  // namespace whittle
