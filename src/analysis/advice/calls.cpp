#include "analysis/advice/calls.h"

#include "analysis/rollup/call_paths.h"
#include "analysis/rollup/inclusive.h"

namespace whittle {
namespace {

using Role = Operation::Role;

constexpr std::string_view stub_suffix = "@plt";

}  // namespace

Calls::Calls(const Code& code) : code_(code) {
  if (!code.has_instructions()) return;
  index_names();
  if (has_call_sites(code.profile())) read_recorded_calls();
  for (const Role role : {Role::call, Role::jump, Role::branch}) {
    for (const Index site : code.own_sites(role)) {
      if (const std::optional<Call> call = at(site)) of_own_code_.push_back(*call);
    }
  }
  std::ranges::sort(of_own_code_, {}, &Call::site);
}

/// The loader has private copies of some functions, so where two have one name, the busier is meant.
void Calls::index_names() {
  for (const CodeSymbol& symbol : code_.symbols()) {
    const auto add = [&](std::string_view name) {
      const CodeSymbol*& known = by_name_[name];
      if (known == nullptr || known->entries < symbol.entries) known = &symbol;
    };
    add(code_.profile().functions[symbol.function].name);
    for (const Alias& alias : code_.profile().aliases_of(symbol.function)) add(alias.name);
  }
}

void Calls::read_recorded_calls() {
  const std::optional<size_t> system_calls = code_.profile().find_event("Sys"_event);
  for (const SiteCalls& calls : calls_by_site(code_.profile(), Recursion::to_innermost_line)) {
    const CodeSymbol* const callee = code_.symbol_of(calls.callee);
    if (calls.site == no_index || callee == nullptr) continue;
    Recorded& recorded = recorded_[calls.site];
    recorded.cost += code_.instructions_in(calls.cost);
    if (system_calls) recorded.system_calls += calls.cost[*system_calls];
    if (is_stub(*callee)) {
      recorded.stub = callee;
    } else if (std::exchange(recorded.callee, callee) != callee) {
      ++recorded.callees;
    }
  }
}

bool Calls::is_stub(const CodeSymbol& symbol) const {
  return code_.profile().functions[symbol.function].name.ends_with(stub_suffix);
}

std::string_view Calls::plain_name(const CodeSymbol& symbol) const {
  const std::span<const Alias> aliases = code_.profile().aliases_of(symbol.function);
  const auto chosen_for = std::ranges::find(aliases, true, &Alias::is_indirect);
  return chosen_for == aliases.end() ? code_.name_of(symbol) : chosen_for->name;
}

std::optional<Call> Calls::at(Index site) const {
  const Operation& operation = code_.operation(site);
  if (operation.role != Role::call && operation.role != Role::jump && operation.role != Role::branch)
    return std::nullopt;
  Call call{.site = site, .calls = code_.runs(site)};
  if (const Index target = code_.target_of(site); target != no_index) {
    const CodeSymbol& symbol = code_.symbol_at(target);
    if (operation.role != Role::call && &symbol == &code_.symbol_at(site)) return std::nullopt;
    (is_stub(symbol) ? call.stub : call.callee) = &symbol;
  }
  if (const auto recorded = recorded_.find(site); recorded != recorded_.end()) {
    if (recorded->second.callees == 1) call.callee = recorded->second.callee;
    if (call.stub == nullptr) call.stub = recorded->second.stub;
  } else if (operation.role != Role::call && call.stub == nullptr && call.callee == nullptr) {
    return std::nullopt;
  }
  if (operation.role == Role::branch) call.calls = code_.has_flow() ? code_.taken(site) : 0;

  if (call.stub != nullptr) {
    call.name = code_.profile().functions[call.stub->function].name;
    call.name.remove_suffix(stub_suffix.size());
    const auto named = by_name_.find(call.name);
    if (call.callee == nullptr && named != by_name_.end()) call.callee = named->second;
  } else if (call.callee != nullptr) {
    call.name = plain_name(*call.callee);
  }
  return call.calls > 0 ? std::optional(call) : std::nullopt;
}

bool Calls::goes_to_library(const Call& call, std::span<const std::string_view> names) const {
  const auto is_wanted = [&](std::string_view name) { return std::ranges::count(names, name) != 0; };
  if (call.stub != nullptr && is_wanted(call.name)) return true;
  if (call.callee == nullptr || (code_.has_own_lines() && code_.is_own(*call.callee))) return false;
  return is_wanted(call.name) ||
         std::ranges::any_of(code_.profile().aliases_of(call.callee->function), is_wanted, &Alias::name);
}

std::vector<Call> Calls::to_library(std::span<const std::string_view> names) const {
  std::vector<Call> found;
  std::ranges::copy_if(of_own_code_, std::back_inserter(found),
                       [&](const Call& call) { return goes_to_library(call, names); });
  return found;
}

double Calls::mean_cost(const CodeSymbol& symbol, int depth) const {
  constexpr int deepest = 64;
  // A recursion finds the 0 that is put here.
  const auto [known, is_new] = mean_costs_.try_emplace(&symbol, 0);
  if (!is_new) return known->second;
  auto cost = static_cast<double>(symbol.cost);
  // Hand-written code, such as the C library's, may be entered in its midst.
  Count entries = code_.has_flow() ? 0 : symbol.entries;
  for (const Index site : symbol.sites) {
    if (code_.has_flow() && code_.block_at(site).first_site == site) entries += code_.block_at(site).entries;
    const std::optional<Call> call = depth < deepest ? at(site) : std::nullopt;
    if (call) cost += static_cast<double>(call->calls) * estimate(*call, depth + 1);
  }
  return mean_costs_[&symbol] = cost / static_cast<double>(std::max<Count>(entries, 1));
}

double Calls::estimate(const Call& call, int depth) const {
  return (call.stub == nullptr ? 0 : mean_of(call.stub->cost, call.stub->entries)) +
         (call.callee == nullptr ? 0 : mean_cost(*call.callee, depth));
}

double Calls::inside(const Call& call) const {
  const auto recorded = recorded_.find(call.site);
  return recorded == recorded_.end() ? estimate(call, 0) : mean_of(recorded->second.cost, call.calls);
}

std::optional<Count> Calls::system_calls_of(const Call& call) const {
  const auto recorded = recorded_.find(call.site);
  return recorded == recorded_.end() ? std::nullopt : std::optional(recorded->second.system_calls);
}

Count Calls::glue(Index site) const {
  constexpr int furthest = 12;
  const CallingConvention& convention = code_.convention();
  const Operation& call = code_.operation(site);
  RegisterSet wanted = call.reads & ~convention.stack_pointer;
  for (const RegisterSet argument : convention.arguments) wanted |= argument;

  Count glue = 1;
  Index before = code_.previous(site);
  for (int step = 0; step < furthest && before != no_index; ++step, before = code_.previous(before)) {
    const Operation& operation = code_.operation(before);
    if (operation.role == Role::call || operation.role == Role::branch) break;
    const bool reloads = operation.loads && operation.reads == convention.stack_pointer;
    const bool only_moves = operation.role == Role::copy || operation.role == Role::set || reloads;
    if (only_moves && (operation.writes & wanted) != 0) ++glue;
    wanted &= ~operation.writes;
  }
  Index after = call.role == Role::call ? code_.next(site) : no_index;
  for (int step = 0; step < 3 && after != no_index; ++step, after = code_.next(after)) {
    const Operation& operation = code_.operation(after);
    if (operation.role == Role::copy && operation.reads == convention.result) return glue + 1;
    if (operation.target || (operation.writes & convention.result) != 0) break;
  }
  return glue;
}

Count Calls::whole_cost(const Call& call) const {
  return times(call.calls, static_cast<double>(glue(call.site)) + inside(call));
}

}  // namespace whittle
