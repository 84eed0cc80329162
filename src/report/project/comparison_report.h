#pragma once

// Two revisions, benchmark by benchmark: what `diff` prints for revisions, and the end of `bisect`.

#include <functional>
#include <string>

#include "output/json_writer.h"
#include "output/terminal.h"
#include "project/gate/comparison.h"
#include "project/history/bisect.h"

namespace whittle {

/// Follows a benchmark's `explanation`.
constexpr std::string_view explanation_remark = "\nThe cost of library code is shown at your lines that led there.\n";

/// Leaves out the benchmarks that failed.
std::string comparison_text(const RevisionComparison& comparison, const Terminal& terminal, size_t most_rows);

/// "benchmarks", with a diff object for each; a lone benchmark's fields stand at the top as well.
/// `write_more` adds fields to the object of the benchmark at an index. The last `removed` benchmarks are no longer
/// in the project, so they keep none from being the lone one.
void write_comparison_fields(JsonWriter& json, const RevisionComparison& comparison,
                             const std::function<void(size_t)>& write_more = {}, size_t removed = 0);

std::string bisection_text(const Bisection& bisection, const Terminal& terminal);
void write_bisection_fields(JsonWriter& json, const Bisection& bisection);

/// "where data lies, which moves the cost of strncmp"
std::string noise_words(const Noise& noise, const std::function<std::string(const std::string&)>& quote);
/// "amount", "source" and "functions".
void write_noise(JsonWriter& json, const Noise& noise);

/// "text", "data" and "bss"; an empty object where the size is not known.
void write_size_field(JsonWriter& json, const std::optional<LoadedSizes>& size);

}  // namespace whittle
