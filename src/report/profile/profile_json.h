#pragma once

#include <span>

#include "analysis/rollup/callers.h"
#include "analysis/rollup/variation.h"
#include "output/json_writer.h"

namespace whittle {

/// The fields of a report: the run, its conditions, its totals and every row. `by` is what the user called the
/// rows, if not by the name of their grouping.
void write_report_fields(JsonWriter& json, const Profile& profile, const Rollup& rollup, std::string_view by = "");

/// The same without "by" and "rows".
void write_run_fields(JsonWriter& json, const Profile& profile);
/// A "file" and an "object", each of which may be no_index.
void write_place(JsonWriter& json, const Profile& profile, Index file, Index object);
/// The "name" of a frame's function, its "file", "object" and "line". All are null for no frame.
void write_frame_fields(JsonWriter& json, const Profile& profile, Index frame);

/// Writes the field "functions", which lists the callers and callees of each.
void write_callers_field(JsonWriter& json, const Profile& profile, const Rollup& rollup,
                         std::span<const CallersAndCallees> functions);

/// Writes the field "repeat", which says how the runs of `--repeat` differed.
void write_variation_field(JsonWriter& json, const Variation& variation);

/// Writes the field "seeds", which says the same of `--seeds`, and gives the totals under each.
void write_seeds_field(JsonWriter& json, const SeedVariation& seeds);

}  // namespace whittle
