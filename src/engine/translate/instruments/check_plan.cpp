#include "engine/translate/instruments/check_plan.h"

#include "engine/translate/liveness.h"

namespace whittle::engine {
namespace {

using x86::Reg;
using Data = CheckPlan::Step::Data;

bool has_only_its_operand(const x86::Shape& shape) {
  return shape.accesses[1].size == 0 && shape.accesses[0].base == Reg::none;
}

}  // namespace

void CheckPlan::find_fetched_lines() {
  if (!fragment_.options.cache_sim || !fragment_.options.uses(Optimisation::sure_hits)) return;
  for (Block& block : fragment_.blocks) block.line_fetched = !block.open;
  for (const Block& from : fragment_.blocks) {
    for (const Edge* edge : {&from.taken, &from.fall}) {
      const bool changes_line = line(edge->target) != line(fragment_.end(fragment_.last(from)) - 1);
      if (edge->kind == Edge::Kind::local && changes_line) fragment_.blocks[edge->block].line_fetched = false;
    }
  }
}

std::span<const CheckPlan::Step> CheckPlan::steps(const Block& block) {
  const TranslatorOptions& options = fragment_.options;
  const std::span<const Instruction> body = fragment_.body(block);
  const bool stable = fragment_.request.code.stable;
  steps_.resize(body.size());
  x86::FlagSet live = block.live_out;
  for (size_t index = body.size(); index-- > 0;) {
    const Instruction& instruction = body[index];
    const Address start = fragment_.address(instruction);
    const bool seen =
        index == 0 ? block.line_fetched : options.uses(Optimisation::sure_hits) && line(start - 1) == line(start);
    live = live_before(fragment_, *instruction.shape, live);
    steps_[index] = {.fetch = !seen || line(fragment_.end(instruction) - 1) != line(start),
                     .starts_in_seen_line = seen,
                     .data = has_simple_accesses(*instruction.shape) ? Data::own_test : Data::none,
                     .flags_live = live != 0 || !stable || !options.uses(Optimisation::dead_flags)};
  }
  // With one set, the order of two neighbouring lines would matter.
  if (!options.uses(Optimisation::sure_hits) || options.data_cells.sets == 1) return steps_;
  find_repeats(body);
  if (stable) find_runs(body);
  return steps_;
}

void CheckPlan::find_runs(std::span<const Instruction> body) {
  size_t end_of_last_run = 0;
  for (size_t index = 0; index < body.size(); index = std::max(index + 1, end_of_last_run)) {
    const bool starts_run = steps_[index].data == Data::own_test && stack_operand(body[index]);
    if (starts_run) end_of_last_run = gather_run(body, index, end_of_last_run);
  }
}

void CheckPlan::find_repeats(std::span<const Instruction> body) {
  const Instruction* last = nullptr;
  for (size_t index = 0; index < body.size(); ++index) {
    const x86::Shape& shape = *body[index].shape;
    const unsigned size = shape.accesses[0].size;
    if (size != 0) {
      const bool is_plain_access = steps_[index].data != Data::none && has_only_its_operand(shape) &&
                                   size <= fragment_.options.data_cells.line_bytes;
      if (is_plain_access && last != nullptr && last->shape->memory == shape.memory &&
          last->shape->accesses[0].size == size &&
          fragment_.operand_address(*last) == fragment_.operand_address(body[index])) {
        steps_[index].data = Data::repeated;
      }
      last = is_plain_access ? &body[index] : nullptr;
    }
    if (last == nullptr) continue;
    const x86::Mem& operand = last->shape->memory;
    if ((shape.registers_written & (bit(operand.base) | bit(operand.index))) != 0) last = nullptr;
  }
}

/// How far from the stack pointer the instruction's one access is.
std::optional<int64_t> CheckPlan::stack_operand(const Instruction& instruction) const {
  const x86::Shape& shape = *instruction.shape;
  if (shape.accesses[1].size != 0 || shape.accesses[0].size > fragment_.options.data_cells.line_bytes)
    return std::nullopt;
  if (shape.accesses[0].base == Reg::rsp) return shape.accesses[0].displacement;
  if (has_only_its_operand(shape) && shape.memory == x86::Mem{Reg::rsp})
    return shape.displacement(fragment_.bytes(instruction));
  return std::nullopt;
}

std::optional<int64_t> CheckPlan::stack_change(const Instruction& instruction) const {
  const x86::Shape& shape = *instruction.shape;
  if (shape.stack_step != 0) return shape.stack_step;
  if (shape.stack_immediate != 0) return shape.stack_immediate * shape.immediate(fragment_.bytes(instruction));
  return (shape.registers_written & bit(Reg::rsp)) == 0 ? std::optional<int64_t>(0) : std::nullopt;
}

/// True if the test of a later access may be made before this instruction.
bool CheckPlan::test_can_pass(const Instruction& instruction) const {
  return instruction.shape->accesses[0].size == 0 && !instruction.shape->may_fault && stack_change(instruction);
}

/// A test is cheaper where the flags are dead. Returns the nearest such place at or before `first`, or else `first`.
size_t CheckPlan::place_for_test(std::span<const Instruction> body, size_t first, size_t earliest) const {
  size_t place = first;
  while (steps_[place].flags_live && !steps_[place].fetch && place > earliest && test_can_pass(body[place - 1]))
    --place;
  return steps_[place].flags_live ? first : place;
}

/// Makes a run of the access at `first` and those after it, tested no sooner than `earliest`. Returns its end.
///
/// It follows the stack pointer from the test on, and takes in accesses for as long as all of them lie within a line's
/// bytes of each other. A fetch ends the run, because the last level must see misses in the program's order.
size_t CheckPlan::gather_run(std::span<const Instruction> body, size_t first, size_t earliest) {
  constexpr int64_t most_distance = 1 << 30;
  const size_t start = place_for_test(body, first, earliest);
  int64_t moved = 0;  // How far the stack pointer has moved since the test.
  int64_t lowest = INT64_MAX;
  int64_t highest = INT64_MIN;
  size_t end = 0;
  for (size_t index = start; index < body.size() && (index == start || !steps_[index].fetch); ++index) {
    if (steps_[index].data == Data::own_test) {
      const std::optional<int64_t> operand = stack_operand(body[index]);
      if (!operand || std::abs(moved + *operand) > most_distance) break;
      lowest = std::min(lowest, moved + *operand);
      highest = std::max(highest, moved + *operand + body[index].shape->accesses[0].size);
      if (highest - lowest > fragment_.options.data_cells.line_bytes) break;
      steps_[index].data = Data::in_run;
      steps_[index].from_stack = static_cast<int32_t>(moved + *operand);
      end = index + 1;
    } else if (steps_[index].data != Data::repeated && !test_can_pass(body[index])) {
      break;
    }
    const std::optional<int64_t> change = stack_change(body[index]);
    if (!change) break;
    moved += *change;
  }
  steps_[start].run_end = static_cast<uint16_t>(end);
  return std::max(end, first + 1);
}

}  // namespace whittle::engine
