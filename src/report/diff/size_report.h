#pragma once

#include <string>

#include "output/json_writer.h"
#include "output/terminal.h"
#include "symbols/sizes/sizes.h"

namespace whittle {

/// The rows past `most_rows` are summed in one; 0 shows all.
std::string size_text(const SizeReport& report, const Terminal& terminal, size_t most_rows);
std::string size_diff_text(const SizeReport& before, const SizeReport& after, const Terminal& terminal,
                           size_t most_rows);

void write_size_fields(JsonWriter& json, const SizeReport& report);
void write_size_diff_fields(JsonWriter& json, const SizeReport& before, const SizeReport& after);

}  // namespace whittle
