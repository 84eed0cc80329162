#include "engine/translate/hot/return_checks.h"

#include <utility>

#include "engine/translate/liveness.h"

namespace whittle::engine {
namespace {

using x86::Flow;
using x86::Reg;

/// How far the stack pointer is from the return address, if that is known.
using Depth = std::optional<int64_t>;

class ReturnChecks {
 public:
  ReturnChecks(const Fragment& fragment, Body& body)
      : fragment_(fragment), body_(body), facts_(body.stretches.size()) {}

  void place() {
    find_depths();
    for (size_t index = 0; index < facts_.size(); ++index) look_through(index);
    for (size_t index = facts_.size(); index-- > 0;) find_whether_check_is_wanted(index);
    body_.is_harmless = body_.keeps_stack_pointer = true;
    for (size_t index = 0; index < facts_.size(); ++index) decide(index);
  }

 private:
  struct Facts {
    bool is_reached = false;
    Depth depth;  ///< At its start.
    Depth depth_at_end;
    bool disturbs = false;     ///< It may change the return address.
    Checkpoint place;          ///< For a cheap check, after all that may.
    bool wants_check = false;  ///< A return that follows would have to make a dear one otherwise.
    bool is_intact = true;     ///< On every way to its start, the return address is known to be as it was pushed.
  };

  /// Also tells whether other threads may run on the way: they do for as long as a loop lasts, and at a tick.
  template <typename Visitor>
  void for_each_successor(size_t index, Visitor visit) const {
    const Body::Stretch& stretch = body_.stretches[index];
    const Instruction& last = body_.code(stretch).back();
    const auto go_to = [&](Address target, bool may_tick) {
      if (const Body::Stretch* next = body_.stretch_at(target))
        visit(next - body_.stretches.data(), may_tick || target <= stretch.start);
    };
    if (last.flow == Flow::jump || last.flow == Flow::branch)
      go_to(fragment_.branch_target(last), fragment_.branch_target(last) < stretch.end);
    if (last.flow == Flow::indirect_jump) {
      for (const Way& way : stretch.ways) go_to(way.target, fragment_.options.ticks);
    } else if (last.flow != Flow::jump && last.flow != Flow::ret) {
      go_to(stretch.end, false);
    }
  }

  [[nodiscard]] Depth depth_after(const Body::Stretch& stretch, const Instruction& instruction, Depth depth) const {
    constexpr int64_t largest_frame = 1 << 20;
    const x86::Shape& shape = *instruction.shape;
    if (!depth) return depth;
    if (instruction.is_transfer()) {
      const auto moves = [](const Way& way) { return way.inlined != nullptr && !way.inlined->keeps_stack_pointer; };
      return std::ranges::any_of(stretch.ways, moves) ? Depth() : depth;
    }
    if ((shape.registers_written & bit(Reg::rsp)) == 0) return depth;
    if (shape.stack_step == 0 && shape.stack_immediate == 0) return {};
    *depth += shape.stack_step + (shape.stack_immediate * shape.immediate(fragment_.bytes(instruction)));
    return *depth <= 0 && *depth > -largest_frame ? depth : Depth();
  }

  void find_depths() {
    std::vector<size_t> pending;
    const auto arrive = [&](size_t index, Depth depth) {
      Facts& facts = facts_[index];
      if (facts.is_reached && (facts.depth == depth || !facts.depth)) return;
      facts.depth = std::exchange(facts.is_reached, true) ? Depth() : depth;
      pending.push_back(index);
    };
    arrive(body_.stretch_at(body_.entry) - body_.stretches.data(), 0);
    while (!pending.empty()) {
      const size_t index = pending.back();
      pending.pop_back();
      const Body::Stretch& stretch = body_.stretches[index];
      Depth depth = facts_[index].depth;
      for (const Instruction& instruction : body_.code(stretch)) depth = depth_after(stretch, instruction, depth);
      facts_[index].depth_at_end = depth;
      for_each_successor(index, [&](size_t next, bool /*may_wait*/) { arrive(next, depth); });
    }
  }

  /// Only a store into the function's own frame is sure to miss the return address.
  [[nodiscard]] bool may_disturb(const Body::Stretch& stretch, const Instruction& instruction, Depth depth) const {
    const x86::Shape& shape = *instruction.shape;
    if (!depth_after(stretch, instruction, depth)) return true;
    if (instruction.is_transfer())
      return std::ranges::any_of(stretch.ways,
                                 [](const Way& way) { return way.inlined != nullptr && !way.inlined->is_harmless; });
    if (!shape.writes_memory) return false;
    const x86::Access& access = shape.accesses[0];
    constexpr unsigned size_of_any_larger = 64;
    const bool is_plain = shape.accesses[1].size == 0 && access.base == Reg::none && access.size < size_of_any_larger &&
                          shape.lanes.count == 0 && shape.memory == x86::Mem{Reg::rsp} && !shape.touches_flags;
    return !is_plain || *depth + shape.displacement(fragment_.bytes(instruction)) + access.size > 0;
  }

  void look_through(size_t index) {
    const Body::Stretch& stretch = body_.stretches[index];
    Facts& facts = facts_[index];
    // A check that fails there would have the function called a second time.
    const bool starts_at_hook =
        hook_at(fragment_.request.program->code_at(stretch.start)->hooks, stretch.start) != nullptr;
    Depth depth = facts.depth;
    for (uint16_t position = 0; position < stretch.count; ++position) {
      const Instruction& instruction = body_.code(stretch)[position];
      if (depth && replaces_flags(*instruction.shape) && (position != 0 || !starts_at_hook) &&
          fragment_.options.uses(Optimisation::dead_flags)) {
        facts.place = {Checkpoint::Kind::return_address, position, static_cast<int32_t>(-*depth)};
      }
      if (may_disturb(stretch, instruction, depth)) {
        facts.disturbs = true;
        facts.place = {};
      }
      depth = depth_after(stretch, instruction, depth);
    }
  }

  [[nodiscard]] bool returns(size_t index) const { return body_.code(body_.stretches[index]).back().flow == Flow::ret; }

  void find_whether_check_is_wanted(size_t index) {
    Facts& facts = facts_[index];
    facts.wants_check = returns(index) && facts.depth_at_end == 0;
    for_each_successor(index, [&](size_t next, bool may_wait) {
      Facts& later = facts_[next];
      if (may_wait) later.is_intact = false;
      facts.wants_check |= !may_wait && later.wants_check && !later.disturbs && !later.place;
    });
  }

  /// Only ways that lead forward keep the return address intact, so the order of address will do.
  void decide(size_t index) {
    Body::Stretch& stretch = body_.stretches[index];
    const Facts& facts = facts_[index];
    bool is_intact = facts.is_intact && !facts.disturbs;
    body_.is_harmless &= is_intact;
    if (!is_intact && facts.wants_check && facts.place) {
      stretch.checkpoint = facts.place;
      is_intact = true;
    }
    for_each_successor(index, [&](size_t next, bool /*may_wait*/) { facts_[next].is_intact &= is_intact; });
    if (!returns(index) || (is_intact && facts.depth_at_end == 0)) return;
    stretch.checkpoint = {Checkpoint::Kind::return_address_keeping_flags, static_cast<uint16_t>(stretch.count - 1)};
    body_.is_harmless = false;
    body_.keeps_stack_pointer &= facts.depth_at_end == 0;
  }

  const Fragment& fragment_;
  Body& body_;
  std::vector<Facts> facts_;
};

}  // namespace

void place_return_checks(const Fragment& fragment, Body& body) { ReturnChecks(fragment, body).place(); }

}  // namespace whittle::engine
