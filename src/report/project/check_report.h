#pragma once

#include <string>

#include "output/json_writer.h"
#include "output/terminal.h"
#include "project/gate/check.h"

namespace whittle {

/// Each number beside its budget, the functions and lines behind a rise, and the verdict. Failures to measure and
/// warnings are left to the caller.
std::string check_text(const Check& check, const Terminal& terminal);

/// A comment for a pull request, complete with failures and warnings, and short enough for GitHub to take.
std::string check_markdown(const Check& check);

void write_check_fields(JsonWriter& json, const Check& check);

}  // namespace whittle
