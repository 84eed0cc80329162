#pragma once

#include <string>

#include "analysis/growth/growth.h"
#include "output/json_writer.h"
#include "output/terminal.h"

namespace whittle {

struct GrowthTextOptions {
  size_t limit = 10;  ///< The rows of each table.
  bool all = false;   ///< Every row, however it grows, and whatever the limit.
  bool lines = true;
  bool functions = true;
  bool suggests_blame = true;
};

std::string growth_text(const Growth& growth, const GrowthTextOptions& options, const Terminal& terminal);

void write_growth_fields(JsonWriter& json, const Growth& growth);

}  // namespace whittle
