#pragma once

// `whittle report --by allocation` and `--by copy`.

#include <string>

#include "analysis/rollup/heap_rows.h"
#include "output/json_writer.h"
#include "output/terminal.h"

namespace whittle {

/// "memcpy", "read" and so on.
std::string_view action_name(HeapAction action);
/// The class of size that most calls had, as "17 to 32"; or the size itself where that follows from the counts.
std::string usual_size_text(const HeapCounts& counts);

/// Writes the field "heap", if the profile has one.
void write_heap_field(JsonWriter& json, const Profile& profile);

class HeapReport {
 public:
  enum class Of : uint8_t { allocations, copies };

  /// `event` may be `Bytes` or `Peak`; any other orders the rows by their calls. Throws `bad_input` without a heap.
  HeapReport(const Profile& profile, Of what, std::string_view event);

  [[nodiscard]] std::string text(size_t limit, const Terminal& terminal) const;
  [[nodiscard]] std::string quickfix(size_t limit) const;
  void write_rows(JsonWriter& json) const;

 private:
  /// Where the first rows are in libraries, says how to get to the user's lines.
  [[nodiscard]] std::string_view advice() const;

  const Profile& profile_;
  Of what_;
  std::vector<HeapRow> rows_;
};

}  // namespace whittle
