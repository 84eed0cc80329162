#include "measure/function_starts.h"

#include <map>

#include "base/error.h"
#include "symbols/naming/find_function.h"

namespace whittle {
namespace {

bool is_go(const std::string& path) { return !find_function(path, "runtime.newstack").entries.empty(); }

void check_countable(const std::string& name, const FoundFunction& found, const std::string& path) {
  if ((!found.entries.empty() || !found.inlined_into.empty()) && is_go(path)) {
    throw uncountable("--region {} is Go, whose stacks move and change threads; count the whole program", name);
  }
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

}  // namespace

std::vector<protocol::FunctionStart> FunctionStarts::functions_of(const std::string& path) {
  std::map<FileAddress, protocol::FunctionStart> starts;
  const auto entries = options_.settings.calls ? function_entries(path) : std::vector<FunctionEntry>();
  for (const FunctionEntry& entry : entries) {
    starts[entry.address] = {
        entry.address, entry.is_plt_stub ? protocol::FunctionStart::plt_stub : protocol::FunctionStart::function, 0};
  }
  uint16_t name_offset = 0;
  for (const std::string& name : options_.region_functions) {
    const FoundFunction found = find_function(path, name);
    check_countable(name, found, path);
    if (!found.entries.empty() && !found.has_debug_information) {
      warnings_.insert(
          fmt::format("--region {} misses any copies that were inlined, and {} has no debug information to find them "
                      "by; build it with -g",
                      name, Path(path).filename().string()));
    }
    if (!found.perhaps_folded_with.empty()) {
      warnings_.insert(
          fmt::format("--region {} also counts calls of {} if rustc folded the two, as that one has no code of "
                      "its own; check the entries in `whittle report --by region`",
                      name, found.perhaps_folded_with));
    }
    for (const FileAddress address : found.entries)
      starts[address] = {address, protocol::FunctionStart::function | protocol::FunctionStart::region, name_offset};
    name_offset += name.size() + 1;
  }
  // Nameless code may follow a region's function, and a jump from there is no loop. A start with no role marks the end.
  for (const FunctionEntry& entry : entries) {
    if ((starts[entry.address].roles & protocol::FunctionStart::region) != 0)
      starts.insert({entry.end, {entry.end, 0, 0}});
  }
  std::vector<protocol::FunctionStart> sorted;
  sorted.reserve(starts.size());
  for (const auto& [address, start] : starts) sorted.push_back(start);
  return sorted;
}

void FunctionStarts::file_is_out_of_sight(const std::string& path) {
  missed_a_file_ = true;
  warnings_.insert(
      fmt::format("{} is gone or out of whittle's sight, so --region and --calls miss its functions; run it from an "
                  "ordinary file",
                  path));
}

}  // namespace whittle
