#include "measure/function_starts.h"

#include <algorithm>
#include <ranges>

#include "base/error.h"
#include "base/function_glob.h"
#include "engine/protocol/heap_functions.h"
#include "measure/go_entries.h"
#include "measure/harnesses/harness_entries.h"
#include "measure/heap_entries.h"
#include "measure/string_entries.h"

namespace whittle {
namespace {

constexpr std::string_view cure_for_go = "build it with Go 1.18 or later, and keep its symbols";

void check_countable(const std::string& name, const FoundFunction& found, const std::string& path) {
  if (!found.inlined_into.empty()) {
    throw uncountable(
        "--region {} would miss its copy inlined into {}; if that is another function of the name, give the "
        "namespace too, or else keep it from being inlined, name its caller, or use whittle.h",
        name, found.inlined_into.front());
  }
  if (!found.folded_with.empty()) {
    throw uncountable(
        "--region {} would also count calls of {}, because the two share their code; name its caller, use whittle.h, "
        "or keep them apart (GCC: -g -fno-ipa-icf; rustc: -Z merge-functions=disabled; linkers: no --icf)",
        name, found.folded_with.front());
  }
  if (found.indirect) {
    throw uncountable(
        "--region {} is chosen at load time from several functions of {}; name the one that `whittle report` shows",
        name, path);
  }
}

std::string_view cause_and_cure(LostDebugInformation lost) {
  if (lost == LostDebugInformation::damaged) return "is damaged; rebuild or reinstall it";
  if (lost == LostDebugInformation::separate_file) {
    return "is in a separate file that was not found, or is of another build; put that beside it, or name its folder "
           "in WHITTLE_DEBUG_PATH";
  }
  return "is partly in .dwo, .o, .dwp or dwz files that were not found, or are damaged or of another build; put them "
         "where the build left them, or name their folder in WHITTLE_DEBUG_PATH";
}

/// Marks a function's start, and keeps any roles that it has already.
protocol::FunctionStart& add_role(std::map<FileAddress, protocol::FunctionStart>& starts, FileAddress address,
                                  uint8_t role) {
  protocol::FunctionStart& start = starts[address];
  start.address = address;
  start.roles |= protocol::FunctionStart::function | role;
  return start;
}

void add_string_routines(const std::string& path, std::map<FileAddress, protocol::FunctionStart>& starts) {
  for (const auto& [address, code] : string_entries(path)) {
    add_role(starts, address, protocol::FunctionStart::string).string_code = code;
  }
}

void add_harness_hooks(const std::string& path, protocol::Harness harness,
                       std::map<FileAddress, protocol::FunctionStart>& starts, std::set<std::string>& warnings) {
  for (const auto& [address, row] : harness_entries(path, harnesses::description_of(harness), warnings)) {
    add_role(starts, address, protocol::FunctionStart::harness).harness_hook = row;
  }
}

}  // namespace

void FunctionStarts::note_gaps(const std::string& name, const FoundFunction& found, const std::string& path) {
  const std::string file = Path(path).filename();
  const bool has_code = !found.entries.empty();
  Search& search = searches_[name];
  search.found_code |= has_code;
  // The system's files are shipped without their debug files, and hold no copies of the program's functions.
  const bool is_separate = found.lost == LostDebugInformation::separate_file;
  const bool is_usual = is_packaged(path) && (is_separate || !has_code);
  if (found.lost != LostDebugInformation::none && !is_usual) {
    const bool hides_symbol = is_separate && !has_code;
    (hides_symbol ? search.hidden_symbols : search.hidden_copies)
        .insert(fmt::format("--region {} may miss {}, because the debug information of {} {}", name,
                            hides_symbol ? "a function that is not exported" : "copies that were inlined", file,
                            cause_and_cure(found.lost)));
  } else if (has_code && !found.has_debug_information) {
    warnings_.insert(
        fmt::format("--region {} misses any copies that were inlined, and {} has no debug information to find them "
                    "by; build it with -g",
                    name, file));
  }
}

void FunctionStarts::add_heap_functions(const std::string& path,
                                        std::map<FileAddress, protocol::FunctionStart>& starts) {
  for (const auto& [address, row] : heap_entries(path)) {
    add_role(starts, address, protocol::FunctionStart::heap).heap_function = row;
  }
  if (std::optional<std::string> warning = hidden_allocator(path)) hidden_allocators_[path] = std::move(*warning);
}

bool FunctionStarts::add_go_runtime(const std::string& path, std::map<FileAddress, protocol::FunctionStart>& starts) {
  const protocol::Settings& settings = options_.settings;
  if (!settings.calls && options_.region_functions.empty() && settings.harness != protocol::Harness::go) return true;
  const GoRuntime runtime = find_go_runtime(path);
  for (const GoEntry& entry : runtime.entries) {
    add_role(starts, entry.address, stops_thread(entry.role) ? protocol::FunctionStart::go : 0).go_role = entry.role;
    starts.insert({entry.end, {entry.end}});
  }
  if (!runtime.is_present || !runtime.entries.empty()) return true;
  if (settings.calls) {
    warnings_.insert(fmt::format("the call paths in {} are wrong, because its goroutines cannot be followed; {}",
                                 Path(path).filename().native(), cure_for_go));
  }
  return false;
}

std::vector<protocol::FunctionStart> FunctionStarts::functions_of(const std::string& path) {
  std::map<FileAddress, protocol::FunctionStart> starts;
  auto entries = options_.settings.calls ? function_entries(path) : std::vector<FunctionEntry>();
  for (const FunctionEntry& entry : entries) {
    starts[entry.address] = {
        entry.address, entry.is_plt_stub ? protocol::FunctionStart::plt_stub : protocol::FunctionStart::function, 0};
  }
  uint16_t name_offset = 0;
  for (const std::string& name : options_.region_functions) {
    const FoundFunction found = regions_.find(path, name, options_.directory / options_.executable);
    check_countable(name, found, path);
    note_gaps(name, found, path);
    if (!found.perhaps_folded_with.empty()) {
      warnings_.insert(
          fmt::format("--region {} also counts calls of {} if rustc folded the two, as that one has no code of "
                      "its own; check the entries in `whittle report --by region`",
                      name, found.perhaps_folded_with));
    }
    for (const FileAddress address : found.entries) {
      // A glob leaves a function to any other `--region` that names it.
      if (has_wildcard(name) && (starts[address].roles & protocol::FunctionStart::region) != 0) continue;
      starts[address] = {address, protocol::FunctionStart::function | protocol::FunctionStart::region, name_offset};
    }
    name_offset += name.size() + 1;
  }
  if (options_.settings.heap) add_heap_functions(path, starts);
  if (options_.settings.string_work) add_string_routines(path, starts);
  if (options_.settings.follows_timer()) add_harness_hooks(path, options_.settings.harness, starts, warnings_);
  const auto stops_thread = [](const auto& start) {
    return (start.roles & protocol::FunctionStart::stops_thread) != 0;
  };
  if (!add_go_runtime(path, starts) && std::ranges::any_of(starts | std::views::values, stops_thread)) {
    throw uncountable("the goroutines of {} cannot be followed; {}", path, cure_for_go);
  }
  // Other code may follow such a function, and a jump from there is no loop. A start with no role marks the end.
  const auto needs_end = [&](const protocol::FunctionStart& start) {
    using enum protocol::FunctionStart::Role;
    return (start.roles & (heap | string | (options_.settings.calls ? region : 0))) != 0;
  };
  if (entries.empty() && std::ranges::any_of(starts | std::views::values, needs_end)) entries = function_entries(path);
  for (const FunctionEntry& entry : entries) {
    const auto start = starts.find(entry.address);
    if (start != starts.end() && needs_end(start->second)) starts.insert({entry.end, {entry.end, 0, 0}});
  }
  std::vector<protocol::FunctionStart> sorted;
  sorted.reserve(starts.size());
  for (const auto& [address, start] : starts) sorted.push_back(start);
  return sorted;
}

void FunctionStarts::file_is_out_of_sight(const std::string& path) {
  files_out_of_sight_.insert(fmt::format(
      "{} is gone or out of whittle's sight, so --region, --calls and --heap miss its functions; run it from an "
      "ordinary file",
      path));
}

std::set<std::string> FunctionStarts::warnings() const {
  std::set<std::string> all = warnings_;
  all.insert(files_out_of_sight_.begin(), files_out_of_sight_.end());
  for (const Search& search : searches_ | std::views::values) {
    if (search.is_in_doubt()) all.insert(search.hidden_copies.begin(), search.hidden_copies.end());
  }
  return all;
}

std::set<std::string> FunctionStarts::missed_allocators(const Profile& profile) const {
  std::set<std::string> warnings;
  if (options_.settings.heap) warnings = files_out_of_sight_;
  for (const Object& object : profile.objects) {
    const auto hidden = hidden_allocators_.find(object.path);
    if (hidden != hidden_allocators_.end()) warnings.insert(hidden->second);
  }
  return warnings;
}

bool FunctionStarts::may_have_missed_a_region() const {
  return (!files_out_of_sight_.empty() && !options_.region_functions.empty()) ||
         std::ranges::any_of(searches_ | std::views::values, &Search::is_in_doubt);
}

std::set<std::string> FunctionStarts::blind_spots(const std::string& name) const {
  std::set<std::string> reasons = files_out_of_sight_;
  if (const auto search = searches_.find(name); search != searches_.end()) {
    reasons.insert(search->second.hidden_copies.begin(), search->second.hidden_copies.end());
    reasons.insert(search->second.hidden_symbols.begin(), search->second.hidden_symbols.end());
  }
  return reasons;
}

}  // namespace whittle
