#include "formats/callgrind/profile_builder.h"

#include <malloc.h>

#include <algorithm>

#include "base/files.h"

namespace whittle {
namespace {

bool is_unknown(std::string_view path) { return path.empty() || path == "???"; }

/// Whether a file is compiled by itself. Two such files can each have a static function of one name, whereas a header's
/// lines under that name were inlined.
bool is_translation_unit(std::string_view path) {
  return std::ranges::any_of(std::array{".c", ".cc", ".cpp", ".cxx", ".C", ".m", ".mm"},
                             [&](const char* extension) { return path.ends_with(extension); });
}

ObjectKind guess_object_kind(const std::string& path) {
  const std::string name = Path(path).filename();
  for (const char* prefix : {"libc.so", "libc-", "ld-", "vgpreload_"}) {
    if (name.starts_with(prefix) && name.find(".so") != std::string::npos) return ObjectKind::system;
  }
  return name.find(".so") == std::string::npos ? ObjectKind::program : ObjectKind::library;
}

}  // namespace

Index ProfileBuilder::event(std::string_view name) {
  if (const auto known = profile_.find_event(name)) return *known;
  profile_.events.emplace_back(name);
  CostTable wider(profile_.events.size(), profile_.frames.size());
  for (size_t site = 0; site < wider.size(); ++site) add_costs(wider[site], profile_.site_costs[site]);
  profile_.site_costs = std::move(wider);
  for (CallEdge& edge : profile_.call_edges) edge.inclusive.push_back(0);
  return profile_.events.size() - 1;
}

Index ProfileBuilder::object(std::string_view path) {
  if (is_unknown(path)) return no_index;
  const auto [entry, added] = object_by_path_.try_emplace(std::string(path), profile_.objects.size());
  if (added) profile_.objects.push_back({.path = entry->first, .kind = guess_object_kind(entry->first)});
  return entry->second;
}

Index ProfileBuilder::file(std::string_view path) {
  if (is_unknown(path)) return no_index;
  const auto [entry, added] = file_by_path_.try_emplace(std::string(path), profile_.files.size());
  if (added) profile_.files.push_back({.path = entry->first});
  return entry->second;
}

Index ProfileBuilder::function_name(std::string_view name) {
  if (name.empty()) name = "???";
  if (const auto known = name_by_text_.find(name); known != name_by_text_.end()) return known->second;
  const Index added = names_.size();
  name_by_text_.emplace(names_.emplace_back(FunctionName{std::string(name)}).text, added);
  return added;
}

Index ProfileBuilder::function(Index name, Index file, Index object) {
  const Index next = functions_.size();
  Index& first = names_[name].first_function;
  if (first == no_index) {
    first = next;
  } else if (profile_.functions[first].file == file && profile_.functions[first].object == object) {
    return first;
  } else if (const auto [entry, added] = later_namesakes_.try_emplace({name, file, object}, next); !added) {
    return entry->second;
  }
  functions_.push_back({name});
  profile_.functions.push_back({.file = file, .object = object});
  return next;
}

std::span<Count> ProfileBuilder::costs_at(Index function, Index file, uint32_t line, FileAddress address) {
  const auto place = [](Index in_file, uint32_t on_line, FileAddress at) {
    return SiteKey(uint64_t{in_file} << 32 | on_line, at);
  };
  const Index next = profile_.frames.size();
  const Index site = sites_.find(function, place(file, line, address), next, [&](Index known) {
    return place(profile_.frames[known].file, profile_.frames[known].line, address_of(known));
  });
  if (site == next) {
    if (address != FileAddress::unknown) {
      addresses_.resize(site);
      addresses_.push_back(address);
    }
    profile_.frames.push_back({.function = function, .file = file, .line = line});
    profile_.site_costs.add_row();
  }
  if (uint32_t& records = functions_[function].cost_records; records < UINT32_MAX) ++records;
  return profile_.site_costs[site];
}

CallEdge& ProfileBuilder::call(Index caller, Index callee) {
  std::vector<CallEdge>& edges = profile_.call_edges;
  const Index edge = calls_.find(caller, callee, edges.size(), [&](Index known) { return edges[known].callee; });
  if (edge == edges.size()) edges.push_back({caller, callee, 0, Costs(profile_.events.size())});
  return edges[edge];
}

void ProfileBuilder::join_inlined_parts() {
  const auto stands_alone = [&](Index function) {
    const Index file = profile_.functions[function].file;
    return file != no_index && is_translation_unit(profile_.files[file].path);
  };
  // Among the parts of one name, the function's home is a translation unit if possible, then the one with most records.
  const auto claim = [&](Index function) {
    return std::pair(stands_alone(function), functions_[function].cost_records);
  };
  std::vector<Index> home_by_name(names_.size(), no_index);
  for (Index function = 0; function < functions_.size(); ++function) {
    Index& home = home_by_name[functions_[function].name];
    if (home == no_index || claim(function) > claim(home)) home = function;
  }

  std::vector<Index> renumbered(functions_.size(), no_index);
  std::vector<FunctionState> kept_states;
  std::vector<Function> kept;
  for (Frame& frame : profile_.frames) {
    const Index name = functions_[frame.function].name;
    const bool apart = names_[name].text == "???" || stands_alone(frame.function);
    const Index home = apart ? frame.function : home_by_name[name];
    if (renumbered[home] == no_index) {
      renumbered[home] = kept.size();
      kept.push_back(profile_.functions[home]);
      kept_states.push_back(functions_[home]);
    }
    frame.function = renumbered[home];
  }
  functions_ = std::move(kept_states);
  profile_.functions = std::move(kept);
}

/// Old Xdebug names no file for a callee, which then seems to be in the caller's file and to have no cost.
void ProfileBuilder::find_misplaced_callees() {
  std::vector<Index> definition(names_.size());
  std::vector<Index> definitions(names_.size());
  for (Index function = 0; function < functions_.size(); ++function) {
    if (functions_[function].cost_records == 0) continue;
    definition[functions_[function].name] = function;
    ++definitions[functions_[function].name];
  }
  std::vector<bool> calls_others(functions_.size());
  for (const CallEdge& edge : profile_.call_edges) calls_others[edge.caller] = true;
  for (CallEdge& edge : profile_.call_edges) {
    const FunctionState& callee = functions_[edge.callee];
    const bool undefined = callee.cost_records == 0 && !calls_others[edge.callee];
    if (undefined && definitions[callee.name] == 1) edge.callee = definition[callee.name];
  }
}

/// The last function that needs a name gets it by a move, since names can be most of a file.
void ProfileBuilder::name_functions() {
  std::vector<Index> last_user(names_.size());
  for (Index function = 0; function < functions_.size(); ++function) last_user[functions_[function].name] = function;
  for (Index function = 0; function < functions_.size(); ++function) {
    const Index name = functions_[function].name;
    std::string& text = names_[name].text;
    profile_.functions[function].name = last_user[name] == function ? std::move(text) : text;
  }
}

Profile ProfileBuilder::finish() && {
  // The tables are freed before the sites are made, which lowers the peak of memory. `clear` would keep their capacity.
  name_by_text_ = decltype(name_by_text_)();
  later_namesakes_ = decltype(later_namesakes_)();
  sites_ = {};
  calls_ = {};
  find_misplaced_callees();
  name_functions();
  functions_ = decltype(functions_)();
  names_ = decltype(names_)();
  malloc_trim(0);  // The sites are one large block, which could not reuse the many small ones just freed.

  profile_.sites.reserve(profile_.frames.size());
  for (Index site = 0; site < profile_.frames.size(); ++site) {
    profile_.sites.push_back({.address = address_of(site),
                              .object = profile_.functions[profile_.frames[site].function].object,
                              .frame = site});
  }
  return std::move(profile_);
}

}  // namespace whittle
