// Catch2 2 and 3. A pass is one call of the benchmark's function with a `Chronometer`, which has the iterations and a
// pointer to the timer. The timer's `start` and `finish` are virtual, but the compiler may guess them and inline them
// behind a test of the table, and a shared library does not export them. So the timer is given another table, of
// detours. In a file with only one benchmark, the compiler guesses the benchmark's function too, which gets the same.

#include "engine/harnesses/cpp_strings.h"
#include "engine/harnesses/flags.h"

namespace whittle::harnesses {
namespace {

using enum x86::Reg;

enum Hook : uint8_t { prepare, prepare_in_2, begin_test, call, fail, test_clock, run, start, finish, detoured_call };
constexpr auto hooks = std::to_array<HookedFunction>({
    {"18benchmarkPreparing", "Catch::RunContext::benchmarkPreparing(Catch::StringRef)"},
    {"18benchmarkPreparing", "Catch::RunContext::benchmarkPreparing(std::*)"},
    {"10RunContext7runTest", "Catch::RunContext::runTest(Catch::TestCaseHandle const&)"},
    {"17BenchmarkFunction5model",
     "Catch::Benchmark::Detail::BenchmarkFunction::model<*>::call(Catch::Benchmark::Chronometer) const"},
    {"15benchmarkFailed", "Catch::RunContext::benchmarkFailed(*)"},
    {"6Detail10resolution", "*Catch::Benchmark::Detail::resolution<*>(int)"},
    {"9Benchmark9Benchmark3run", "void Catch::Benchmark::Benchmark::run<*>()"},
});

struct TimerTable {
  Address start;
  Address finish;
};

struct FunctionTable {
  std::array<Address, 2> type;  ///< What lies before the functions.
  Address call;
  std::array<Address, 3> others;
};
/// The program reads these, so they must fall in the same set of a simulated cache wherever the runtime is loaded.
alignas(4096) constinit struct {
  TimerTable timer;
  FunctionTable function;
} detoured{};

Address address_of(const Address& slot) { return Address{reinterpret_cast<uint64_t>(&slot)}; }

class Catch2 final : public Driver {
 public:
  void enter(uint8_t hook, Guest& guest, Suite& suite) override {
    switch (hook) {
      case begin_test:
        // The first argument is where the result goes. A handle starts with a pointer to what starts with the name.
        test_ = read_cpp_string(guest, guest.read<Address>(guest.address_in(rdx))) + '/';
        return;
      case run:
        return detour_function(guest);
      case prepare:
        suite.select(test_ + guest.read_text(guest.address_in(rsi), guest[rdx]));
        return guest.await_return();
      case prepare_in_2:
        suite.select(read_cpp_string(guest, guest.address_in(rsi)));
        return guest.await_return();
      case detoured_call:
        return guest.go_to(real_call_);
      case test_clock:
        // It would read the clock ever more often until half a second had passed.
        return guest.skip_time(500'000'000);
      case call:
        return begin_pass(guest, suite);
      case start:
        // Catch2 reports only the last of several measurements.
        if (std::exchange(has_measured_, true)) suite.reset_timer();
        guest.await_return();
        return guest.go_to(guest.read<TimerTable>(real_table_).start);
      case finish:
        guest.set_timer(false);
        return guest.go_to(guest.read<TimerTable>(real_table_).finish);
      default:
        return suite.skip("it failed");
    }
  }

  void leave(uint8_t hook, Guest& guest, Suite& suite) override {
    if (hook == start) return guest.set_timer(true);
    if (hook != call) return suite.announce();
    guest.write(timer_, real_table_);
    if (!has_measured_) return suite.skip("it never called `measure`");
    suite.end_pass(suite.iterations_for(0));
  }

 private:
  /// A `Benchmark` starts with a pointer to its function, which is an object.
  void detour_function(Guest& guest) {
    const auto function = guest.read<Address>(guest.address_in(rdi));
    const auto table = guest.read<Address>(function);
    if (table == address_of(detoured.function.call)) return;
    detoured.function = guest.read<FunctionTable>(table - offsetof(FunctionTable, call));
    real_call_ = std::exchange(detoured.function.call, Guest::detour(detoured_call));
    guest.write(function, address_of(detoured.function.call));
  }

  void begin_pass(Guest& guest, Suite& suite) {
    if (suite.is_in_pass() || suite.pass() == Pass::surplus) return;
    suite.begin_pass();
    guest[rdx] = suite.iterations_for(0);
    timer_ = guest.address_in(rsi);
    has_measured_ = false;
    real_table_ = guest.read<Address>(timer_);
    detoured.timer = {Guest::detour(start), Guest::detour(finish)};
    guest.write(timer_, address_of(detoured.timer.start));
    guest.await_return();
  }

  std::string test_;  ///< The test case's name, and a slash.
  Address timer_{};
  bool has_measured_ = false;
  Address real_table_{};
  Address real_call_{};
};

std::vector<std::string> arguments(std::span<const std::string> given, uint32_t /*iterations*/) {
  return flags_not_given({"--benchmark-samples=1", "--benchmark-warmup-time=0", "--benchmark-no-analysis"}, given);
}

constexpr auto signs = std::to_array<std::string_view>({"5Catch9Benchmark6Detail17BenchmarkFunction"});
constexpr auto environment = std::to_array<std::string_view>({"LD_BIND_NOW=1"});

}  // namespace

constexpr Description catch2{.harness = protocol::Harness::catch2,
                             .title = "Catch2",
                             .signs = signs,
                             .runs_benchmark = "Catch::RunContext::benchmarkPreparing",
                             .hooks = hooks,
                             .environment = environment,
                             .arguments = arguments,
                             .make_driver = make<Catch2>};

}  // namespace whittle::harnesses
