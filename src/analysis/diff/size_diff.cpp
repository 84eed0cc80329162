#include "analysis/diff/size_diff.h"

#include <algorithm>
#include <map>

#include "analysis/pairing/pairing.h"
#include "analysis/pairing/stable_name.h"
#include "base/function_name.h"

namespace whittle {
namespace {

/// GCC numbers a unit's function-local statics and switch tables ("table.82"), so adding one renames the others.
/// Rust's constants have only a hash and a number.
std::string_view without_serial_number(std::string_view name) {
  if (name.starts_with("anon.")) return "anon";
  const size_t dot = name.find('.');
  const bool numbered = dot != 0 && dot != name.npos && dot + 1 < name.size() &&
                        name.find_first_not_of("0123456789", dot + 1) == name.npos;
  return numbered ? name.substr(0, dot) : name;
}

/// Rust divides a crate into units such as "app.f48a317034867c90-cgu.0", anew for each build.
std::string stable_unit(const std::string& unit) {
  return unit.find("-cgu.") == unit.npos ? unit : unit.substr(0, unit.find('.'));
}

/// The name of the row that holds each folded function.
std::map<std::string_view, std::string_view> hosts_of_folded(const SizeReport& report) {
  std::map<std::string_view, std::string_view> hosts;
  for (const SizeRow& row : report.rows) {
    for (const std::string& name : row.folded)
      hosts.emplace(without_clone_suffix(name), without_clone_suffix(row.name));
  }
  return hosts;
}

}  // namespace

std::vector<SizeChange> diff_sizes(const SizeReport& before, const SizeReport& after) {
  const Sides<const std::vector<SizeRow>*> rows{&before.rows, &after.rows};
  const auto name = [&](Side side, Index row) {
    const std::string& whole = (*rows[side])[row].name;
    const bool is_symbol = before.by == SizeBy::symbol || before.by == SizeBy::template_name;
    return is_symbol ? std::string(without_serial_number(without_clone_suffix(whole))) : whole;
  };
  const auto unit = [&](Side side, Index row) { return stable_unit((*rows[side])[row].file); };
  const auto identity = [&](Side side, Index row) { return name(side, row) + '\n' + unit(side, row); };
  Sides<std::vector<std::vector<Index>>> groups;
  for (const Side side : both_sides) {
    groups[side] = group_entries(rows[side]->size(), [&](Index row) { return identity(side, row); });
  }

  Pairing pairing(groups[old_side].size(), groups[new_side].size());
  const auto item_identity = [&](Side side, Index item) { return identity(side, groups[side][item].front()); };
  pairing.pair_renumbered([&](Side side, Index item) { return without_lambda_numbers(item_identity(side, item)); },
                          item_identity);
  pairing.pair_unique(item_identity);
  pairing.pair_unique([&](Side side, Index item) {
    const std::string whole = name(side, groups[side][item].front());
    return before.by == SizeBy::file ? whole.substr(whole.rfind('/') + 1) : whole;
  });

  const auto old_hosts = hosts_of_folded(before);
  const auto new_hosts = hosts_of_folded(after);
  std::vector<SizeChange> changes;
  for (const auto& members : collect_pairs(pairing, std::move(groups)).members) {
    const Side side = members[new_side].empty() ? old_side : new_side;
    SizeChange change{name(side, members[side].front()), unit(side, members[side].front())};
    // Several rows on one side are clones of one function, and so no more instances than one of them.
    for (const Index row : members[old_side]) {
      change.size.before += before.rows[row].size;
      change.instances.before = std::max(change.instances.before, before.rows[row].instances);
    }
    for (const Index row : members[new_side]) {
      change.size.after += after.rows[row].size;
      change.instances.after = std::max(change.instances.after, after.rows[row].instances);
    }
    if (members[old_side].empty() || members[new_side].empty()) {
      const auto& hosts = side == old_side ? new_hosts : old_hosts;
      if (const auto host = hosts.find(change.name); host != hosts.end()) change.folded_into = host->second;
    }
    if (change.size.delta() != 0) changes.push_back(std::move(change));
  }
  std::ranges::stable_sort(changes, std::greater(), [](const SizeChange& row) { return std::abs(row.size.delta()); });
  return changes;
}

}  // namespace whittle
