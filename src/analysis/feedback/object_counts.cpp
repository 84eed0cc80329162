#include "analysis/feedback/object_counts.h"

#include <algorithm>

#include "analysis/flow/control_flow.h"
#include "analysis/rollup/call_paths.h"
#include "base/error.h"
#include "symbols/naming/code_inventory.h"

namespace whittle {
namespace {

FileAddress address_of(const InstructionCounts& instruction) { return instruction.site.address; }

void merge_equal_addresses(std::vector<InstructionCounts>& instructions) {
  std::ranges::stable_sort(instructions, {}, address_of);
  std::vector<InstructionCounts> merged;
  for (const InstructionCounts& instruction : instructions) {
    if (merged.empty() || address_of(merged.back()) != address_of(instruction)) merged.push_back({instruction.site});
    merged.back().runs += instruction.runs;
    merged.back().taken += instruction.taken;
  }
  instructions = std::move(merged);
}

void add_calls(ObjectCounts& counts, const Profile& profile, Index object) {
  const auto is_here = [&](Index site) { return site != no_index && profile.sites[site].object == object; };
  std::map<std::pair<Index, FileAddress>, Count> from_outside;
  CallOrigins origins(profile);
  for (Index node = 0; node < profile.call_nodes.size(); ++node) {
    const Index callee = profile.call_nodes[node].site;
    if (callee == no_index) continue;
    const FileAddress reached = profile.sites[callee].address;
    for (const CallOrigins::Origin& origin : origins.of(node)) {
      if (origin.calls <= 0) continue;
      if (is_here(origin.site)) {
        const FileAddress from = profile.sites[origin.site].address;
        (is_here(callee) ? counts.calls[from][reached] : counts.calls_elsewhere[from]) += origin.calls;
      } else if (is_here(callee)) {
        from_outside[{origin.site, reached}] += origin.calls;
      }
    }
  }
  // What a record has beyond the runs of its instruction are jumps back to the function.
  const size_t column = profile.column_of("Ir"_event);
  for (const auto& [ends, calls] : from_outside) {
    const auto [site, reached] = ends;
    counts.calls_from_outside[reached] += site == no_index ? calls : std::min(calls, profile.site_costs[site][column]);
  }
}

}  // namespace

void ObjectCounts::add(const Profile& profile, Index index) {
  require_branch_counts(profile);
  object = profile.objects[index];
  const size_t column = profile.column_of("Ir"_event);
  std::vector<Count> taken(profile.sites.size());
  for (const Branch& branch : *profile.branches) taken[branch.site] = branch.taken;
  for (Index site = 0; site < profile.sites.size(); ++site) {
    const Count runs = profile.site_costs[site][column];
    if (profile.sites[site].object == index && profile.sites[site].length != 0 && runs > 0)
      instructions.push_back({profile.sites[site], runs, taken[site]});
  }
  merge_equal_addresses(instructions);
  add_calls(*this, profile, index);
  lacks_calls |= !has_call_sites(profile);
}

Index ObjectCounts::row_at(FileAddress address) const {
  const auto found = std::ranges::lower_bound(instructions, address, {}, address_of);
  return found != instructions.end() && address_of(*found) == address ? found - instructions.begin() : no_index;
}

const std::map<FileAddress, Count>& ObjectCounts::calls_at(FileAddress address) const {
  static const std::map<FileAddress, Count> none;
  const auto found = calls.find(address);
  return found == calls.end() ? none : found->second;
}

Count ObjectCounts::calls_elsewhere_at(FileAddress address) const {
  const auto found = calls_elsewhere.find(address);
  return found == calls_elsewhere.end() ? 0 : found->second;
}

void require_branch_counts(const Profile& profile) {
  if (has_control_flow(profile) && profile.find_event("Ir"_event) && !profile.objects.empty()) return;
  throw bad_input("the profile does not say which way branches went; run again with this version's native engine");
}

std::optional<Index> find_object(const Profile& profile, const std::string& name) {
  std::error_code error;
  const Path path = std::filesystem::weakly_canonical(name, error);
  std::vector<Index> fitting;
  for (Index index = 0; index < profile.objects.size(); ++index) {
    const Object& object = profile.objects[index];
    const std::string_view file = object_name(object);
    if (object.path == name || object.path == path) return index;
    if (file == name || (name.find(".so") != std::string::npos && file.starts_with(name + '.')))
      fitting.push_back(index);
  }
  if (fitting.size() > 1) {
    throw bad_input("both {} and {} ran; give --object the whole path", profile.objects[fitting[0]].path,
                    profile.objects[fitting[1]].path);
  }
  return fitting.empty() ? std::nullopt : std::optional(fitting[0]);
}

std::vector<Index> own_objects(const Profile& profile) {
  std::vector<Count> instructions(profile.objects.size());
  const size_t column = profile.column_of("Ir"_event);
  for (Index site = 0; site < profile.sites.size(); ++site) {
    const Index object = profile.sites[site].object;
    if (object != no_index) instructions[object] += profile.site_costs[site][column];
  }
  std::vector<Index> own;
  for (Index index = 0; index < profile.objects.size(); ++index) {
    const std::string& path = profile.objects[index].path;
    if (instructions[index] > 0 && path.starts_with('/') && !is_packaged(path)) own.push_back(index);
  }
  std::ranges::stable_sort(own, std::greater(), [&](Index index) { return instructions[index]; });
  return own;
}

ElfFile open_counted_file(const ObjectCounts& counts) {
  std::optional<ElfFile> file = open_build_that_ran(counts.object);
  // A program without a build ID can be rebuilt to the same size.
  const auto is_unchanged = [&](const InstructionCounts& instruction) {
    const Site& site = instruction.site;
    return file->bytes_at(site.address).starts_with({reinterpret_cast<const char*>(site.bytes.data()), site.length});
  };
  if (!file || !std::ranges::all_of(counts.instructions, is_unchanged)) {
    throw bad_input("{} is gone or has been rebuilt, and the export needs the very file that ran; run again",
                    counts.object.path);
  }
  return std::move(*file);
}

}  // namespace whittle
