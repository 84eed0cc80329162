#pragma once

#include "output/json_writer.h"
#include "output/terminal.h"

namespace whittle::cli {

/// Prints one JSON object that holds the warnings, or the text and then the warnings, where they will be seen.
void print_report(bool as_json, const std::vector<std::string>& warnings, const auto& text, const auto& write_fields) {
  print_text(stdout, as_json ? json_report(warnings, write_fields) : text());
  flush_standard_output();
  if (!as_json) print_warnings(warnings);
}

}  // namespace whittle::cli
