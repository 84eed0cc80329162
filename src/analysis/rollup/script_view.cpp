#include "analysis/rollup/script_view.h"

#include <absl/container/flat_hash_map.h>

#include "base/error.h"
#include "base/glob.h"
#include "profile/scripts.h"

namespace whittle {
namespace {

std::vector<bool> chosen_functions(const Profile& profile, bool only_own) {
  std::vector<bool> is_chosen(profile.functions.size());
  for (Index index = 0; index < is_chosen.size(); ++index) {
    const Function& function = profile.functions[index];
    const std::string_view path = function.file == no_index ? std::string_view() : profile.files[function.file].path;
    is_chosen[index] = is_script_function(profile, index) && !(only_own && is_library_script(function.name, path));
  }
  return is_chosen;
}

/// Keeps the nodes of the chosen functions, and merges the paths that then are the same. The root has all the
/// rest.
void shorten_paths(Profile& profile, const std::vector<bool>& is_chosen, Index outside) {
  std::vector<CallNode> nodes{{.function = outside}};
  CostTable costs(profile.events.size(), 1);
  absl::flat_hash_map<std::pair<Index, Index>, Index> children;
  std::vector<Index> nearest;
  nearest.reserve(profile.call_nodes.size());
  for (const CallNode& old : profile.call_nodes) {
    Index node = old.parent == no_index ? 0 : nearest[old.parent];
    if (is_chosen[old.function]) {
      const auto [child, is_new] = children.try_emplace({node, old.function}, nodes.size());
      if (is_new) {
        nodes.push_back({.parent = node, .function = old.function});
        costs.add_row();
      }
      node = child->second;
      nodes[node].calls += old.calls;
    }
    add_costs(costs[node], profile.call_node_costs[nearest.size()]);
    nearest.push_back(node);
  }
  // The paths of a process that was killed may lack its last instructions.
  Costs rest = profile.totals();
  for (size_t node = 1; node < costs.size(); ++node)
    std::ranges::transform(rest, costs[node], rest.begin(), std::minus());
  std::ranges::copy(rest, costs[0].begin());
  profile.call_nodes = std::move(nodes);
  profile.call_node_costs = std::move(costs);
}

void make_sites_from_paths(Profile& profile) {
  profile.frames.clear();
  profile.sites.clear();
  profile.site_costs = CostTable(profile.events.size());
  std::vector<Index> site_of(profile.functions.size(), no_index);
  for (Index index = 0; index < profile.call_nodes.size(); ++index) {
    CallNode& node = profile.call_nodes[index];
    Index& site = site_of[node.function];
    if (site == no_index) {
      const Function& function = profile.functions[node.function];
      site = profile.sites.size();
      profile.frames.push_back({node.function, function.file, function.line});
      profile.sites.push_back({.object = function.object, .frame = site});
      profile.site_costs.add_row();
    }
    node.site = site;
    if (node.parent != no_index) node.call_site = profile.call_nodes[node.parent].site;
    add_costs(profile.site_costs[site], profile.call_node_costs[index]);
  }
}

void warn_of_hidden_constructors(Profile& profile) {
  if (!hides_constructors(profile)) return;
  const std::vector<bool> is_own = chosen_functions(profile, true);
  for (Index function = 0; function < is_own.size(); ++function) {
    const std::string& name = profile.functions[function].name;
    // The constructors that `dataclasses` writes for libraries have no path that would show them to be a library's.
    if (!is_own[function] || !name.ends_with(".__init__") || name.starts_with("py::__create_fn__")) continue;
    profile.warnings.push_back(
        fmt::format("Python 3.13 hides most calls of an __init__, such as {}, so their cost is the caller's", name));
    return;
  }
}

void forget_what_names_sites(Profile& profile) {
  profile.other_calls.clear();
  profile.other_call_costs = profile.inner_run_costs = {};
  profile.branches.reset();
  profile.cases.clear();
  for (VaryingInput& input : profile.varying_inputs) input.site = no_index;
  if (profile.heap) profile.heap->uses.clear();
}

}  // namespace

bool is_library_script(std::string_view name, std::string_view path) {
  constexpr auto paths = std::to_array<std::string_view>(
      {"<frozen *", "*/lib/python?.*/*", "*/lib64/python?.*/*", "*/dist-packages/*", "node:*", "*/node_modules/*"});
  constexpr auto packages =
      std::to_array<std::string_view>({"java::java.", "java::javax.", "java::jdk.", "java::sun."});
  return std::ranges::any_of(paths, [&](std::string_view pattern) { return matches_glob(pattern, path); }) ||
         std::ranges::any_of(packages, [&](std::string_view package) { return name.starts_with(package); });
}

bool has_script_calls(const Profile& profile) {
  if (profile.call_nodes.empty()) return false;
  const std::vector<bool> is_script = chosen_functions(profile, false);
  return std::ranges::any_of(profile.call_nodes, [&](const CallNode& node) { return is_script[node.function]; });
}

void charge_to_scripts(Profile& profile, bool only_own) {
  if (!has_script_calls(profile)) {
    throw bad_input(
        "--by script found no call of a script's function; run again with --script-functions, and heed its warnings");
  }
  warn_of_hidden_constructors(profile);
  const std::vector<bool> is_chosen = chosen_functions(profile, only_own);
  profile.functions.push_back({std::string(outside_scripts_name)});
  shorten_paths(profile, is_chosen, profile.functions.size() - 1);
  make_sites_from_paths(profile);
  forget_what_names_sites(profile);
}

}  // namespace whittle
