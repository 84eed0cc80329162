// Reading or writing a few bytes at a time: by a system call each, or by a call into stdio each.

#include "analysis/advice/heap_sites.h"
#include "analysis/advice/rules/rules.h"

namespace whittle {
namespace {

using Names = std::span<const std::string_view>;

constexpr uint64_t few_bytes = 256;
constexpr int64_t few_buffered_bytes = 8;

struct Direction {
  HeapAction action;
  std::string_view verb;
  Names system_calls;  ///< Their third argument is the size.
  Names by_character;
  Names by_items;  ///< Their second and third arguments multiply to the size.
  Names flushes;
  std::string_view advice_for_kernel;
  std::string_view advice_for_stdio;
};

/// What the layers of stdio, iostream or the like spend on passing one small piece straight to the kernel, at most.
/// Much of that is in calls through pointers, or in the next call, which finds the buffer empty.
constexpr double dearest_flush = 400;

struct Transfers {
  std::set<std::string_view> names;
  Count calls = 0;
  Count cost = 0;
  Count bytes = 0;
  bool is_estimate = false;
};
using Lines = std::map<OwnLine, Transfers>;

class Finder {
 public:
  Finder(const Reading& reading, const Direction& direction) : reading_(reading), direction_(direction) {}

  Findings find() && {
    add_calls();
    add_flushes();
    add_watched();
    Findings findings;
    const auto add = [&](const Lines& lines, std::string_view advice, bool enters_kernel, const auto& evidence) {
      constexpr Count many_calls = 100;
      for (const auto& [place, line] : lines) {
        if (line.calls < many_calls) continue;
        findings.push_back({.place = place,
                            .at_most = line.cost,
                            .is_estimate = line.is_estimate || !reading_.calls.has_exact_costs(),
                            .evidence = evidence(line) + (enters_kernel ? " The kernel's work comes on top." : ""),
                            .advice = std::string(advice),
                            .counts = {{"calls", line.calls}, {"system_calls", enters_kernel ? line.calls : 0}}});
      }
    };
    const auto size = [&](const Transfers& line) {
      return fmt::format("{} {} on average.", direction_.verb, bytes_text(mean_of(line.bytes, line.calls)));
    };
    add(by_stdio_, direction_.advice_for_stdio, false, [&](const Transfers& line) {
      return fmt::format("{} of {} {}", counted(line.calls, "call"), names_text(line.names), size(line));
    });
    add(by_kernel_, direction_.advice_for_kernel, true,
        [&](const Transfers& line) { return fmt::format("{} {}", counted(line.calls, "system call"), size(line)); });
    add(flushes_, direction_.advice_for_kernel, true, [&](const Transfers& line) {
      return fmt::format("Calls of {} make {}{}.", names_text(line.names),
                         reading_.calls.has_exact_costs() ? "" : "up to ", counted(line.calls, "system call"));
    });
    return findings;
  }

 private:
  [[nodiscard]] int64_t argument(const Call& call, size_t index) const {
    return constant_argument(reading_.code, call.site, index).value_or(-1);
  }

  void add_call(Lines& lines, const Call& call, int64_t bytes) const {
    Transfers& line = lines[reading_.code.line_of(call.site)];
    line.names.insert(call.name);
    line.calls += call.calls;
    line.bytes += call.calls * bytes;
    line.cost += reading_.worth_of(call);
  }

  /// Those whose size the instructions alone tell.
  void add_calls() {
    const Calls& calls = reading_.calls;
    for (const Call& call : calls.to_library(direction_.by_character)) add_call(by_stdio_, call, 1);
    const auto is_few = [](int64_t size) { return size > 0 && size <= few_buffered_bytes; };
    for (const Call& call : calls.to_library(direction_.by_items)) {
      const int64_t size = argument(call, 1);
      const int64_t items = argument(call, 2);
      if (is_few(size) && is_few(items) && is_few(size * items)) add_call(by_stdio_, call, size * items);
    }
    for (const Call& call : calls.to_library(direction_.system_calls)) {
      if (static_cast<uint64_t>(argument(call, 2)) <= few_bytes) add_call(by_kernel_, call, argument(call, 2));
    }
  }

  /// A flush with nothing to write stays out of the kernel. Without `--calls`, it is taken to enter only if the run has
  /// a `write` to spare for every flush.
  void add_flushes() {
    const std::vector<Call> flushes = reading_.calls.to_library(direction_.flushes);
    const std::vector<SystemCall>& made = reading_.profile.system_calls;
    const auto writes = std::ranges::find(made, "write", &SystemCall::name);
    Count to_spare = writes == made.end() ? 0 : writes->calls;
    for (const Call& call : reading_.calls.to_library(direction_.system_calls)) to_spare -= call.calls;
    for (const Call& call : flushes) to_spare -= call.calls;
    for (const Call& call : flushes) {
      const Count entering = reading_.calls.system_calls_of(call).value_or(to_spare >= 0 ? call.calls : 0);
      Transfers& line = flushes_[reading_.code.line_of(call.site)];
      line.names.insert(call.name);
      line.calls += entering;
      line.cost += times(entering, dearest_flush);
      line.is_estimate = true;
    }
  }

  /// What `--heap` saw replaces what was inferred.
  void add_watched() {
    for (const auto& [place, line] : heap_lines(reading_, direction_.action)) {
      const bool is_flush = flushes_.erase(place) != 0;
      const Count calls = line.counts.calls;
      if (mean_of(line.counts.bytes, calls) > few_bytes) continue;
      const Count most = times(calls, dearest_flush);
      const Count through_layers = is_flush ? most : std::min(most, times(line.own_cost, 1.5));
      by_kernel_[place] = {{},
                           calls,
                           line.is_direct ? line.cost : std::max(line.cost, through_layers),
                           line.counts.bytes,
                           !line.is_direct};
    }
  }

  const Reading& reading_;
  const Direction& direction_;
  Lines by_stdio_;
  Lines by_kernel_;
  Lines flushes_;
};

}  // namespace

Findings small_reads(const Reading& reading) {
  constexpr auto system_calls = std::to_array<std::string_view>({"read", "pread", "pread64", "recv", "__read_chk"});
  constexpr auto by_character =
      std::to_array<std::string_view>({"getc", "fgetc", "getchar", "std::istream::get()", "std::istream::get(char&)"});
  constexpr auto by_items = std::to_array<std::string_view>({"fread"});
  const Direction direction{
      .action = HeapAction::read,
      .verb = "read",
      .system_calls = system_calls,
      .by_character = by_character,
      .by_items = by_items,
      .advice_for_kernel = "Read some kilobytes at a time into a buffer, and take the pieces from that.",
      .advice_for_stdio = "Read a block at a time, or use getc_unlocked if only one thread reads the stream."};
  return Finder(reading, direction).find();
}

Findings small_writes(const Reading& reading) {
  constexpr auto system_calls = std::to_array<std::string_view>({"write", "pwrite", "pwrite64", "send"});
  constexpr auto by_character = std::to_array<std::string_view>({"putc", "fputc", "putchar"});
  constexpr auto by_items = std::to_array<std::string_view>({"fwrite"});
  constexpr std::string_view endl =
      "std::basic_ostream<char, std::char_traits<char> >& std::endl<char, std::char_traits<char> >"
      "(std::basic_ostream<char, std::char_traits<char> >&)";
  constexpr auto flushes = std::to_array<std::string_view>({"fflush", "std::ostream::flush()", endl});
  const Direction direction{
      .action = HeapAction::write,
      .verb = "write",
      .system_calls = system_calls,
      .by_character = by_character,
      .by_items = by_items,
      .flushes = flushes,
      .advice_for_kernel = "Collect the output in a buffer, and write or flush it only when that is full or done.",
      .advice_for_stdio = "Write a block at a time, or use putc_unlocked if only one thread writes the stream."};
  return Finder(reading, direction).find();
}

}  // namespace whittle
