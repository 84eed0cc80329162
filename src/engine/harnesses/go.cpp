// Go's package `testing`, from 1.18. Each run of a benchmark's function is a call of `runN`. The first has one
// iteration, and shows whether the function is a benchmark at all, or a parent that only calls `Run`.
//
//   for i := 0; i < b.N; i++    The first `runN` is the warm-up. `launch` then makes a second, which is counted.
//   for b.Loop()                There is only the first. `Loop` calls `loopSlowPath` before its iterations and after
//                               them. Those are the warm-up, and the driver then answers "one more" in its place.
//
// Arguments and results are in rax, rbx, rcx and rdi, and the goroutine is in r14. A function whose stack must grow
// starts again, which is one more way to arrive at a hook twice. While the timer runs, all goroutines count;
// runtime/counting/goroutine_state.h says what does not.

#include <set>

#include "engine/harnesses/harness.h"

namespace whittle::harnesses {
namespace {

using enum x86::Reg;

enum Hook : uint8_t {
  run_sub,
  spell_name,
  run_n,
  launch,
  start_timer,
  stop_timer,
  reset_timer,
  loop,
  run_parallel,
  fail,
  skip,
  set_processors,
  parallel_body,
};
constexpr auto hooks = std::to_array<HookedFunction>({
    {"(*B).Run", "testing.(*B).Run"},
    {"(*matcher).fullName", "testing.(*matcher).fullName"},
    {"(*B).runN", "testing.(*B).runN"},
    {"(*B).launch", "testing.(*B).launch"},
    {"(*B).StartTimer", "testing.(*B).StartTimer", true},
    {"(*B).StopTimer", "testing.(*B).StopTimer", true},
    {"(*B).ResetTimer", "testing.(*B).ResetTimer", true},
    {"(*B).loopSlowPath", "testing.(*B).loopSlowPath", true},
    {"(*B).RunParallel", "testing.(*B).RunParallel"},
    {"(*common).Fail", "testing.(*common).Fail"},
    {"(*common).SkipNow", "testing.(*common).SkipNow"},
    {"runtime.procresize", "runtime.procresize"},
});

/// Three fields of a `B`, whose place in it differs between releases.
struct Counts {
  uint64_t n;
  uint64_t previous_n;
  uint64_t previous_nanoseconds;
  bool operator==(const Counts&) const = default;
};

class Go final : public Driver {
 public:
  void enter(uint8_t hook, Guest& guest, Suite& suite) override {
    switch (hook) {
      case set_processors:
        processors_ = static_cast<uint32_t>(guest[rax]);
        return;
      case run_sub:
        if (suite.is_in_pass()) suite.skip("it calls b.Run after its warm-up");
        run_ = {};
        names_next_ = true;
        return;
      case spell_name:
        if (names_next_) guest.await_return(Guest::Stack::may_move);
        return;
      case run_n:
        return begin_run(guest, suite);
      case start_timer:
        if (counts_offset_ == 0 && guest.address_in(rax) == run_.b) find_counts(guest);
        break;
      case fail:
      case skip:
        if (std::exchange(run_.is_followed, false)) suite.skip(hook == skip ? "it skipped itself" : "it failed");
        return;
      default:
        break;
    }
    if (run_.is_followed) enter_from_benchmark(hook, guest, suite);
  }

  void leave(uint8_t hook, Guest& guest, Suite& suite) override {
    if (hook == spell_name) return take_name(guest);
    if (!run_.is_followed) return;
    switch (hook) {
      case run_n:
        if (run_.loop == Loop::counted) return suite.skip("it left its loop early");
        return suite.end_pass(suite.iterations());
      case start_timer:
        run_.timer_runs = true;
        break;
      case reset_timer:
        run_.is_resetting = false;
        if (run_.loop != Loop::over) suite.reset_timer();
        break;
      case loop:
        return leave_loop(guest, suite);
      case run_parallel:
        run_.is_parallel = false;
        break;
      default:
        run_.parallel_bodies.erase(guest[r14]);
    }
    set_timer(guest);
  }

 private:
  enum class Loop : uint8_t { unused, warming, counted, over };

  /// The latest `B`.
  struct Run {
    Address b{};
    bool is_followed = false;
    bool timer_runs = false;
    bool is_resetting = false;
    bool is_parallel = false;
    std::set<uint64_t> parallel_bodies;  ///< The goroutines that are in one.
    Loop loop = Loop::unused;
    uint32_t iterations_left = 0;
  };

  void enter_from_benchmark(uint8_t hook, Guest& guest, Suite& suite) {
    if (hook == parallel_body ? !run_.is_parallel : guest.address_in(rax) != run_.b) return;
    switch (hook) {
      case launch:
        processors_seen_.insert(processors_);
        return end_warm_up(suite);
      case loop:
        return enter_loop(guest, suite);
      case stop_timer:
        run_.timer_runs = false;
        return set_timer(guest);
      case reset_timer:
        run_.is_resetting = true;
        break;
      case run_parallel:
        // Starting and awaiting the goroutines costs more than many a body, so only the bodies are timed.
        guest.hook_indirect_calls(guest.read<Address>(guest.address_in(rbx)), parallel_body);
        run_.is_parallel = true;
        break;
      case parallel_body:
        run_.parallel_bodies.insert(guest[r14]);
        break;
      default:
        break;
    }
    guest.await_return(Guest::Stack::may_move);
    set_timer(guest);
  }

  void set_timer(Guest& guest) const {
    const bool is_between_bodies = run_.is_parallel && run_.parallel_bodies.empty();
    guest.set_timer(run_.timer_runs && !run_.is_resetting && !is_between_bodies && run_.loop != Loop::over);
  }

  /// A benchmark that matches only the start of a filter with slashes is run just to find its children.
  void take_name(Guest& guest) {
    const bool is_wanted = (guest[rcx] & 1) != 0 && (guest[rdi] & 1) == 0;
    name_ = is_wanted ? guest.read_text(guest.address_in(rax), guest[rbx]) : "";
    processors_seen_.clear();
    names_next_ = false;
  }

  /// `-test.count` and `-test.cpu` make further `B`s of one name. Only another number of processors is another case.
  void begin_run(Guest& guest, Suite& suite) {
    if (guest.address_in(rax) != run_.b) {
      run_ = {.b = guest.address_in(rax), .is_followed = !name_.empty() && !processors_seen_.contains(processors_)};
      if (run_.is_followed) suite.select(processors_seen_.empty() ? name_ : name_ + '-' + std::to_string(processors_));
    }
    if (!run_.is_followed) return;
    guest.await_return(Guest::Stack::may_move);
    if (suite.pass() != Pass::counted) return;
    suite.begin_pass();
    guest[rbx] = suite.iterations();
    // From this time `RunParallel` works out how many iterations a goroutine takes at once, which changes its cost.
    if (counts_offset_ != 0) guest.write(run_.b + counts_offset_ + offsetof(Counts, previous_nanoseconds), uint64_t{1});
  }

  static void end_warm_up(Suite& suite) {
    if (suite.pass() != Pass::warm_up) return;
    suite.begin_pass();
    suite.end_pass(1);
  }

  void enter_loop(Guest& guest, Suite& suite) {
    if (run_.loop == Loop::warming) {
      end_warm_up(suite);
      suite.begin_pass();
      run_.loop = Loop::counted;
      run_.iterations_left = suite.iterations();
      set_timer(guest);
    }
    if (run_.loop == Loop::counted) {
      if (run_.iterations_left != 0) {
        --run_.iterations_left;
        return return_true(guest);
      }
      // The pass stays open, since what follows the loop may find the results wrong.
      run_.loop = Loop::over;
      set_timer(guest);
    }
    guest.await_return(Guest::Stack::may_move);
  }

  static void return_true(Guest& guest) {
    guest[rax] = 1;
    guest.go_to(guest.read<Address>(guest.address_in(rsp)));
    guest[rsp] += sizeof(Address);
  }

  /// After the loop, `b.N` must say how many iterations there have been.
  void leave_loop(Guest& guest, const Suite& suite) {
    if (run_.loop == Loop::unused) run_.loop = Loop::warming;
    if (run_.loop != Loop::over || (guest[rax] & 1) != 0 || counts_offset_ == 0) return;
    const Address n = run_.b + counts_offset_;
    guest.write(n, guest.read<uint64_t>(n) + suite.iterations());
  }

  /// For the process's first `B`, which has just been given one iteration, and has few other fields set.
  void find_counts(Guest& guest) {
    constexpr uint64_t least_offset = 256;
    constexpr uint64_t most_offset = 2048;
    for (uint64_t offset = least_offset; offset < most_offset; offset += sizeof(uint64_t)) {
      if (guest.read<Counts>(run_.b + offset) != Counts{1, 0, 0}) continue;
      counts_offset_ = offset;
      return;
    }
    guest.refuse("this release of Go has a testing.B that whittle does not know; please report its version");
  }

  Run run_;
  bool names_next_ = false;
  std::string name_;  ///< Empty where Go will report nothing.
  uint32_t processors_ = 1;
  std::set<uint32_t> processors_seen_;  ///< With which this benchmark has been launched.
  uint64_t counts_offset_ = 0;
};

/// The user's own come later, and so take precedence. With `1x` there would be no run after the warm-up.
std::vector<std::string> arguments(std::span<const std::string> /*given*/, uint32_t /*iterations*/) {
  return {"-test.run=^$", "-test.bench=.", "-test.benchtime=2x"};
}

constexpr auto signs = std::to_array<std::string_view>({"testing.(*B).runN"});
// The heap profiler samples one allocation in each half megabyte, at a cost of thousands of instructions.
constexpr auto environment = std::to_array<std::string_view>({"GODEBUG=memprofilerate=0"});

}  // namespace

constexpr Description go{.harness = protocol::Harness::go,
                         .title = "Go",
                         .signs = signs,
                         .runs_benchmark = "testing.(*B).launch",
                         .hooks = hooks,
                         .own_code = "testing.",
                         .environment = environment,
                         .arguments = arguments,
                         .make_driver = make<Go>};

}  // namespace whittle::harnesses
