#include "engine/translate/instruments/check_plan.h"

#include <utility>

#include "engine/translate/liveness.h"

namespace whittle::engine {
namespace {

using Data = CheckPlan::Step::Data;

constexpr int32_t not_reached = -1;
constexpr int32_t no_forerunner = -2;

bool has_one_access(const x86::Shape& shape) { return has_simple_accesses(shape) && shape.accesses[1].size == 0; }

/// True if the tests of later instructions may be made before this one, as far as its own effects go.
bool lets_tests_pass(const x86::Shape& shape) { return shape.accesses[0].size == 0 && !shape.may_fault; }

}  // namespace

void CheckPlan::start() {
  find_fetched_lines(fragment_, fetched_at_start_);
  const std::vector<Block>& blocks = fragment_.blocks;
  recent_at_end_.assign(blocks.size(), RecentData(fragment_.options.data_cells));
  forerunners_.assign(blocks.size(), not_reached);
  for (const Block& from : blocks) {
    for (const Edge* edge : {&from.taken, &from.fall}) {
      if (edge->kind != Edge::Kind::local) continue;
      const auto number = static_cast<int32_t>(number_of(from));
      const bool runs_straight_on = from.count != 0 && !may_be_interrupted(fragment_, from, *edge);
      int32_t& forerunner = forerunners_[edge->block];
      forerunner = forerunner == not_reached && number < edge->block && runs_straight_on ? number : no_forerunner;
    }
  }
}

std::optional<size_t> CheckPlan::forerunner(const Block& block) const {
  const int32_t number = forerunners_[number_of(block)];
  return block.line_fetched && number >= 0 ? std::optional<size_t>(number) : std::nullopt;
}

std::span<const CheckPlan::Step> CheckPlan::steps(const Block& block) {
  const TranslatorOptions& options = fragment_.options;
  const bool stable = fragment_.request.code.stable;
  block_ = &block;
  body_ = fragment_.body(block);
  steps_.resize(body_.size());
  x86::FlagSet live = block.live_out;
  for (size_t index = body_.size(); index-- > 0;) {
    const x86::Shape& shape = *body_[index].shape;
    live = live_before(fragment_, shape, live);
    steps_[index] = {.data = has_simple_accesses(shape) ? Data::own_test : Data::none,
                     .flags_live = live != 0 || !stable || !options.uses(Optimisation::dead_flags),
                     .tested_at = static_cast<uint16_t>(index)};
  }
  plan_fetches(block);
  if (options.uses(Optimisation::sure_hits)) {
    const std::optional<size_t> before = forerunner(block);
    recent_ = before ? recent_at_end_[*before] : RecentData(options.data_cells);
    plan_accesses();
    recent_at_end_[number_of(block)] = recent_;
  }

  size_t earliest = 0;
  for (size_t index = 0; index < body_.size(); ++index) {
    const Step& step = steps_[index];
    if (!step.fetch && !step.tests_data()) continue;
    if (step.flags_live && stable && options.uses(Optimisation::sure_hits)) place_tests(index, earliest);
    earliest = step.tested_at;
    steps_[earliest].has_tests = true;
  }
  return steps_;
}

void CheckPlan::plan_fetches(const Block& block) {
  const models::CellTable& cells = fragment_.options.code_cells;
  const bool trusts_lines = fragment_.options.uses(Optimisation::sure_hits);
  FetchedLines lines = fetched_at_start_[number_of(block)].value_or(FetchedLines{});
  std::optional<Address> latest;
  for (size_t index = 0; index < body_.size(); ++index) {
    const Address first = cells.line_of(fragment_.address(body_[index]));
    const Address last = cells.line_of(fragment_.end(body_[index]) - 1);
    Step& step = steps_[index];
    step.starts_in_seen_line = latest == first || lines.has(first);
    step.fetch = !step.starts_in_seen_line || (last != first && !lines.has(last));
    if (!trusts_lines || latest == last) continue;
    lines.fetch(first, cells);
    lines.fetch(last, cells);
    latest = last;
  }
}

void CheckPlan::plan_accesses() {
  for (size_t index = 0; index < body_.size(); ++index) {
    const x86::Shape& shape = *body_[index].shape;
    if (steps_[index].data == Data::own_test) {
      plan_own_test(index);
    } else if (steps_[index].data == Data::none && shape.accesses[0].size != 0) {
      recent_.forget();
    }
    recent_.pass(fragment_, body_[index]);
  }
}

/// Does without the test if it can.
void CheckPlan::plan_own_test(size_t index) {
  const Instruction& instruction = body_[index];
  const x86::Shape& shape = *instruction.shape;
  Step& step = steps_[index];
  bool is_first = true;
  for_each_access(shape, [&](const x86::Access& access) {
    std::optional<ByteRange> bytes = recent_.locate(fragment_, instruction, access);
    const bool is_apart = bytes && recent_.is_apart(*bytes);
    if (is_first) step.shares_time = is_apart;
    // A second access always gets a time of its own, and those before it may be forgotten.
    if (!std::exchange(is_first, false) || !is_apart) {
      recent_.start_at(instruction, access);
      bytes = recent_.locate(fragment_, instruction, access);
    }
    if (!bytes) return recent_.forget();
    if (has_one_access(shape) && recent_.covers(*bytes)) {
      step.data = Data::sure_hit;
    } else if (!has_one_access(shape) || !plan_run(index, *bytes)) {
      recent_.touch(*bytes);
    }
  });
}

/// Makes a run of the access at `first` and those after it, if there are several. Only accesses to the stack are taken
/// in: should one of a run fault, the caches would have seen those after it.
bool CheckPlan::plan_run(size_t first, ByteRange start) {
  const TranslatorOptions& options = fragment_.options;
  if (!fragment_.request.code.stable || !options.uses(Optimisation::inline_hits) || options.data_cells.sets == 1 ||
      !recent_.is_on_stack())
    return false;
  RecentData ahead = recent_;
  ByteRange all = start;
  size_t end = first;
  for (size_t index = first; index < body_.size(); ++index) {
    if (index != first && (steps_[index].fetch || block_->may_leave_before(index))) break;
    const x86::Shape& shape = *body_[index].shape;
    if (!lets_tests_pass(shape)) {
      const auto bytes =
          has_one_access(shape) ? ahead.locate(fragment_, body_[index], shape.accesses[0]) : std::nullopt;
      if (!bytes) break;
      if (!recent_.covers(*bytes)) {
        const ByteRange wider = all.with(*bytes);
        if (wider.size() > options.data_cells.line_bytes || (steps_[first].shares_time && !recent_.is_apart(wider)))
          break;
        all = wider;
        steps_[index].distance = static_cast<int32_t>(bytes->begin - start.begin);
        end = index + 1;
      }
    }
    if (!ahead.pass(fragment_, body_[index])) break;
  }
  if (end <= first + 1) return false;

  ahead = recent_;
  for (size_t index = first; index < end; ++index) {
    const x86::Shape& shape = *body_[index].shape;
    if (const auto bytes = ahead.locate(fragment_, body_[index], shape.accesses[0]); bytes && has_one_access(shape))
      steps_[index].data = recent_.covers(*bytes) ? Data::sure_hit : Data::in_run;
    ahead.pass(fragment_, body_[index]);
  }
  Step& step = steps_[first];
  step.data = Data::starts_run;
  step.run_end = static_cast<uint16_t>(end);
  const auto stands_for_all = [&](int64_t tested) {
    RecentData after = recent_;
    after.touch({tested, tested + 1});
    return after.covers(all);
  };
  const bool needs_lowest = !stands_for_all(all.end - 1);
  if (needs_lowest) step.lowest = static_cast<int32_t>(all.begin - start.begin);
  if (!needs_lowest || !stands_for_all(all.begin)) step.highest = static_cast<int32_t>(all.end - 1 - start.begin);
  recent_.touch(all);
  return true;
}

/// A test is cheaper where the flags are dead. Moves the instruction's tests to the nearest such place, if there is
/// one.
void CheckPlan::place_tests(size_t index, size_t earliest) {
  Step& step = steps_[index];
  const x86::Shape& shape = *body_[index].shape;
  const bool enters_runtime = shape.repeats || shape.lanes.count != 0 || body_[index].flow == x86::Flow::service;
  if (enters_runtime || (step.tests_data() && !has_one_access(shape))) return;
  size_t place = index;
  while (steps_[place].flags_live && place > earliest && !block_->may_leave_before(place) &&
         lets_tests_pass(*body_[place - 1].shape))
    --place;
  if (steps_[place].flags_live) return;
  if (step.tests_data()) {
    RecentData address(fragment_.options.data_cells);
    address.start_at(body_[index], shape.accesses[0]);
    for (const Instruction& passed : body_.subspan(place, index - place)) {
      if (!address.pass(fragment_, passed)) return;
    }
    if (!address.locate(fragment_, body_[index], shape.accesses[0])) return;
    step.moved = static_cast<int32_t>(address.moved());
  }
  step.tested_at = static_cast<uint16_t>(place);
}

}  // namespace whittle::engine
