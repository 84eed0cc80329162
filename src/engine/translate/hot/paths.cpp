#include "engine/translate/hot/paths.h"

#include "engine/translate/discovery.h"
#include "engine/translate/hot/return_checks.h"

namespace whittle::engine {
namespace {

using x86::Flow;

constexpr uint32_t longest_run = 500;
constexpr size_t most_stretches = 3000;

constexpr size_t most_inlined_instructions = 120;
constexpr unsigned deepest_inlining = 5;
/// A thread that leaves an inlined function early has made no real call, so the processor mispredicts several returns.
constexpr float least_share_returning = 0.98F;
constexpr float least_share_inlined = 0.001F;

bool is_fit(const x86::Shape& shape, Flow flow) {
  return flow != Flow::service && flow != Flow::trap && flow != Flow::counting_branch && !shape.loads_stack_pointer;
}

bool is_watched(const CodeView& code, Address address) {
  using protocol::FunctionStart;
  const auto after = std::ranges::upper_bound(code.hooks, address, {}, &Hook::address);
  if (after == code.hooks.begin()) return false;
  const Hook& hook = *std::prev(after);
  return hook.go_role != protocol::GoRole::none ||
         (hook.address == address && (hook.roles & ~(FunctionStart::function | FunctionStart::plt_stub)) != 0);
}

}  // namespace

// ---- Runs ----

/// Whether such a branch calls its function again is for discovery to say.
bool Paths::may_loop_to_hook(const CodeView& code, const Instruction& branch) const {
  if (!branch.is_direct() || branch.flow == Flow::call) return false;
  const Address from = fragment_.address(branch);
  const Address target = fragment_.branch_target(branch);
  if (target > from || hook_at(code.hooks, target) == nullptr) return false;
  const Hook* next = next_hook(code.hooks, target + 1);
  return next == nullptr || next->address > from;
}

Paths::Run Paths::run_at(Address start) {
  const CodeView* code = program_.code_at(start);
  if (code == nullptr) return {};
  if (const Run* known = runs_.find(value(start))) return *known;
  Run run{.first = static_cast<uint32_t>(decoded_.size()), .end = start};
  const Hook* hook = next_hook(code->hooks, start + 1);
  const Address limit = hook != nullptr ? std::min(code->end, hook->address) : code->end;
  for (bool goes_on = !is_watched(*code, start); goes_on && run.end < limit && run.count < longest_run;) {
    const x86::Shape* shape = fragment_.decoder.decode(code->from(run.end));
    if (shape == nullptr) break;
    const Instruction instruction{shape, static_cast<uint32_t>(run.end),
                                  flow_at(fragment_.options, *code, run.end, *shape),
                                  go_frame_pointer_at(*code, run.end, *shape)};
    if (!is_fit(*shape, instruction.flow)) break;
    if (may_loop_to_hook(*code, instruction)) return runs_[value(start)] = {};
    decoded_.push_back(instruction);
    ++run.count;
    run.end += shape->length;
    goes_on = instruction.flow == Flow::next;
  }
  return runs_[value(start)] = run;
}

// ---- Where transfers go ----

std::array<Way, 2> Paths::guesses(const Instruction& branch) {
  const x86::Shape& shape = *branch.shape;
  std::array<Way, 2> ways{};
  if (!fragment_.options.uses(Optimisation::guessed_targets)) return ways;
  if (!shape.rip_relative) {
    const auto [first, second] = profile_.usual_targets(fragment_.end(branch));
    ways = {{{first.address, first.share, true}, {second.address, second.share, true}}};
  } else if (const auto pointer = program_.pointer_at(fragment_.operand_address(branch))) {
    ways[0] = {pointer->target, 1, !pointer->is_constant || shape.memory != x86::Mem{}};
  }
  for (Way& way : ways) {
    if (way.share != 0 && !program_.may_guess(way.target)) way = {};
  }
  return ways;
}

// A lost bet costs about half of what one that is won saves.
std::array<Way, 2> Paths::ways_of(const Instruction& transfer, float runs, bool is_inlined) {
  if (transfer.flow == Flow::indirect_jump) {
    const auto [first, second] = guesses(transfer);
    if (first.share >= 0.4F && second.share >= 0.7F * (1 - first.share)) return {first, second};
    return {first.share >= 0.6F ? first : Way()};
  }
  if (transfer.flow != Flow::call && transfer.flow != Flow::indirect_call) return {};
  const std::array<Way, 2> usual =
      transfer.flow == Flow::call ? std::array<Way, 2>{{{fragment_.branch_target(transfer), 1}}} : guesses(transfer);
  const Thresholds& thresholds = profile_.thresholds;
  std::array<Way, 2> ways{};
  size_t count = 0;
  float left = 1;
  for (Way way : usual) {
    const float calls = runs * way.share;
    if (way.share < 0.3F * left || way.share == 0 || (!is_inlined && calls < thresholds.hot / 8)) continue;
    way.inlined = callee_at(way.target);
    if (way.inlined == nullptr) continue;
    if (!is_inlined && calls < static_cast<float>(way.inlined->size) * thresholds.calls_for_each_inlined_instruction)
      continue;
    ways[count++] = way;
    left -= way.share;
  }
  // A return address has one landing, so only one of a site's real calls can be predicted to return.
  if (count != 0 || is_inlined || usual[0].share < 0.98F) return ways;
  ways[0] = usual[0];
  if (runs >= thresholds.hot / 8) ways[0].inlined = stub_at(ways[0].target);
  return ways;
}

/// Gives each address at which the function goes on after `run`, and the share of the flow that does.
template <typename Visitor>
void Paths::for_each_successor(Run run, float runs, bool is_inlined, Visitor visit) {
  const Instruction transfer = last(run);
  if (transfer.flow == Flow::next ||
      (!is_inlined && (transfer.flow == Flow::call || transfer.flow == Flow::indirect_call))) {
    visit(run.end, 1);
  } else if (transfer.flow == Flow::jump) {
    visit(fragment_.branch_target(transfer), 1);
  } else if (transfer.flow == Flow::branch) {
    const HotProfile::Ending ending = profile_.ending_at(run.end);
    if (ending.runs == 0) return;
    visit(run.end, ending.falls / ending.runs);
    visit(fragment_.branch_target(transfer), ending.takes() / ending.runs);
  } else {
    for (const Way& way : ways_of(transfer, runs, is_inlined)) {
      if (way.share == 0) continue;
      const bool is_jump = way.inlined == nullptr;
      visit(is_jump ? way.target : run.end, way.share * (is_jump ? 1 : way.inlined->returns));
    }
  }
}

// ---- Functions to inline ----

/// Sends one call through the function, split at each branch as the profile says. Gives nothing if it takes long.
std::optional<Paths::Arrivals> Paths::follow_call(Address entry, float& returns) {
  constexpr float most_work = 150;
  constexpr unsigned most_steps = 1000;
  Arrivals visited;
  Arrivals pending{{entry, 1}};
  float work = 0;
  float lost = 0;
  for (unsigned step = 0; !pending.empty(); ++step) {
    const auto [start, share] = *pending.begin();
    pending.erase(pending.begin());
    const Run run = share < least_share_inlined && !visited.contains(start) ? Run() : run_at(start);
    float kept = 0;
    if (run.count != 0 && last(run).flow == Flow::ret) {
      // A failed check would go to the function's start once more.
      const bool is_at_hook = hook_at(program_.code_at(start)->hooks, fragment_.address(last(run))) != nullptr;
      kept = last(run).shape->immediate_size == 0 && (!is_at_hook || start == entry) ? share : 0;
      returns += kept;
    } else if (run.count != 0 && share > least_share_inlined / 8) {
      for_each_successor(run, 0, true, [&, share = share](Address next, float part) {
        if (part != 0) pending[next] += share * part;
        kept += share * part;
      });
    }
    if (kept != 0) visited[start] += share;
    lost += share - kept;
    work += share * static_cast<float>(run.count);
    if (lost > 1 - least_share_returning || work > most_work || step == most_steps) return std::nullopt;
  }
  return visited;
}

const Body* Paths::callee_at(Address entry) {
  if (!fragment_.options.uses(Optimisation::inlining) || program_.code_at(entry) == nullptr) return nullptr;
  if (const Body* const* known = callees_.find(value(entry))) return *known;
  // While this is worked out, a call that recurses finds that it cannot be inlined.
  callees_[value(entry)] = nullptr;
  if (depth_ == deepest_inlining) return nullptr;
  ++depth_;
  float returns = 0;
  const std::optional<Arrivals> starts = follow_call(entry, returns);
  Body body = starts ? cut(*starts, true) : Body();
  --depth_;
  if (!starts || body.size > most_inlined_instructions) return nullptr;
  body.entry = entry;
  body.returns = returns;
  place_return_checks(fragment_, body);
  return callees_[value(entry)] = &bodies_.emplace_back(std::move(body));
}

const Body* Paths::stub_at(Address entry) {
  // The jump would be a tick, at which the thread may have to stop before the call is made.
  if (!fragment_.options.uses(Optimisation::inlining) || fragment_.options.ticks) return nullptr;
  const Run run = run_at(entry);
  constexpr size_t longest_stub = 6;
  if (run.count == 0 || run.count > longest_stub || last(run).flow != Flow::indirect_jump) return nullptr;
  const auto moves_stack = [](const Instruction& each) {
    return (each.shape->registers_written & bit(x86::Reg::rsp)) != 0;
  };
  if (std::ranges::any_of(std::span(decoded_).subspan(run.first, run.count), moves_stack)) return nullptr;
  Body body = cut({{entry, 1}}, true);
  if (body.stretches.front().ways[0].share < 0.98F) return nullptr;
  body.stretches.front().ways[1] = {};
  body.entry = entry;
  body.returns = 1;
  body.is_stub = true;
  return &bodies_.emplace_back(std::move(body));
}

// ---- Bodies ----

Body Paths::cut(const Arrivals& starts, bool is_inlined) {
  Body body;
  for (auto next = starts.begin(); next != starts.end();) {
    const auto [start, arrivals] = *next++;
    const Run run = run_at(start);
    Body::Stretch stretch{start, start, static_cast<uint32_t>(body.instructions.size()), 0, arrivals};
    do {
      body.instructions.push_back(decoded_[run.first + stretch.count++]);
      stretch.end = fragment_.end(body.instructions.back());
    } while (stretch.end != run.end && (next == starts.end() || stretch.end != next->first));
    body.instructions[stretch.first].leader = true;

    if (!is_inlined) {
      const float runs = profile_.ending_at(stretch.end).runs;
      stretch.runs = runs != 0 ? runs : std::max(arrivals, profile_.ending_at(run.end).runs);
    } else if (!body.stretches.empty() && body.stretches.back().end == start &&
               run_at(body.stretches.back().start).end != start) {
      stretch.runs += body.stretches.back().runs;
    }
    stretch.ways = ways_of(body.instructions.back(), stretch.runs, is_inlined);
    body.size += stretch.count;
    for (const Way& way : stretch.ways) body.size += way.inlined == nullptr ? 0 : way.inlined->size;
    body.stretches.push_back(stretch);
  }
  return body;
}

Body Paths::grow(std::span<const Address>& seeds, size_t instructions) {
  Arrivals starts;
  std::vector<std::pair<Address, float>> pending;
  size_t size = 0;
  // Seeds are in order of address, so going on a little further keeps most functions whole.
  constexpr uint64_t neighbourly_bytes = 128;
  for (Address latest{}; !seeds.empty() && starts.size() < most_stretches; seeds = seeds.subspan(1)) {
    if (size >= instructions && seeds.front() - latest > neighbourly_bytes) break;
    latest = seeds.front();
    pending.assign(1, {latest, profile_.thresholds.hot});
    for (size_t next = 0; next < pending.size() && starts.size() < most_stretches && size < 2 * instructions; ++next) {
      const auto [start, arrivals] = pending[next];
      if (starts.contains(start) || program_.is_promoted(start)) continue;
      const Run run = run_at(start);
      if (run.count == 0) continue;
      starts[start] = arrivals;
      size += run.count;
      const float counted = profile_.ending_at(run.end).runs;
      const float runs = counted != 0 ? counted : arrivals;
      for_each_successor(run, runs, false, [&](Address target, float share) {
        if (runs * share >= profile_.thresholds.warm) pending.emplace_back(target, runs * share);
      });
    }
    if (size >= 2 * instructions) {
      seeds = seeds.subspan(1);
      break;
    }
  }
  return cut(starts, false);
}

}  // namespace whittle::engine
