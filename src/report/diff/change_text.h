#pragma once

// How a before and an after are shown, for costs and for sizes alike.

#include <string>
#include <vector>

#include "analysis/diff/diff.h"
#include "output/json_writer.h"
#include "output/text_table.h"

namespace whittle {

/// A difference with its sign, as in "+1,200", "-3" or "0".
std::string delta_text(Count delta);

/// `delta` as a share of `whole`, to two significant digits at least: "+0.049%". Empty where either is 0.
std::string percent_change_text(Count delta, Count whole);

/// A line for each total: its name, change, percentage, and old and new value. The first is the verdict.
std::string changed_totals_text(const std::vector<std::pair<std::string, Change>>& totals, const Terminal& terminal);

/// Rows that start with their change. Those past a limit are summed in one, so the first column adds up to the total.
class ChangeTable {
 public:
  /// Shares are of `whole`. A `most_rows` of 0 shows all.
  ChangeTable(const std::string& unit, Count whole, const std::vector<Column>& description, size_t most_rows);

  void add_row(const Change& change, std::vector<Cell> description);

  /// For rows that overlap, whose sum would mean nothing.
  void leave_out_rest() { shows_rest_ = false; }

  /// The table after an empty line; nothing if it has no rows.
  [[nodiscard]] std::string render(const Terminal& terminal) &&;

 private:
  void show(const Change& change, const std::vector<Cell>& description);

  TextTable table_;
  Count whole_;
  size_t most_rows_;
  size_t rows_ = 0;
  bool shows_rest_ = true;
  Change rest_;
  std::vector<Cell> first_of_rest_;
};

/// Writes the fields "old", "new" and "delta".
void write_change(JsonWriter& json, const Change& change);

}  // namespace whittle
