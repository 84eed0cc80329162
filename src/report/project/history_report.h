#pragma once

#include <string>

#include "output/json_writer.h"
#include "output/terminal.h"
#include "project/history/history.h"

namespace whittle {

/// For each benchmark: a row and a bar for each point, then the steps with their causes.
std::string history_text(const History& history, const Terminal& terminal);

/// "points", oldest first, and "steps".
void write_history_fields(JsonWriter& json, const History& history);

/// A row for each point of each benchmark, oldest first, with a column for each event.
std::string history_csv(const History& history);

/// For each benchmark, a graph of its cost above one of its size.
std::string history_svg(const History& history);

}  // namespace whittle
