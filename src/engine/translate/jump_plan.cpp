#include "engine/translate/jump_plan.h"

namespace whittle::engine {
namespace {

using x86::Flow;

constexpr uint32_t short_reach = INT8_MAX;

std::optional<uint32_t> operator+(std::optional<uint32_t> left, std::optional<uint32_t> right) {
  return left && right ? std::optional(*left + *right) : std::nullopt;
}

}  // namespace

uint32_t JumpPlan::counter_bound(const Counter& counter) const {
  return sizes_.counter_step[static_cast<size_t>(counter.way)];
}

std::optional<uint32_t> JumpPlan::edge_bound(const Edge& edge) const {
  switch (edge.kind) {
    case Edge::Kind::none:
      return 0;
    case Edge::Kind::local:
    case Edge::Kind::known:
      return sizes_.jump;
    case Edge::Kind::lazy:
    case Edge::Kind::unforeseen:
      return sizes_.patchable_jump;
    case Edge::Kind::lookup:
    case Edge::Kind::dynamic:
      break;
  }
  return std::nullopt;
}

/// Of the block's transfer, and of going on afterwards.
std::optional<uint32_t> JumpPlan::ending_bound(const Block& block) const {
  const auto going_on = [&](const Edge& edge) { return fragment_.leads_to_next(block, edge) ? 0 : edge_bound(edge); };
  if (block.inlines_call || (block.flow == Flow::ret && block.has_target()))
    return going_on(block.taken) + sizes_.stack_step;
  switch (block.flow) {
    case Flow::next:
    case Flow::branch:
      return edge_bound(fragment_.is_inverted(block) ? block.fall : block.taken) + going_on(fragment_.onward(block));
    case Flow::jump:
      return going_on(block.taken);
    case Flow::call:
      return edge_bound(block.taken) + sizes_.around_call + going_on(block.after_call);
    case Flow::ret:
      return fragment_.last(block).shape->immediate_size == 0 ? std::optional(sizes_.ret) : std::nullopt;
    default:
      return std::nullopt;
  }
}

std::optional<uint32_t> JumpPlan::size_bound(const Block& block) const {
  if (fragment_.ticks(block) || block.role == Block::Role::bet || block.finds_rcx_spilled ||
      block.arrival != Arrival::by_jump || block.checkpoint.kind == Checkpoint::Kind::return_address_keeping_flags) {
    return std::nullopt;
  }
  uint32_t bound = counter_bound(block.counter) + counter_bound(fragment_.onward_counter(block)) +
                   (block.checkpoint ? sizes_.checkpoint : 0);
  for (const Instruction& instruction : fragment_.body(block)) {
    if (instruction.flow != Flow::next) break;
    const x86::Shape& shape = *instruction.shape;
    const bool keeps_length = instruction.is_plain() || (shape.rip_relative && !shape.saves_vector_state &&
                                                         is_near(fragment_.operand_address(instruction)));
    if (!keeps_length) return std::nullopt;
    bound += shape.length;
  }
  return ending_bound(block) + bound;
}

void JumpPlan::make(bool blocks_are_plain) {
  const TranslatorOptions& options = fragment_.options;
  const CodeView& code = fragment_.request.code;
  end_bounds_.clear();
  const bool sizes_are_known = blocks_are_plain && code.stable && is_near(code.end) &&
                               !options.watches_stack_switches && options.uses(Optimisation::return_prediction);
  if (!sizes_are_known || !options.uses(Optimisation::short_jumps)) return;
  uint32_t end = 0;
  for (const Block& block : fragment_.blocks) {
    end += size_bound(block).value_or(short_reach + 1);
    end_bounds_.push_back(end);
  }
}

bool JumpPlan::can_be_short(const Block& from, bool is_conditional, uint16_t to) const {
  if (end_bounds_.empty() || from.flow == Flow::counting_branch || fragment_.ticks(from) ||
      from.role == Block::Role::bet) {
    return false;
  }
  const size_t index = &from - fragment_.blocks.data();
  std::optional<uint32_t> distance = end_bounds_[to - 1] - end_bounds_[index];
  if (is_conditional) {
    // The rest of its own block comes after the jump too.
    const Edge& onward = fragment_.onward(from);
    distance = distance + counter_bound(fragment_.onward_counter(from));
    if (!fragment_.leads_to_next(from, onward)) distance = distance + edge_bound(onward);
  }
  return distance && *distance <= short_reach;
}

}  // namespace whittle::engine
