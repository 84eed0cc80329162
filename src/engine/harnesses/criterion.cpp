// criterion, from 0.3. With `--profile-time` it analyses nothing and writes no files. It prints a benchmark's name, and
// then calls it with 1, 2, 4... iterations until a second has passed. A pass is one call of `Bencher::iter` or its kin,
// which are never inlined.
//
// Rust fixes no struct's layout, so the name comes from what is printed, and the iterations are in the one word that
// goes from 1 to 2 between the first two passes. Each pass first reads the clock, to see how much of the second it
// takes. That reading is moved, so that the warm-up takes none of it and the counted pass all.
//
// The timer is `WallTime`. Where that is inlined, or the benchmark times itself, clock_readings.h finds it.

#include <ctime>
#include <functional>
#include <set>

#include "engine/harnesses/clock_readings.h"
#include "engine/harnesses/flags.h"
#include "engine/harnesses/harness.h"

namespace whittle::harnesses {
namespace {

using enum x86::Reg;

// Each loop has two rows, for Rust's two ways to mangle names.
enum Hook : uint8_t { print, get_time, start, end, now, elapsed, raw_now, custom_loop, loop = 9, async_loop = 11 };
constexpr auto hooks = std::to_array<HookedFunction>({
    {"write", "write"},
    {"clock_gettime", "clock_gettime*"},
    {"WallTime", "<criterion::measurement::WallTime as *>::start"},
    {"WallTime", "<criterion::measurement::WallTime as *>::end"},
    {"7Instant3now", "*Instant*::now"},
    {"7Instant7elapsed", "*Instant*::elapsed"},
    {"8Timespec3now", "*Timespec*::now"},
    {"7bencher", "criterion::bencher::Bencher<M>::iter_custom*"},
    {"7bencher", "<criterion::bencher::Bencher*>::iter_custom*"},
    {"7bencher", "criterion::bencher::Bencher<M>::iter*"},
    {"7bencher", "<criterion::bencher::Bencher*>::iter*"},
    {"7bencher", "criterion::bencher::AsyncBencher<*>::iter*"},
    {"7bencher", "<criterion::bencher::AsyncBencher<*>>::iter*"},
});

using Bencher = std::array<uint64_t, 7>;

/// A `Bencher` is a loop's first argument. An `AsyncBencher` points to one on the stack, or is split into registers.
std::set<Address> places_of_bencher(Guest& guest, bool is_async) {
  if (!is_async) return {guest.address_in(rdi)};
  const auto is_on_stack = [&](Address place) { return place - guest.address_in(rsp) < 0x10000; };
  std::set<Address> places{guest.address_in(rdi), guest.address_in(rsi)};
  if (is_on_stack(guest.address_in(rdi))) {
    for (const Address place : guest.read<std::array<Address, 16>>(guest.address_in(rdi))) places.insert(place);
  }
  std::erase_if(places, std::not_fn(is_on_stack));
  return places;
}

class Criterion final : public Driver {
 public:
  void enter(uint8_t hook, Guest& guest, Suite& suite) override {
    const bool is_in_loop = guest.is_awaiting_return(loop_);
    if (hook >= custom_loop) {
      if (!is_in_loop && !suite.is_in_pass()) begin_loop(hook, guest, suite);
    } else if (hook == print) {
      if (!suite.is_in_pass()) notice_name(guest, suite);
    } else if (is_in_loop) {
      begin_reading(hook, guest, suite);
    }
  }

  void leave(uint8_t hook, Guest& guest, Suite& suite) override {
    if (hook >= custom_loop) return end_loop(guest, suite);
    if (hook == get_time) take_time(guest, suite);
    if (hook != reader_) return;
    reader_.reset();
    if (suite.pass() != Pass::counted) return;
    if (hook == start || (timer_ && timer_->runs())) guest.set_timer(true);
  }

 private:
  void notice_name(Guest& guest, Suite& suite) {
    constexpr std::string_view before = "Benchmarking ";
    if (guest[rdi] != 1 && guest[rdi] != 2) return;
    const std::string line = guest.read_text(guest.address_in(rsi), guest[rdx]);
    const size_t from = line.find(before);
    const size_t to = line.rfind(": Profiling for ");
    if (to == std::string::npos || from == std::string::npos || from + before.size() > to) return;
    suite.select(line.substr(from + before.size(), to - from - before.size()));
    has_name_ = true;
    has_wall_time_ = false;
    timer_.reset();
  }

  void begin_loop(uint8_t hook, Guest& guest, Suite& suite) {
    if (!has_name_) {
      guest.refuse(
          "criterion began a benchmark without printing its name; give the program `--bench --profile-time 1`, and no "
          "--test or --output-format");
    }
    if (suite.pass() == Pass::counted) fix_iterations(hook, guest, suite);
    if (suite.pass() != Pass::surplus) suite.begin_pass();
    loop_ = hook;
    loop_entry_ = guest.address_in(rsp);
    benchers_ = places_of_bencher(guest, is_async());
    readings_.clear();
    reader_.reset();
    open_starts_ = 0;
    guest.await_return();
  }

  void fix_iterations(uint8_t hook, Guest& guest, Suite& suite) {
    std::erase_if(ones_, [&](Address word) { return guest.read<uint64_t>(word) != 2; });
    if (hook != loop_ || ones_.size() != 1)
      return suite.skip("its number of iterations was not found; it must call `iter` or its kin just once");
    guest.write(*ones_.begin(), suite.iterations_for(0));
  }

  /// The functions that read the clock call each other, and only the outermost is a reading.
  void begin_reading(uint8_t hook, Guest& guest, Suite& suite) {
    if (hook == get_time) {
      time_ = guest.address_in(rsi);
      guest.await_return();
    }
    if (reader_ || (has_wall_time_ && !readings_.empty() && hook != start && hook != end)) return;
    reader_ = hook;
    guest.await_return();
    has_wall_time_ |= hook == start;
    if (hook == start) ++open_starts_;
    if (hook == end) --open_starts_;
    if (hook == end && is_async() && suite.pass() == Pass::surplus) guest.skip_time(1'000'000'000);
    readings_.push_back({guest.read<Address>(guest.address_in(rsp)), loop_entry_ - guest.address_in(rsp)});
    if (suite.pass() != Pass::counted || readings_.size() == 1) return;
    if (timer_) timer_->follow(readings_.back());
    if (hook == end || (timer_ && !timer_->runs())) guest.set_timer(false);
  }

  void take_time(Guest& guest, const Suite& suite) {
    if (!reader_ || static_cast<int>(guest[rax]) != 0) return;
    auto time = guest.read<timespec>(time_);
    readings_.back().nanoseconds = time.tv_sec * 1'000'000'000 + time.tv_nsec;
    // An executor may read the clock before criterion does, so there a third pass uses up the second.
    if (readings_.size() != 1 || is_async()) return;
    time.tv_sec += suite.pass() == Pass::warm_up ? 1'000'000 : -2;
    guest.write(time_, time);
  }

  void end_loop(Guest& guest, Suite& suite) {
    guest.set_timer(false);
    if (suite.pass() == Pass::surplus) return;
    const bool is_timed = suite.pass() == Pass::warm_up ? find_timer(guest) : !timer_ || timer_->was_regular();
    if (is_timed && open_starts_ <= 0) return suite.end_pass(suite.iterations_for(0));
    if (loop_ < loop) return suite.skip("its `iter_custom` does not return the time between two readings of the clock");
    suite.skip("its timer was not found; it must measure wall time, without LTO or an asynchronous `iter_custom`");
  }

  /// After the warm-up, which also shows the words that may be the iterations.
  bool find_timer(Guest& guest) {
    ones_.clear();
    for (const Address place : benchers_) {
      for (Address word = place; word != place + sizeof(Bencher); word += sizeof(uint64_t)) {
        if (guest.read<uint64_t>(word) == 1) ones_.insert(word);
      }
    }
    if (has_wall_time_ || is_async()) return has_wall_time_;
    timer_ = TimerOfReadings::find(readings_, guest.read<Bencher>(*benchers_.begin()));
    return timer_.has_value();
  }

  [[nodiscard]] bool is_async() const { return loop_ >= async_loop; }

  bool has_name_ = false;
  bool has_wall_time_ = false;
  std::optional<TimerOfReadings> timer_;
  std::set<Address> ones_;

  // Of the loop that runs, or else the last.
  uint8_t loop_ = loop;
  Address loop_entry_{};  ///< The stack pointer.
  std::set<Address> benchers_;
  std::vector<ClockReading> readings_;
  int64_t open_starts_ = 0;        ///< Some remain if `WallTime::end` is inlined and `start` is not.
  std::optional<uint8_t> reader_;  ///< The hook of the reading that is under way.
  Address time_{};                 ///< Where `clock_gettime` is to put it.
};

std::vector<std::string> arguments(std::span<const std::string> given, uint32_t /*iterations*/) {
  return flags_not_given({"--bench", "--profile-time=1"}, given);
}

constexpr auto signs = std::to_array<std::string_view>({"9criterion7bencher"});
// Without a folder for its results, criterion runs cargo to ask for one.
constexpr auto environment = std::to_array<std::string_view>({"CRITERION_HOME=target/criterion", "LD_BIND_NOW=1"});

}  // namespace

constexpr Description criterion{.harness = protocol::Harness::criterion,
                                .title = "criterion",
                                .signs = signs,
                                .runs_benchmark = "criterion::stats::",
                                .hooks = hooks,
                                .environment = environment,
                                .arguments = arguments,
                                .make_driver = make<Criterion>};

}  // namespace whittle::harnesses
