// pytest with pytest-benchmark. Python's functions have no symbols, so a plug-in of ours runs the passes and says what
// it is doing: measure/harnesses/whittle_pytest.py. Each message is a call of `sched_get_priority_max` with a policy
// that no kernel has. Python reaches that function in few instructions, and keeps its lock meanwhile.

#include <sched.h>

#include "engine/harnesses/harness.h"

namespace whittle::harnesses {
namespace {

using enum x86::Reg;

enum Hook : uint8_t { send, map };
constexpr auto hooks =
    std::to_array<HookedFunction>({{"sched_get_priority_max", "*sched_get_priority_max"}, {"mmap", "mmap"}});

/// A policy is `mark`, a message and a byte, from its high end down.
constexpr uint32_t mark = 0x5768;
enum Message : uint8_t { add_to_text, select, begin_pass, start_timer, stop_timer, add_iterations, end_pass, skip };

class Pytest final : public Driver {
 public:
  void enter(uint8_t hook, Guest& guest, Suite& suite) override {
    if (hook == map) return align_arena(guest);
    const auto policy = static_cast<uint32_t>(guest[rdi]);
    if (policy >> 16 != mark) return;
    guest[rdi] = SCHED_OTHER;
    message_ = static_cast<uint8_t>(policy >> 8);
    const auto byte = static_cast<uint8_t>(policy);
    switch (message_) {
      case add_to_text:
        if (text_.size() < protocol::max_case_name_bytes) text_ += static_cast<char>(byte);
        return;
      case select:
        suite.select(std::exchange(text_, {}));
        return guest.await_return();
      case begin_pass:
        return suite.begin_pass();
      case start_timer:
        return guest.await_return();
      case stop_timer:
        return guest.set_timer(false);
      case add_iterations:
        iterations_ = iterations_ << 8 | byte;
        return;
      case end_pass:
        return suite.end_pass(std::exchange(iterations_, 0));
      default:
        return suite.skip(std::exchange(text_, {}));
    }
  }

  void leave(uint8_t /*hook*/, Guest& guest, Suite& suite) override {
    if (message_ == start_timer) return guest.set_timer(true);
    guest[rax] = suite.iterations();
  }

 private:
  /// What it costs Python to free an object depends on where the object's arena lies among the megabytes. So each arena
  /// is offered a whole one.
  void align_arena(Guest& guest) {
    constexpr uint64_t arena_bytes = 1 << 20;
    if (guest[rdi] == 0 && guest[rsi] == arena_bytes) guest[rdi] = next_arena_ += arena_bytes;
  }

  uint64_t next_arena_ = 0x5520'0000'0000;  ///< Between the heap and the other mappings. It is only a hint.
  uint8_t message_ = 0;                     ///< The latest that the plug-in has sent.
  std::string text_;
  uint64_t iterations_ = 0;
};

constexpr auto environment =
    std::to_array<std::string_view>({"PYTHONDONTWRITEBYTECODE=1", "PYTHONHASHSEED=0", "LD_BIND_NOW=1"});

}  // namespace

constexpr Description pytest{.harness = protocol::Harness::pytest,
                             .title = "pytest-benchmark",
                             .hooks = hooks,
                             .environment = environment,
                             .make_driver = make<Pytest>};

}  // namespace whittle::harnesses
