#include "analysis/advice/code.h"

#include <algorithm>

#include "analysis/flow/frequencies.h"
#include "analysis/rollup/own_code.h"
#include "analysis/rollup/rollup.h"

namespace whittle {

Code::Code(const Profile& profile, size_t instruction_event)
    : profile_(profile), event_(instruction_event), total_(profile.totals()[instruction_event]) {
  if (std::ranges::any_of(profile.sites, [](const Site& site) { return site.length != 0; })) {
    instructions_ = find_instruction_set(profile.architecture);
    operation_of_site_.resize(profile.sites.size());
  }
  if (has_instructions() && has_control_flow(profile)) {
    flow_ = control_flow(profile);
    block_of_site_.resize(profile.sites.size());
    for (Index block = 0; block < flow_.blocks.size(); ++block) {
      for (const Index site : sites_of(flow_.blocks[block])) block_of_site_[site] = block;
    }
  }
  find_own_code();
  find_symbols();
}

void Code::find_own_code() {
  own_frames_ = own_frames(profile_);
  // Generated code, such as a script's, may have lines, but the rules are about what a compiler made.
  const auto is_users_object = [&](Index frame) {
    const Index index = profile_.functions[profile_.frames[frame].function].object;
    const bool is_generated = index != no_index && profile_.objects[index].kind == ObjectKind::generated;
    return !is_generated && !is_system_object(profile_, index);
  };
  for (Index frame = 0; frame < own_frames_.size(); ++frame) {
    if (!is_users_object(frame)) own_frames_[frame] = no_index;
    has_own_lines_ |= own_frames_[frame] != no_index && profile_.frames[frame].line != 0;
  }
  if (has_own_lines_) return;
  for (Index frame = 0; frame < own_frames_.size(); ++frame) {
    const Function& function = profile_.functions[profile_.frames[frame].function];
    if (is_users_object(frame) && function.file == no_index && !function.name.ends_with("@plt"))
      own_frames_[frame] = frame;
  }
}

void Code::find_symbols() {
  const std::vector<Index> whole = whole_symbols(profile_);
  symbol_of_function_.assign(profile_.functions.size(), no_index);
  symbol_of_site_.reserve(profile_.sites.size());
  for (Index site = 0; site < profile_.sites.size(); ++site) {
    const Index part = profile_.outermost(profile_.sites[site].frame).function;
    Index& index = symbol_of_function_[whole[part]];
    if (index == no_index) {
      index = symbols_.size();
      symbols_.push_back({.function = whole[part]});
    }
    symbol_of_site_.push_back(index);
    CodeSymbol& symbol = symbols_[index];
    if (symbol.entry == no_index && part == symbol.function) symbol.entry = site;
    symbol.sites.push_back(site);
    symbol.cost += runs(site);
  }
  for (CodeSymbol& symbol : symbols_) {
    if (symbol.entry == no_index) symbol.entry = symbol.sites.front();
    symbol.entries = has_flow() ? block_at(symbol.entry).entries : runs(symbol.entry);
  }
}

bool Code::is_own(const CodeSymbol& symbol) const {
  const Frame& outermost = profile_.outermost(profile_.sites[symbol.entry].frame);
  return own_frames_[&outermost - profile_.frames.data()] != no_index;
}

OwnLine Code::line_of(Index site) const {
  const Frame& frame = profile_.frames[own_frames_[profile_.sites[site].frame]];
  return {frame.function, frame.file, frame.line};
}

OwnLine Code::definition_of(const CodeSymbol& symbol) const {
  const Function& function = profile_.functions[symbol.function];
  if (function.line != 0) return {symbol.function, function.file, function.line};
  const Frame& first = profile_.outermost(profile_.sites[symbol.entry].frame);
  return {symbol.function, first.file, first.line};
}

const CodeSymbol* Code::symbol_of(Index function) const {
  const Index index = symbol_of_function_[function];
  return index == no_index ? nullptr : &symbols_[index];
}

std::string_view Code::name_of(const CodeSymbol& symbol) const { return source_name(profile_, symbol.function); }

const Operation& Code::operation(Index site) const {
  const Operation*& known = operation_of_site_[site];
  if (known == nullptr) {
    const Site& code = profile_.sites[site];
    known = &operations_.emplace_back(instructions_->operation(std::span(code.bytes).first(code.length), code.address));
  }
  return *known;
}

std::vector<Index> Code::own_sites(Operation::Role role) const {
  constexpr Count fewest_runs = 10;
  std::vector<Index> found;
  for (Index site = 0; site < profile_.sites.size(); ++site) {
    if (runs(site) >= fewest_runs && is_own(site) && operation(site).role == role) found.push_back(site);
  }
  return found;
}

Index Code::target_of(Index site) const {
  const std::optional<FileAddress> target = operation(site).target;
  return target ? site_at(profile_, profile_.sites[site].object, *target) : no_index;
}

Index Code::next(Index site) const {
  if (site + 1 >= profile_.sites.size() || symbol_of_site_[site] != symbol_of_site_[site + 1]) return no_index;
  const Site& code = profile_.sites[site];
  return code.address + code.length == profile_.sites[site + 1].address ? site + 1 : no_index;
}

Index Code::previous(Index site) const {
  if (!has_flow()) return site > 0 && next(site - 1) == site && runs(site - 1) == runs(site) ? site - 1 : no_index;
  const FlowBlock& block = block_at(site);
  if (site != block.first_site) return site - 1;
  if (block.in.size() != 1 || block.entries != 0) return no_index;
  const FlowBlock& before = flow_.blocks[block.in.front().block];
  return before.end_site == before.first_site ? no_index : before.end_site - 1;
}

Count Code::taken(Index site) const {
  const std::optional<BranchCounts> branch = branch_at(profile_, site);
  return branch ? branch->taken : 0;
}

}  // namespace whittle
