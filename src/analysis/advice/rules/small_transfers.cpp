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

struct Transfers {
  std::string_view name;
  Count calls = 0;
  Count cost = 0;
  std::optional<double> bytes;  ///< Of one call.
  bool enters_kernel = false;
};

Count calls_of(const Profile& profile, std::string_view system_call) {
  const auto found = std::ranges::find(profile.system_calls, system_call, &SystemCall::name);
  return found == profile.system_calls.end() ? 0 : found->calls;
}

/// What the instructions alone tell of a call.
std::optional<Transfers> small_transfer(const Reading& reading, const Direction& direction, const Call& call) {
  const auto goes_to = [&](Names names) { return reading.calls.goes_to_library(call, names); };
  const auto argument = [&](size_t index) { return constant_argument(reading.code, call.site, index).value_or(-1); };
  if (goes_to(direction.by_character)) return Transfers{.bytes = 1};
  if (goes_to(direction.system_calls) && static_cast<uint64_t>(argument(2)) <= few_bytes) {
    return Transfers{.bytes = argument(2), .enters_kernel = true};
  }
  const auto is_few = [](int64_t size) { return size > 0 && size <= few_buffered_bytes; };
  if (goes_to(direction.by_items) && is_few(argument(1)) && is_few(argument(2)) && is_few(argument(1) * argument(2))) {
    return Transfers{.bytes = argument(1) * argument(2)};
  }
  if (goes_to(direction.flushes) && calls_of(reading.profile, "write") >= call.calls) {
    return Transfers{.enters_kernel = true};
  }
  return std::nullopt;
}

std::string evidence_of(const Transfers& line, std::string_view verb) {
  const std::string calls = fmt::format("{} of {}", counted(line.calls, "call"), brief_name(line.name));
  const std::string bytes = line.bytes ? mean_text(*line.bytes) : "";
  const std::string size = fmt::format("{} {} byte{}", verb, bytes, bytes == "1" ? "" : "s");
  if (!line.enters_kernel) return fmt::format("{} {} each.", calls, size);
  return fmt::format("{} each enter the kernel{}. Its own work comes on top of this count.", calls,
                     line.bytes ? " to " + size : "");
}

Findings small_transfers(const Reading& reading, const Direction& direction) {
  constexpr Count many_calls = 100;
  std::map<OwnLine, Transfers> lines;
  for (const Call& call : reading.calls.of_own_code()) {
    const std::optional<Transfers> found = small_transfer(reading, direction, call);
    if (!found) continue;
    Transfers& line = lines.try_emplace(reading.code.line_of(call.site), *found).first->second;
    line.name = call.name;
    line.calls += call.calls;
    line.cost += reading.worth_of(call);
  }
  for (const auto& [place, line] : heap_lines(reading, direction.action)) {
    const double bytes = mean_of(line.counts.bytes, line.counts.calls);
    if (bytes > few_bytes) {
      // A flush that writes so much is sound.
      if (lines.contains(place) && !lines[place].bytes) lines.erase(place);
      continue;
    }
    const Count cost = lines.contains(place) ? std::max(lines[place].cost, line.cost) : line.cost;
    lines[place] = {line.own_callee.empty() ? direction.verb : line.own_callee, line.counts.calls, cost, bytes, true};
  }

  Findings findings;
  for (const auto& [place, line] : lines) {
    if (line.calls < many_calls) continue;
    findings.push_back(
        {.place = place,
         .at_most = line.cost,
         .is_estimate = !reading.calls.has_exact_costs(),
         .evidence = evidence_of(line, direction.verb),
         .advice = std::string(line.enters_kernel ? direction.advice_for_kernel : direction.advice_for_stdio),
         .counts = {{"calls", line.calls}, {"system_calls", line.enters_kernel ? line.calls : 0}}});
  }
  return findings;
}

}  // namespace

Findings small_reads(const Reading& reading) {
  constexpr auto system_calls = std::to_array<std::string_view>({"read", "pread", "pread64", "recv", "__read_chk"});
  constexpr auto by_character =
      std::to_array<std::string_view>({"getc", "fgetc", "getchar", "std::istream::get()", "std::istream::get(char&)"});
  constexpr auto by_items = std::to_array<std::string_view>({"fread"});
  return small_transfers(
      reading,
      {.action = HeapAction::read,
       .verb = "read",
       .system_calls = system_calls,
       .by_character = by_character,
       .by_items = by_items,
       .advice_for_kernel = "Read some kilobytes at a time into a buffer, and take the pieces from that.",
       .advice_for_stdio = "Read a block at a time, or use getc_unlocked if only one thread reads the stream."});
}

Findings small_writes(const Reading& reading) {
  constexpr auto system_calls = std::to_array<std::string_view>({"write", "pwrite", "pwrite64", "send"});
  constexpr auto by_character = std::to_array<std::string_view>({"putc", "fputc", "putchar"});
  constexpr auto by_items = std::to_array<std::string_view>({"fwrite"});
  constexpr auto flushes = std::to_array<std::string_view>({"fflush", "std::ostream::flush()"});
  return small_transfers(
      reading,
      {.action = HeapAction::write,
       .verb = "write",
       .system_calls = system_calls,
       .by_character = by_character,
       .by_items = by_items,
       .flushes = flushes,
       .advice_for_kernel = "Collect the output in a buffer, and write or flush it only when that is full or done.",
       .advice_for_stdio = "Write a block at a time, or use putc_unlocked if only one thread writes the stream."});
}

}  // namespace whittle
