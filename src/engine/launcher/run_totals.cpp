#include "engine/launcher/run_totals.h"

#include <elf.h>
#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "engine/launcher/perf_map.h"
#include "engine/protocol/vdso.h"

namespace whittle::launcher {
namespace {

using protocol::vdso_path;

std::vector<Event> events_of(const protocol::Settings& settings) {
  std::vector<Event> events;
  for (size_t index = 0; index < event_table.size(); ++index) {
    if (settings.recorded_events[index]) events.push_back(static_cast<Event>(index));
  }
  return events;
}

std::vector<GeneratedSymbol> vdso_symbols() {
  std::vector<GeneratedSymbol> symbols;
  symbols.reserve(protocol::vdso_functions.size());
  for (size_t index = 0; index < protocol::vdso_functions.size(); ++index) {
    symbols.push_back({no_index, protocol::vdso_function_address(index), protocol::vdso_function_bytes,
                       std::string(protocol::vdso_functions[index].name)});
  }
  return symbols;
}

}  // namespace

std::string system_call_name(size_t number) {
  struct Named {
    size_t number;
    std::string_view name;
  };
  static constexpr auto names = std::to_array<Named>({
#define SYSTEM_CALL(number, name, ...) {number, #name},
#include "engine/runtime/syscalls/table.def"
#undef SYSTEM_CALL
  });
  const auto found = std::ranges::find(names, number, &Named::number);
  if (found != names.end()) return std::string(found->name);
  return fmt::format("system call {}{}", number, number + 1 == protocol::system_call_counters ? " or above" : "");
}

RunTotals::RunTotals(const protocol::Settings& settings)
    : settings(settings), calls(events_of(settings)), events_(events_of(settings)) {}

Index RunTotals::object(const std::string& path, ObjectKind kind, uint32_t space) {
  const auto next = static_cast<Index>(objects_.size());
  const Index index = kind == ObjectKind::generated ? next : files_.number(path, next);
  if (index == next) objects_.push_back({.path = path, .kind = kind});
  interpreters_.note_file(space, path);
  if (kind == ObjectKind::program) {
    objects_[index].kind = ObjectKind::program;
    programs_.try_emplace(space, index);
  }
  return index;
}

void RunTotals::read_perf_map(Index object, int64_t real_pid, int64_t visible_pid) {
  if (objects_[object].kind != ObjectKind::generated || settings.script_functions) return;
  std::vector<GeneratedSymbol>& symbols = generated_symbols_[object];
  symbols = whittle::read_perf_map(visible_pid, object, started_);
  if (symbols.empty() && real_pid != visible_pid) symbols = whittle::read_perf_map(real_pid, object, started_);
}

void RunTotals::add_code_name(GeneratedSymbol symbol, uint32_t space) {
  symbol.script = protocol::script_function_of(symbol.name);
  if (symbol.script) interpreters_.note_function(space, *symbol.script);
  generated_symbols_[symbol.object].push_back(std::move(symbol));
}

void RunTotals::write_interpreters(EngineRun& run) {
  std::map<uint32_t, std::string> commands;
  for (const auto& [id, logged] : processes) {
    if (logged.selected) commands.try_emplace(logged.space, logged.process.command);
  }
  run.interpreters = std::move(interpreters_).list(commands);
}

/// The executable of the first process that counts.
Index RunTotals::command_object() const {
  const auto first_counted = std::ranges::find_if(processes, [](const auto& entry) { return entry.second.selected; });
  const auto program = first_counted == processes.end() ? programs_.end() : programs_.find(first_counted->second.space);
  return program == programs_.end() ? 0 : program->second;
}

/// The order must not depend on which process ended first. Returns each object's final number.
std::vector<Index> RunTotals::write_objects(EngineRun& run) {
  const Index command = command_object();
  const std::vector<bool> used = sites.objects_used(objects_.size());
  std::vector<Index> order(objects_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(
      order, {}, [&](Index object) { return std::pair(object != command, std::string_view(objects_[object].path)); });

  std::vector<Index> final_objects(objects_.size(), no_index);
  for (const Index object : order) {
    if (!used[object] && object != command && !stretches) continue;
    const auto number = static_cast<Index>(run.profile.objects.size());
    final_objects[object] = number;
    run.profile.objects.push_back(objects_[object]);
    run.held_files[number] = files_.release(object);
    if (objects_[object].path == vdso_path) generated_symbols_[object] = vdso_symbols();
    for (GeneratedSymbol& symbol : generated_symbols_[object]) {
      symbol.object = number;
      run.generated_symbols.push_back(std::move(symbol));
    }
  }
  return final_objects;
}

Costs RunTotals::columns_of(const protocol::Totals& totals) const {
  Costs costs;
  for (const Event event : events_) costs.push_back(totals[index(event)]);
  return costs;
}

Costs RunTotals::costs_of(const protocol::Totals& totals) const {
  Costs costs = columns_of(totals);
  for (Count& cost : costs) cost = std::max<Count>(cost, 0);
  return costs;
}

/// A process that is not selected is left out, and its children go to its nearest ancestor that is.
void RunTotals::write_tasks(Profile& profile) const {
  std::map<uint32_t, Index> nearest_selected;
  for (const auto& [id, logged] : processes) {
    const auto found = nearest_selected.find(logged.process.parent);
    const Index parent = found == nearest_selected.end() ? no_index : found->second;
    nearest_selected[id] = logged.selected ? static_cast<Index>(profile.processes.size()) : parent;
    if (!logged.selected) continue;
    profile.processes.push_back(logged.process);
    profile.processes.back().parent = parent;
  }
  for (const auto& [key, thread] : threads) {
    const auto [process, number] = key;
    if (!processes.at(process).selected) continue;
    profile.threads.push_back({thread.name, nearest_selected[process], number, costs_of(thread.totals)});
  }
}

void RunTotals::write_to(EngineRun& run) {
  Profile& profile = run.profile;
  profile.architecture = Architecture{EM_X86_64};
  for (const Event event : events_) profile.events.emplace_back(name_of(event));
  const std::vector<Index> final_objects = write_objects(run);
  const auto vdso = std::ranges::find(objects_, vdso_path, &Object::path);
  const Index final_vdso = vdso == objects_.end() ? no_index : final_objects[vdso - objects_.begin()];
  std::move(sites).write_to(profile, final_objects, final_vdso);
  // Callgrind also names the callers of what it collects.
  if (stretches) places.add_missing_sites(profile, final_objects);
  std::move(cases).write_to(profile, final_objects, benchmarks);
  run.benchmarks = std::move(benchmarks);
  const std::vector<Index> sites_of_places = places.sites_in(profile, final_objects);
  // A benchmark's function is under way when its timer starts.
  const bool has_harness = settings.harness != protocol::Harness::none;
  calls.move_to(profile, sites_of_places,
                has_harness ? places.sites_in(profile, final_objects, site_from) : sites_of_places);
  if (settings.heap) profile.heap = heap.merged(sites_of_places);
  write_tasks(profile);
  write_interpreters(run);
  if (stretches) {
    std::map<uint32_t, Process> by_id;
    for (const auto& [id, logged] : processes) by_id[id] = logged.process;
    run.programs = stretches->take_programs(profile, by_id, sites_of_places);
    // The added sites must not look like code that differs from its file.
    for (size_t site = 0; site < profile.sites.size(); ++site) {
      if (profile.site_costs[site][profile.column_of("Ir"_event)] == 0) profile.sites[site].length = 0;
    }
  }
  for (const auto& [name, region] : regions) profile.regions.push_back({name, region.entries, costs_of(region.totals)});
  for (size_t number = 0; number < system_calls.size(); ++number) {
    if (system_calls[number] > 0) profile.system_calls.push_back({system_call_name(number), system_calls[number]});
  }
  for (const auto& [key, times] : inputs) {
    const auto& [kind, what, asker] = key;
    const Index site =
        asker.object == no_index ? no_index : site_holding(profile, {final_objects[asker.object], asker.address});
    profile.varying_inputs.push_back({kind, what, site, times});
  }
}

}  // namespace whittle::launcher
