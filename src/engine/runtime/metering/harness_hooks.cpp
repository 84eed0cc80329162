#include "engine/runtime/metering/harness_hooks.h"

#include <algorithm>

#include "engine/runtime/arena/run_state.h"
#include "engine/runtime/metering/bank_choice.h"
#include "engine/runtime/metering/phases.h"
#include "engine/runtime/system/program_memory.h"

namespace whittle::engine {
namespace {

using harnesses::Driver;
using harnesses::Guest;
using AwaitedReturn = HarnessState::AwaitedReturn;
using News = harnesses::Suite::News;

class StoppedThread final : public Guest {
 public:
  StoppedThread(Space& space, Thread& thread, uint8_t hook) : space_(space), thread_(thread), hook_(hook) {}

  uint64_t& operator[](x86::Reg reg) override { return thread_.registers[reg]; }

  void read_bytes(Address from, void* to, size_t size) override {
    if (read_program_bytes(from, to, size) != size) refuse_unknown_layout();
  }
  void write_bytes(Address to, const void* from, size_t size) override {
    if (write_program_bytes(to, from, size) != 0) refuse_unknown_layout();
  }

  void await_return(Stack stack) override {
    const Address now = thread_.registers.stack_pointer();
    const AwaitedReturn call{read<Address>(now), stack == Stack::stays ? now + sizeof(Address) : Address::null,
                             thread_.goroutine.running.g, thread_.identity.number, hook_};
    // The same call may have been seen already, or an earlier one at this depth or below may have been unwound.
    std::erase_if(space_.harness.awaited, [&](const AwaitedReturn& other) {
      if (stack == Stack::may_move) return other.goroutine == call.goroutine && other.hook == hook_;
      return other.thread == call.thread && other.hook == hook_ && other.stack_pointer <= call.stack_pointer;
    });
    space_.harness.awaited.push_back(call);
    space_.cache.watch_returns_to(call.to);
  }
  bool is_awaiting_return(uint8_t hook) override {
    return std::ranges::any_of(space_.harness.awaited, [&](const AwaitedReturn& call) {
      return call.hook == hook && call.thread == thread_.identity.number;
    });
  }

  void go_to(Address function) override { thread_.position.pc = function; }

  void hook_indirect_calls(Address function, uint8_t hook) override {
    const Mapping* const mapping = space_.memory.find(function);
    if (mapping == nullptr || mapping->image == nullptr) refuse_unknown_layout();
    std::vector<Hook>& hooks = mapping->image->hooks;
    auto place = std::ranges::lower_bound(hooks, function, {}, &Hook::address);
    if (place == hooks.end() || place->address != function) place = hooks.insert(place, {.address = function});
    if ((place->roles & protocol::FunctionStart::harness) != 0) return;
    place->roles |= protocol::FunctionStart::function | protocol::FunctionStart::harness;
    place->harness_hook = hook;
    space_.cache.forget_landings(function);
  }

  void use_own_timer() override {
    if (!std::exchange(thread_.regions.has_own_timer, true)) thread_.regions.collecting = false;
  }
  void set_timer(bool runs) override {
    (thread_.regions.has_own_timer ? thread_.regions.collecting : space_.harness.shared_timer_runs) = runs;
  }

  void skip_time(int64_t nanoseconds) override { run_state->virtual_nanoseconds += nanoseconds; }

  [[noreturn]] void refuse(std::string_view reason) override { engine::refuse(reason); }

 private:
  [[noreturn]] static void refuse_unknown_layout() {
    engine::refuse({"this build of ", harnesses::description_of(settings().harness).title,
                    " is not laid out as whittle expects; please report its version and flags"});
  }

  Space& space_;
  Thread& thread_;
  uint8_t hook_;
};

/// Starts or stops the whole process's counting, as its timers now say. None of them outlasts a pass.
void follow_timers(const LockedSpace& space, Thread& thread) {
  HarnessState& harness = space->harness;
  if (!harness.suite.is_in_pass()) harness.shared_timer_runs = false;
  bool any_runs = harness.shared_timer_runs;
  for (Thread* each : space->tasks.threads_of(thread.process())) {
    if (!each->regions.has_own_timer) continue;
    if (!harness.suite.is_in_pass()) each->regions.collecting = false;
    any_runs |= each->regions.collecting;
  }
  ProcessCounting& process = thread.process().counting;
  const bool counts = any_runs && harness.suite.is_counting();
  if (std::exchange(process.started, counts) == counts) return;
  if (counts) {
    const size_t length = harness.suite.name().copy(process.case_name.data(), process.case_name.size() - 1);
    process.case_name[length] = '\0';
  }
  interrupt_others(space, thread, Attention::counting_changed);
}

void act_on(Thread& thread, const News& news) {
  if (news.kind == News::Kind::counted) return keep_phase(thread, news.name, news.iterations);
  if (news.kind == News::Kind::discarded) return discard_phase(thread);
  LockedSpace()->log.append(protocol::BenchmarkRecord{}, with_nul(news.name), with_nul(news.reason));
}

void visit_driver(Thread& thread, uint8_t hook, void (Driver::*event)(uint8_t, Guest&, harnesses::Suite&)) {
  std::vector<News> all_news;
  {
    const LockedSpace space;
    StoppedThread guest(*space, thread, hook);
    (*space->harness.driver.*event)(hook, guest, space->harness.suite);
    follow_timers(space, thread);
    all_news = space->harness.suite.take_news();
  }
  for (const News& news : all_news) act_on(thread, news);
  choose_bank(thread);
}

std::optional<uint8_t> take_awaited_return(const Thread& thread) {
  const LockedSpace space;
  std::vector<AwaitedReturn>& awaited = space->harness.awaited;
  for (auto call = awaited.end(); call != awaited.begin();) {
    --call;
    const bool is_on_its_stack = call->stack_pointer == Address::null
                                     ? call->goroutine == thread.goroutine.running.g
                                     : call->stack_pointer == thread.registers.stack_pointer();
    if (call->to != thread.position.pc || !is_on_its_stack) continue;
    const uint8_t hook = call->hook;
    awaited.erase(call);
    return hook;
  }
  return std::nullopt;
}

}  // namespace

void enter_harness_hook(Thread& thread, uint8_t hook) { visit_driver(thread, hook, &Driver::enter); }

// After a tail call, one return ends several calls.
void notice_awaited_returns(Thread& thread) {
  if (!settings().follows_timer()) return;
  while (const std::optional<uint8_t> hook = take_awaited_return(thread)) visit_driver(thread, *hook, &Driver::leave);
}

bool take_detour(Thread& thread) {
  const Address detour = thread.position.pc;
  if (!settings().follows_timer() || detour - Guest::first_detour > UINT8_MAX) return false;
  enter_harness_hook(thread, static_cast<uint8_t>(detour - Guest::first_detour));
  return thread.position.pc != detour;
}

}  // namespace whittle::engine
