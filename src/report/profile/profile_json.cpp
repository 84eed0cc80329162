#include "report/profile/profile_json.h"

#include "analysis/rollup/cases.h"
#include "analysis/rollup/miss_rates.h"
#include "report/profile/heap_report.h"

namespace whittle {
namespace {

void write_rollup_row(JsonWriter& json, const Profile& profile, const Rollup& rollup, const RollupRow& row) {
  json.field("name", row.name);
  write_place(json, profile, row.file, row.object);
  if (const auto aliases = rollup.aliases_of(row); !aliases.empty()) {
    json.key("aliases").objects(aliases, [&](const Alias* alias) {
      json.field("name", alias->name);
      write_place(json, profile, alias->file, row.object);
      json.field("kind", alias->is_indirect ? "indirect" : "folded");
    });
  }
  if (rollup.by == GroupBy::line) json.field("line", row.line == 0 ? std::nullopt : std::optional(row.line));
  if (row.process != no_index) {
    json.field("pid", profile.processes[row.process].pid);
    json.field("command", profile.processes[row.process].command);
  }
  if (row.thread != no_index) json.field("thread", profile.threads[row.thread].number);
  json.key("self").costs(rollup.events, rollup.self[row.costs]);
  if (rollup.inclusive) json.key("inclusive").costs(rollup.events, (*rollup.inclusive)[row.costs]);
  if (row.inclusive_at_least) json.field("inclusive_at_least", true);
  if (row.calls) json.field(calls_heading(rollup.by), *row.calls);
  if (row.runs) json.field(rollup.by == GroupBy::line ? "runs" : "entries", *row.runs);
  if (row.runs_are_inferred) json.field("entries_inferred", true);
}

void write_objects(JsonWriter& json, const Profile& profile) {
  constexpr std::array kinds{"program", "library", "system", "generated"};
  json.key("objects").objects(profile.objects, [&](const Object& object) {
    json.field("path", object.path);
    json.field("kind", kinds.at(static_cast<size_t>(object.kind)));
    json.field("build_id", object.build_id);
    json.field("compilers", object.producers);
    if (!object.sizes) return;
    json.key("size").object([&] {
      json.field("text", object.sizes->text);
      json.field("data", object.sizes->data);
      json.field("bss", object.sizes->bss);
    });
  });
}

void write_circumstances(JsonWriter& json, const Profile& profile) {
  json.key("conditions").object([&] {
    json.field("engine", profile.conditions.engine);
    json.field("cpu", profile.conditions.cpu);
    json.field("environment_hash", profile.conditions.environment_hash);
    json.field("options", profile.conditions.options);
  });
  write_objects(json, profile);
  constexpr std::array kinds{"clock", "random", "threads", "signal", "process_id", "processes"};
  json.key("varying_inputs").objects(varying_causes(profile), [&](const VaryingCause& cause) {
    json.field("kind", kinds.at(static_cast<size_t>(cause.kind)));
    json.field("name", cause.what);
    json.field("function", cause.function);
    json.field("times", cause.times);
  });
}

void write_cases(JsonWriter& json, const Profile& profile) {
  if (profile.cases.empty() && !profile.branches) return;  // Foreign files and older profiles can have neither.
  json.key("cases").objects(profile.cases, [&](const Case& each) {
    json.field("name", each.name);
    json.field("iterations", each.iterations);
    json.key("totals").costs(profile.events, totals_of(each));
  });
}

void write_spread(JsonWriter& json, const Spread& spread) {
  json.field("min", spread.least);
  json.field("max", spread.most);
}

void write_variation(JsonWriter& json, const Variation& variation) {
  json.field("runs", variation.runs);
  json.field("identical", variation.identical());
  json.key("totals").object([&] {
    for (size_t event = 0; event < variation.events.size(); ++event) {
      json.key(variation.events[event]).object([&] {
        write_spread(json, variation.totals[event]);
        json.field("median", variation.median(event));
      });
    }
  });
  json.key("functions").objects(variation.functions, [&](const VariedFunction& function) {
    json.field("name", function.name);
    json.field("object", function.object);
    write_spread(json, function.cost);
  });
}

}  // namespace

void write_place(JsonWriter& json, const Profile& profile, Index file, Index object) {
  using Name = std::optional<std::string_view>;
  json.field("file", file == no_index ? Name() : profile.files[file].path);
  json.field("object", object == no_index ? Name() : object_name(profile.objects[object]));
}

void write_frame_fields(JsonWriter& json, const Profile& profile, Index frame) {
  const bool is_known = frame != no_index;
  const Frame place = is_known ? profile.frames[frame] : Frame();
  json.field("name", is_known ? std::optional(source_name(profile, place.function)) : std::nullopt);
  write_place(json, profile, place.file, is_known ? profile.functions[place.function].object : no_index);
  json.field("line", place.line == 0 ? std::nullopt : std::optional(place.line));
}

void write_run_fields(JsonWriter& json, const Profile& profile) {
  const Costs totals = profile.totals();
  json.field("command", profile.command);
  json.field("directory", profile.directory);
  json.field("exit_status", profile.exit_status);
  json.field("signal", profile.signal == 0 ? std::nullopt : std::optional(profile.signal));
  json.field("complete", profile.complete);
  if (profile.repeatable) json.field("repeatable", profile.repeatable);
  json.field("events", profile.events);
  json.key("totals").costs(profile.events, totals);
  json.key("miss_rates").objects(miss_rates(profile, totals), [&](const MissRate& rate) {
    json.field("name", rate.name);
    json.field("references", rate.references);
    json.field("misses", rate.misses);
  });
  write_heap_field(json, profile);
  write_cases(json, profile);
  write_circumstances(json, profile);
}

void write_report_fields(JsonWriter& json, const Profile& profile, const Rollup& rollup, std::string_view by) {
  write_run_fields(json, profile);
  json.field("by", by.empty() ? group_names.at(static_cast<size_t>(rollup.by)) : by);
  json.key("rows").objects(rollup.rows, [&](const RollupRow& row) { write_rollup_row(json, profile, rollup, row); });
}

void write_callers_field(JsonWriter& json, const Profile& profile, const Rollup& rollup,
                         std::span<const CallersAndCallees> functions) {
  const auto write_edges = [&](const char* key, const std::vector<CallEdge>& edges, Index CallEdge::* other) {
    json.key(key).objects(edges, [&](const CallEdge& edge) {
      json.field("name", edge_name(profile, rollup, edge.*other));
      write_place(json, profile, profile.functions[edge.*other].file, profile.functions[edge.*other].object);
      json.field("calls", edge.calls);
      json.key("inclusive").costs(profile.events, edge.inclusive);
    });
  };
  const auto write_lines = [&](const char* key, const std::vector<LineCalls>& lines) {
    if (lines.empty()) return;
    json.key(key).objects(lines, [&](const LineCalls& line) {
      write_frame_fields(json, profile, line.frame);
      json.field("callee", edge_name(profile, rollup, line.callee));
      json.field("calls", line.calls);
      json.key("inclusive").costs(profile.events, line.inclusive);
    });
  };
  json.key("functions").objects(functions, [&](const CallersAndCallees& function) {
    write_rollup_row(json, profile, rollup, function.row);
    write_edges("callers", function.callers, &CallEdge::caller);
    write_edges("callees", function.callees, &CallEdge::callee);
    write_lines("calls_in", function.calls_in);
    write_lines("calls_out", function.calls_out);
  });
}

void write_variation_field(JsonWriter& json, const Variation& variation) {
  json.key("repeat").object([&] { write_variation(json, variation); });
}

void write_seeds_field(JsonWriter& json, const SeedVariation& seeds) {
  const Variation& variation = seeds.variation;
  json.key("seeds").object([&] {
    write_variation(json, variation);
    json.field("median_seed", seeds.median_seed);
    uint64_t seed = seeds.first_seed;
    json.key("by_seed").objects(variation.totals_by_run, [&](const Costs& totals) {
      json.field("seed", seed++);
      json.key("totals").costs(variation.events, totals);
    });
  });
}

}  // namespace whittle
