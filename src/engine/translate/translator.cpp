#include "engine/translate/translator.h"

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
  clear_result();
  fragment_.request = request;
  if (fragment_.options.cache_sim) fragment_.earlier_potentials.resize(request.first_block);
  if (!discovery_.run()) return nullptr;
  find_live_flags(fragment_);
  placement_.run(result_.counters);
  emit_fragment();
  describe_blocks();
  return &result_;
}

const Translation& Translator::add_prologue(const EntryPoint& block, Arrival arrival) {
  clear_result();
  transfers_.prologue(block.address, arrival, block.live_flags);
  writer_.emit.jump(x86::always, block.code);
  result_.start = block.code;
  return result_;
}

Translator::Detour Translator::add_detour(const UnforeseenEdge& edge, uint32_t counter) {
  const TranslatorOptions& options = fragment_.options;
  const CacheAddress start = writer_.emit.here();
  const bool may_add = edge.live_flags == 0 && options.uses(Optimisation::dead_flags);
  const Counter step{
      .way = may_add ? Counter::Way::add : Counter::Way::spill, .index = counter, .weight = edge.potential};
  emit_counter_step(writer_.emit, options, step, false);
  const CacheAddress end = writer_.emit.patchable_jump(x86::always);
  add_stub({end, Arrival::by_jump, Address{edge.target}});
  return {start, end};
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
  if (request.arrival != Arrival::by_jump) writer_.emit.align(16);
  transfers_.prologue(request.address, request.arrival, fragment_.blocks.front().live_in);
  result_.start = writer_.emit.here();
  if (const Hook* hook = hook_at(request.code.hooks, request.address)) {
    writer_.enter_block(fragment_.blocks.front());
    instruments_.at_function_start(*hook);
  }
  for (Block& block : fragment_.blocks) emitter_.run(block);
  transfers_.finish();
}

void Translator::describe_blocks() {
  const TranslationRequest& request = fragment_.request;
  result_.base = fragment_.base;
  result_.lowest = request.address;
  result_.highest = request.address;
  for (const Block& block : fragment_.blocks) {
    const Address address = fragment_.base + block.offset;
    const auto number = request.first_block + static_cast<uint32_t>(result_.blocks.size());
    const bool is_first = result_.blocks.empty();
    const unsigned flags = (block.open ? protocol::BlockRecord::open : 0) |
                           (block.counter ? protocol::BlockRecord::counts_block : 0) |
                           (block.fall_counter ? protocol::BlockRecord::counts_fall : 0);
    result_.blocks.push_back({block.offset, block.count, block.size, static_cast<uint8_t>(flags),
                              edge_number(fragment_, block.taken), edge_number(fragment_, block.fall)});
    for (const Instruction& instruction : fragment_.body(block)) result_.lengths.push_back(instruction.shape->length);
    result_.bytes.insert(result_.bytes.end(), request.code.at(address), request.code.at(address + block.size));
    result_.lowest = std::min(result_.lowest, address);
    result_.highest = std::max(result_.highest, address + block.size);

    if (fragment_.options.cache_sim) fragment_.earlier_potentials.push_back(block.potential);
    const bool may_be_joined = request.code.stable && !block.line_fetched && is_small(block.potential);
    if (!block.open && !may_be_joined) continue;
    // Whoever comes to a hook from elsewhere must not find a copy that lacks it.
    if (!is_first && hook_at(request.code.hooks, address) != nullptr) continue;
    result_.entries.push_back({.address = address,
                               .code = is_first ? result_.start : block.code,
                               .block = number,
                               .potential = static_cast<int16_t>(block.potential.instructions),
                               .open = block.open,
                               .live_flags = block.live_in});
  }
}

}  // namespace whittle::engine
