#include "analysis/advice/values.h"

#include <algorithm>

namespace whittle {
namespace {

using Role = Operation::Role;

constexpr int longest_walk = 48;

/// The registers of `candidates` that some instruction after `block` reads before it writes them.
RegisterSet read_after(const Code& code, const FlowBlock& block, RegisterSet candidates) {
  RegisterSet read = 0;
  std::vector<std::pair<Index, RegisterSet>> pending;
  for (const FlowEdge& edge : block.out) pending.emplace_back(edge.block, candidates);
  for (size_t index = 0; index < pending.size() && index < longest_walk; ++index) {
    auto [next, unwritten] = pending[index];
    const FlowBlock& later = code.flow().blocks[next];
    for (Index site = later.first_site; site < later.end_site && (unwritten & ~read) != 0; ++site) {
      const Operation& operation = code.operation(site);
      read |= operation.reads & unwritten;
      unwritten &= ~operation.writes;
    }
    if ((unwritten & ~read) == 0) continue;
    for (const FlowEdge& edge : later.out | std::views::take(2)) pending.emplace_back(edge.block, unwritten);
  }
  return read;
}

}  // namespace

Test test_at(const Code& code, Index branch) {
  const CallingConvention& convention = code.convention();
  const FlowBlock& block = code.block_at(branch);
  Test test{.sites = {branch}, .inputs = code.operation(branch).reads};
  // What the rest of the block, from here on, reads and writes for its own ends.
  RegisterSet read_by_others = 0;
  RegisterSet overwritten = 0;
  const Index first = branch - std::min<Index>(branch - block.first_site, longest_walk);
  for (Index site = branch; site-- > first;) {
    const Operation& operation = code.operation(site);
    const bool is_call = operation.role == Role::call;
    const RegisterSet results = is_call ? convention.result : operation.writes;
    const bool is_only_for_test = (results & test.inputs) != 0 && !operation.stores &&
                                  (results & read_by_others) == 0 && (!is_call || test.call == no_index) &&
                                  read_after(code, block, results & ~overwritten) == 0;
    if (is_call && !is_only_for_test) break;
    overwritten |= operation.writes;
    read_by_others &= ~operation.writes;
    if (!is_only_for_test) {
      if ((operation.writes & test.inputs & convention.flags) != 0) break;
      read_by_others |= operation.reads;
      continue;
    }
    test.sites.push_back(site);
    if ((test.inputs & convention.flags) != 0 && test.compare == no_index) test.compare = site;
    test.inputs = (test.inputs & ~operation.writes) | operation.reads;
    if (!is_call) continue;
    test.call = site;
    test.inputs |= convention.arguments[0] | convention.arguments[1] | convention.arguments[2];
  }
  return test;
}

std::optional<int64_t> constant_argument(const Code& code, Index call, size_t argument) {
  RegisterSet wanted = code.convention().arguments.at(argument);
  Index site = code.previous(call);
  for (int step = 0; step < longest_walk && site != no_index; ++step, site = code.previous(site)) {
    const Operation& operation = code.operation(site);
    if ((operation.writes & wanted) == 0) continue;
    if (operation.role != Role::copy) return operation.role == Role::set ? operation.constant : std::nullopt;
    wanted = operation.reads;
  }
  return std::nullopt;
}

Loops::Loops(const Code& code)
    : code_(code), own_blocks_(code.flow().loops.size()), inner_loops_(code.flow().loops.size()) {
  const ControlFlow& flow = code.flow();
  for (Index block = 0; block < flow.blocks.size(); ++block) {
    if (flow.blocks[block].loop != no_index) own_blocks_[flow.blocks[block].loop].push_back(block);
  }
  for (Index loop = 0; loop < flow.loops.size(); ++loop) {
    if (flow.loops[loop].parent != no_index) inner_loops_[flow.loops[loop].parent].push_back(loop);
  }
}

std::optional<LoopBody> Loops::read_body(Index loop) const {
  constexpr size_t most_instructions = 1000;
  constexpr Count most_in_tight_trip = 20;
  LoopBody body{.loop = loop};
  size_t instructions = 0;
  for (std::vector<Index> pending{loop}; !pending.empty();) {
    const Index each = pending.back();
    pending.pop_back();
    pending.insert(pending.end(), inner_loops_[each].begin(), inner_loops_[each].end());
    for (const Index block : own_blocks_[each]) {
      for (const Index site : sites_of(code_.flow().blocks[block])) {
        if (++instructions > most_instructions) return std::nullopt;
        const Operation& operation = code_.operation(site);
        body.cost += code_.runs(site);
        body.written |= operation.writes;
        if (operation.stores) body.stored.push_back(operation.memory);
        if (operation.role == Role::call) body.calls.push_back(site);
      }
    }
  }
  body.is_tight = body.cost / most_in_tight_trip <= code_.flow().loops[loop].trips;
  // Whatever a trip pushes, it pops.
  body.written &= ~code_.convention().stack_pointer;
  return body;
}

const LoopBody* Loops::around(Index site) const {
  const Index loop = code_.has_flow() ? code_.block_at(site).loop : no_index;
  if (loop == no_index) return nullptr;
  const auto [body, is_new] = bodies_.try_emplace(loop);
  if (is_new) body->second = read_body(loop);
  return body->second ? &*body->second : nullptr;
}

bool Loops::contains(const LoopBody& body, Index site) const {
  Index loop = code_.block_at(site).loop;
  while (loop < body.loop) loop = code_.flow().loops[loop].parent;
  return loop == body.loop;
}

Count Loops::held_back_by(Index call, Count cost, Count glue) const {
  const LoopBody* const body = around(call);
  if (body == nullptr || !body->is_tight || body->calls.empty()) return 0;
  const bool is_on_most_trips = code_.runs(call) * 2 >= code_.flow().loops[body->loop].trips;
  return is_on_most_trips ? std::min(std::max<Count>(body->cost - glue, 0) / std::ssize(body->calls), cost) : 0;
}

std::optional<Loops::Origin> Loops::fixed_origin(const LoopBody& body, Index site, RegisterSet registers) const {
  Origin origin{registers};
  for (int step = 0; (origin.registers & body.written) != 0; ++step) {
    site = code_.previous(site);
    if (site == no_index || step == longest_walk || !contains(body, site)) return std::nullopt;
    const Operation& operation = code_.operation(site);
    if ((operation.writes & origin.registers & body.written) == 0) continue;
    const bool loads_variable = operation.loads && std::ranges::count(body.stored, operation.memory) != 0;
    if (operation.role == Role::call || operation.role == Role::restore || loads_variable) return std::nullopt;
    origin.reads_memory |= operation.loads && operation.memory.registers != code_.convention().stack_pointer;
    if (operation.role == Role::set && operation.reads != 0) origin.offset = operation.memory.offset;
    origin.registers = (origin.registers & ~operation.writes) | operation.reads;
  }
  return origin;
}

}  // namespace whittle
