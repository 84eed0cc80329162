// Google Benchmark, from 1.7. A pass makes a `State` for each of its threads, and each has a timer of its own. A shared
// library that is stripped exports no function that has the benchmark's name, but the runner builds that name for a
// line of its log before each pass, whether it logs or not.

#include <set>

#include "engine/harnesses/cpp_strings.h"

namespace whittle::harnesses {
namespace {

using enum x86::Reg;

enum Hook : uint8_t { start, finish, pause, resume, spell_name, make_state, make_named_state, report_error, skip };
constexpr auto hooks = std::to_array<HookedFunction>({
    {"16StartKeepRunning", "benchmark::State::StartKeepRunning()", true},
    {"17FinishKeepRunning", "benchmark::State::FinishKeepRunning()", true},
    {"11PauseTiming", "benchmark::State::PauseTiming()", true},
    {"12ResumeTiming", "benchmark::State::ResumeTiming()", true},
    {"13BenchmarkName3str", "benchmark::BenchmarkName::str*() const"},
    {"9benchmark5StateC", "benchmark::State::State(long*"},
    {"9benchmark5StateC", "benchmark::State::State(std::*"},
    {"13SkipWithError", "benchmark::State::SkipWithError(*)", true},
    {"15SkipWithMessage", "benchmark::State::SkipWithMessage(*)", true},
});

/// The start of a `State`, which inline code reads, and so has never changed.
struct State {
  uint64_t iterations_left;
  uint64_t batch_leftover;  ///< What `KeepRunningBatch` has run beyond `max_iterations`.
  uint64_t max_iterations;
};

class GoogleBenchmark final : public Driver {
 public:
  void enter(uint8_t hook, Guest& guest, Suite& suite) override {
    switch (hook) {
      case spell_name:
        spelt_ = guest[rsi];
        return guest.await_return();
      case make_state:
        return fix_iterations(guest[rsi], suite);
      case make_named_state:
        return fix_iterations(guest[rdx], suite);
      case start:
        return join_pass(guest, suite);
      case resume:
        // `StartKeepRunning` calls it too, and may have work left after that.
        if (!guest.is_awaiting_return(start)) guest.await_return();
        return;
      case pause:
        return guest.set_timer(false);
      case finish:
        return leave_pass(guest, suite);
      default:
        running_.clear();
        return suite.skip(hook == skip ? "it skipped itself" : "it reported an error");
    }
  }

  void leave(uint8_t hook, Guest& guest, Suite& /*suite*/) override {
    if (hook != spell_name) return guest.set_timer(true);
    name_ = read_cpp_string(guest, guest.address_in(rax));
    identity_ = spelt_;
  }

 private:
  void fix_iterations(uint64_t& iterations, Suite& suite) {
    if (identity_ == 0) return;
    suite.select(name_, identity_);
    // A benchmark that has chosen its own number may depend on it. An argument may be called "iterations" too.
    if (suite.pass() == Pass::warm_up) {
      const bool is_own = (name_ + '/').find("/iterations:" + std::to_string(iterations) + '/') != std::string::npos;
      own_iterations_[identity_] = is_own ? iterations : 0;
    }
    if (const uint64_t own = own_iterations_[identity_]; own == 0) {
      // Repetitions ask for one, as the counted pass did, and the library insists that they all ran as many.
      iterations = suite.iterations_for(iterations == 1 ? suite.iterations() : iterations);
    } else if (suite.pass() == Pass::counted) {
      iterations = own;
    }
  }

  void join_pass(Guest& guest, Suite& suite) {
    if (identity_ == 0)
      guest.refuse("Google Benchmark began a benchmark whose name was not seen; link it without -flto");
    if (running_.empty()) iterations_ = 0;
    suite.begin_pass();
    running_.insert(guest[rdi]);
    guest.use_own_timer();
    guest.await_return();
  }

  /// No thread gets past its start until all have come there, so the last to finish ends the pass.
  void leave_pass(Guest& guest, Suite& suite) {
    guest.set_timer(false);
    if (running_.erase(guest[rdi]) == 0) return;
    const auto state = guest.read<State>(guest.address_in(rdi));
    iterations_ += state.max_iterations + state.batch_leftover;
    if (running_.empty()) suite.end_pass(iterations_);
  }

  uint64_t spelt_ = 0;     ///< The `BenchmarkName` that is being made into text.
  uint64_t identity_ = 0;  ///< The last that was.
  std::string name_;
  std::map<uint64_t, uint64_t> own_iterations_;  ///< By identity; 0 for a benchmark that has none.
  std::set<uint64_t> running_;                   ///< The `State`s of the open pass.
  uint64_t iterations_ = 0;                      ///< Those that they have finished.
};

constexpr auto signs = std::to_array<std::string_view>({"_ZN9benchmark5State", "_ZN9benchmark10Initialize"});
// The second asks for the warm-up. Only an empty time means 0 both before and after 1.8, which wants a unit.
constexpr auto environment =
    std::to_array<std::string_view>({"BENCHMARK_MIN_TIME=", "BENCHMARK_MIN_WARMUP_TIME=1e-12", "LD_BIND_NOW=1"});

}  // namespace

constexpr Description google_benchmark{.harness = protocol::Harness::google_benchmark,
                                       .title = "Google Benchmark",
                                       .signs = signs,
                                       .runs_benchmark = "benchmark::State::StartKeepRunning",
                                       .hooks = hooks,
                                       .own_code = "benchmark::State::",
                                       .environment = environment,
                                       .make_driver = make<GoogleBenchmark>};

}  // namespace whittle::harnesses
