#include "engine/launcher/run_totals.h"

#include <elf.h>

#include <algorithm>
#include <numeric>
#include <ranges>

#include "base/error.h"
#include "engine/launcher/perf_map.h"
#include "profile/events.h"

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

}  // namespace

RunTotals::RunTotals(const protocol::Settings& settings) : calls(events_of(settings)), events_(events_of(settings)) {}

Index RunTotals::object(const std::string& path, ObjectKind kind, uint32_t space) {
  const auto next = static_cast<Index>(objects_.size());
  const Index index = kind == ObjectKind::generated ? next : files_.number(path, next);
  if (index == next) objects_.push_back({.path = path, .kind = kind});
  if (kind == ObjectKind::program) {
    objects_[index].kind = ObjectKind::program;
    programs_.try_emplace(space, index);
  }
  return index;
}

void RunTotals::read_perf_map(Index object, int64_t real_pid, int64_t visible_pid) {
  if (objects_[object].kind != ObjectKind::generated) return;
  std::vector<GeneratedSymbol>& symbols = generated_symbols_[object];
  symbols = whittle::read_perf_map(visible_pid, object, started_);
  if (symbols.empty() && real_pid != visible_pid) symbols = whittle::read_perf_map(real_pid, object, started_);
}

/// The order must not depend on which process ended first. Returns each object's final number.
std::vector<Index> RunTotals::write_objects(EngineRun& run) {
  const auto first_counted = std::ranges::find_if(processes, [](const auto& entry) { return entry.second.selected; });
  const auto program = first_counted == processes.end() ? programs_.end() : programs_.find(first_counted->second.space);
  const Index command = program == programs_.end() ? 0 : program->second;
  std::vector<bool> used = sites.objects_used(objects_.size());
  std::vector<Index> order(objects_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(
      order, {}, [&](Index object) { return std::pair(object != command, std::string_view(objects_[object].path)); });

  std::vector<Index> final_objects(objects_.size(), no_index);
  for (const Index object : order) {
    if (!used[object] && object != command) continue;
    const auto number = final_objects[object] = static_cast<Index>(run.profile.objects.size());
    run.profile.objects.push_back(objects_[object]);
    run.held_files[number] = files_.release(object);
    for (GeneratedSymbol& symbol : generated_symbols_[object])
      run.generated_symbols.emplace_back(std::move(symbol)).object = number;
    for (size_t index = 0; objects_[object].path == vdso_path && index < protocol::vdso_functions.size(); ++index) {
      run.generated_symbols.push_back({number, protocol::vdso_function_address(index), protocol::vdso_function_bytes,
                                       std::string(protocol::vdso_functions[index].name)});
    }
  }
  return final_objects;
}

Costs RunTotals::costs_of(const protocol::Totals& totals) const {
  Costs costs;
  for (const Event event : events_) costs.push_back(std::max<Count>(totals[index(event)], 0));
  return costs;
}

void RunTotals::write_shares(Profile& profile) {
  std::map<uint32_t, Index> numbers;
  for (auto& [id, each] : processes) {
    const auto parent = numbers.find(each.process.parent);
    each.process.parent = parent == numbers.end() ? no_index : parent->second;
    numbers[id] = each.selected ? static_cast<Index>(profile.processes.size()) : each.process.parent;
    if (each.selected) profile.processes.push_back(each.process);
  }
  for (const auto& [key, thread] : threads) {
    if (processes[key.first].selected)
      profile.threads.push_back({thread.name, numbers[key.first], key.second, costs_of(thread.totals)});
  }
  for (const auto& [name, region] : regions) profile.regions.push_back({name, region.entries, costs_of(region.totals)});
  for (size_t number = 0; number < system_calls.size(); ++number) {
    if (system_calls[number] > 0) profile.system_calls.push_back({system_call_name(number), system_calls[number]});
  }
}

void RunTotals::write_to(EngineRun& run, bool whole) {
  Profile& profile = run.profile;
  profile.architecture = Architecture{EM_X86_64};
  for (const Event event : events_) profile.events.emplace_back(row_of(event).name);
  const std::vector<Index> final_objects = write_objects(run);
  const auto vdso = std::ranges::find(objects_, vdso_path, &Object::path);
  const bool none_negative = sites.write_to(profile, final_objects, events_,
                                            vdso == objects_.end() ? no_index : final_objects[vdso - objects_.begin()]);
  // The sites come from solving flow graphs and the totals from weighted sums, so each checks the other.
  const Costs by_site = profile.totals();
  for (size_t column = 0; whole && column < events_.size(); ++column) {
    const Event event = events_[column];
    const bool is_derived = event == "Ir"_event || event == "Dr"_event || event == "Dw"_event;
    if (none_negative && (!is_derived || by_site[column] == all[index(event)])) continue;
    throw could_not_measure(
        "the engine's counts of {} disagree ({} by address, {} by thread); please report this, and use --engine "
        "cachegrind meanwhile",
        row_of(event).name, by_site[column], all[index(event)]);
  }
  write_shares(profile);
  calls.move_to(profile, final_objects);
  for (const auto& [key, times] : inputs) {
    const auto& [kind, what, place] = key;
    const Index site =
        place.object == no_index ? no_index : site_holding(profile, {final_objects[place.object], place.address});
    profile.varying_inputs.push_back({kind, what, site, times});
  }
}

}  // namespace whittle::launcher
