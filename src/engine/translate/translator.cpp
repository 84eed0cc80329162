#include "engine/translate/translator.h"

#include "engine/translate/instruments/code_check.h"
#include "engine/translate/liveness.h"

namespace whittle::engine {
namespace {

uint32_t edge_number(const Fragment& fragment, const Edge& edge) {
  if (!edge.is_in_graph()) return protocol::no_edge;
  if (edge.kind == Edge::Kind::local) return fragment.request.first_block + edge.block;
  return edge.joins_other_fragment() ? edge.entry->block : protocol::outside;
}

/// Potentials add up from fragment to fragment, and must stay within 16 bits.
bool is_small(Work potential) {
  constexpr int most = 8000;
  return std::abs(potential.instructions) < most && std::abs(potential.reads) < most &&
         std::abs(potential.writes) < most;
}

}  // namespace

const Translation* Translator::translate(const TranslationRequest& request) {
  start(request);
  return discovery_.run() ? &finish() : nullptr;
}

Fragment& Translator::start(const TranslationRequest& request) {
  clear_result();
  fragment_.request = request;
  fragment_.instructions.clear();
  fragment_.blocks.clear();
  if (fragment_.options.cache_sim) fragment_.earlier_potentials.resize(request.first_block);
  return fragment_;
}

const Translation& Translator::finish() {
  find_live_flags(fragment_);
  placement_.run(result_.counters);
  emit_fragment();
  describe_blocks();
  list_entry_points();
  return result_;
}

const Translation& Translator::add_prologue(const EntryPoint& block, Arrival arrival) {
  clear_result();
  transfers_.prologue(block.address, arrival, block.live_flags, false);
  writer_.emit.jump(x86::always, block.code);
  result_.start = block.code;
  return result_;
}

void Translator::step_exit_counter(uint32_t counter, Work weight, x86::FlagSet live_flags) {
  const bool may_add = live_flags == 0 && fragment_.options.uses(Optimisation::dead_flags);
  const Counter step{.way = may_add ? Counter::Way::add : Counter::Way::spill, .index = counter, .weight = weight};
  emit_counter_step(writer_.emit, fragment_.options, step, false);
}

Translator::Detour Translator::add_detour(const UnforeseenEdge& edge, uint32_t counter, bool rings) {
  using x86::Reg;
  x86::Assembler& emit = writer_.emit;
  const CacheAddress start = emit.here();
  step_exit_counter(counter, edge.potential, static_cast<x86::FlagSet>(edge.live_flags));
  CacheAddress at_round_number = CacheAddress::none;
  if (rings) {
    emit.mov(slot::spill, Reg::rcx);
    emit.movzx16(Reg::rcx, slot::counter(counter));
    at_round_number = emit.jrcxz();
    emit.mov(Reg::rcx, slot::spill);
  }
  const CacheAddress end = emit.patchable_jump(x86::always);
  add_stub({end, Arrival::by_jump, Address{edge.target}});
  if (rings) {
    emit.aim_short(at_round_number, emit.here());
    emit.mov(Reg::rcx, slot::spill);
    writer_.leave(emit, {.kind = CacheExit::Kind::busy_exit, .target = Address{edge.target}},
                  fragment_.options.glue.enter_runtime);
  }
  return {start, end};
}

CacheAddress Translator::add_bypass(const EntryPoint& block, uint32_t counter, CacheAddress target) {
  const CacheAddress start = writer_.emit.here();
  step_exit_counter(counter, fragment_.potential(block), block.live_flags);
  writer_.emit.jump(x86::always, target);
  return start;
}

void Translator::follow_options() {
  const TranslatorOptions& options = fragment_.options;
  const CacheAddress gs_base = options.has_near_counters ? options.glue.near_counters : CacheAddress::none;
  writer_.emit.assume_gs_base(gs_base);
  writer_.cold.assume_gs_base(gs_base);
  jump_plan_.measure_sequences();
}

void Translator::clear_result() {
  result_.unforeseen_edges.clear();
  result_.loose_branches.clear();
  result_.entries.clear();
  result_.marks.clear();
  result_.check_switches.clear();
  result_.counters.clear();
  result_.blocks.clear();
  result_.probes.clear();
  result_.lengths.clear();
  result_.bytes.clear();
}

void Translator::emit_fragment() {
  const TranslationRequest& request = fragment_.request;
  jump_plan_.make(!instruments_.any());
  instruments_.plan();
  if (!fragment_.is_hot()) {
    if (request.arrival != Arrival::by_jump) writer_.emit.align(16);
    transfers_.prologue(request.address, request.arrival, fragment_.blocks.front().live_in,
                        transfers_.starts_with_push(request.address));
    result_.start = writer_.emit.here();
    if (const Hook* hook = hook_at(request.code.hooks, request.address)) {
      writer_.enter_block(fragment_.blocks.front());
      instruments_.at_function_start(*hook);
    }
  }
  for (Block& block : fragment_.blocks) emitter_.run(block);
  transfers_.finish();
  emit_switched_checks(writer_);
}

void Translator::describe_blocks() {
  const TranslationRequest& request = fragment_.request;
  result_.base = fragment_.base;
  result_.lowest = request.address;
  result_.highest = request.address;
  for (const Block& block : fragment_.blocks) {
    const Address address = fragment_.base + block.offset;
    using Record = protocol::BlockRecord;
    const unsigned flags = (block.open ? Record::open : 0) | (block.counter ? Record::counts_block : 0) |
                           (block.taken_counter ? Record::counts_taken : 0) |
                           (block.fall_counter ? Record::counts_fall : 0) | (block.is_inlined ? Record::inlined : 0);
    result_.blocks.push_back({block.offset, block.count, block.size, flags, edge_number(fragment_, block.taken),
                              edge_number(fragment_, block.fall)});
    for (const Instruction& instruction : fragment_.body(block)) result_.lengths.push_back(instruction.shape->length);
    result_.bytes.insert(result_.bytes.end(), request.code.at(address), request.code.at(address + block.size));
    result_.lowest = std::min(result_.lowest, address);
    result_.highest = std::max(result_.highest, address + block.size);
    if (fragment_.options.cache_sim) fragment_.earlier_potentials.push_back(block.potential);
  }
}

void Translator::list_entry_points() {
  const TranslationRequest& request = fragment_.request;
  const auto list = [&](const Block& block) {
    const auto position = static_cast<uint32_t>(&block - fragment_.blocks.data());
    result_.entries.push_back({.address = fragment_.base + block.offset,
                               .code = position == 0 && !fragment_.is_hot() ? result_.start : block.code,
                               .block = request.first_block + position,
                               .potential = static_cast<int16_t>(block.potential.instructions),
                               .open = block.open,
                               .live_flags = block.live_in,
                               .is_patchable = block.is_patchable});
  };
  for (const Block& block : fragment_.blocks) {
    // In the second tier, only a leader of the program's own is sure to rely on no bet.
    if (fragment_.is_hot() && (block.role != Block::Role::code || !fragment_.body(block).front().leader)) continue;
    const bool may_be_joined =
        request.code.stable && !block.line_fetched && !block.is_inlined && is_small(block.potential);
    if (!block.open && !may_be_joined) continue;
    // Whoever comes to a hook from elsewhere must not find a copy that lacks it.
    const bool follows_hook = &block == fragment_.blocks.data() && !fragment_.is_hot();
    if (follows_hook || hook_at(request.code.hooks, fragment_.base + block.offset) == nullptr) list(block);
  }
  if (!fragment_.is_hot()) return;
  // The doors come last, so that they hide the blocks that they lead to.
  for (const Block& block : fragment_.blocks) {
    if (block.open && !block.finds_rcx_spilled) list(block);
  }
}

}  // namespace whittle::engine
