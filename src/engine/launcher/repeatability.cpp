#include "engine/launcher/repeatability.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "engine/launcher/damage.h"

namespace whittle::launcher {
namespace {

bool is_ordered_by_turns(const VaryingInput& input) {
  return input.kind == InputKind::threads || input.kind == InputKind::signal || input.kind == InputKind::processes;
}

/// Those that are not counted matter too, since all share the clock and the supply of IDs. So do children of `vfork`,
/// which run beside their parent once they have made an exec.
bool had_several_processes(const RunTotals& totals) {
  const auto pid_of = [](const auto& numbered) { return numbered.second.process.pid; };
  return std::ranges::adjacent_find(totals.processes, std::not_equal_to(), pid_of) != totals.processes.end();
}

/// What a run that takes no turns has left to the kernel's scheduler.
std::optional<std::string> what_ran_freely(const Profile& profile, const RunTotals& totals) {
  const auto& inputs = profile.varying_inputs;
  const auto is_later_thread = [](const Thread& thread) { return thread.number > 1; };
  if (std::ranges::count(inputs, InputKind::threads, &VaryingInput::kind) != 0 ||
      std::ranges::any_of(profile.threads, is_later_thread)) {
    return "its threads were free to run in parallel";
  }
  if (had_several_processes(totals)) return "its processes were free to run in parallel";
  const auto signal = std::ranges::find(inputs, InputKind::signal, &VaryingInput::kind);
  if (signal == inputs.end()) return std::nullopt;
  return fmt::format("{} could have arrived at another instruction", signal->what);
}

std::vector<std::string> unrepeatable_calls_in(const protocol::Header& header) {
  std::vector<std::string> names;
  for (size_t number = 0; number < header.unrepeatable_calls.size(); ++number) {
    if (header.unrepeatable_calls[number] != 0) names.push_back(system_call_name(number));
  }
  return names;
}

}  // namespace

void judge_repeatability(Profile& profile, const protocol::Header& header, const RunTotals& totals) {
  profile.repeatable = totals.settings.hermetic;
  if (!totals.settings.hermetic) return;

  const std::vector<std::string> calls = unrepeatable_calls_in(header);
  if (!calls.empty()) {
    profile.warnings.push_back(
        fmt::format("--hermetic could not fix what the program got from {}, so the count may vary; try --repeat",
                    fmt::join(calls, ", ")));
  }
  if (totals.settings.takes_turns()) {
    std::erase_if(profile.varying_inputs, is_ordered_by_turns);
    if (header.unrepeatable.times != 0) profile.mark_unrepeatable(copy_of_text(header.unrepeatable.text));
  } else if (const std::optional<std::string> reason = what_ran_freely(profile, totals)) {
    profile.mark_unrepeatable(*reason + R"(; use --schedule turns, or schedule = "turns" in whittle.toml)");
  }
  if (!calls.empty()) profile.mark_unrepeatable(fmt::format("it called {}", calls.front()));
  if (!profile.complete) profile.mark_unrepeatable("it was not counted completely");
}

}  // namespace whittle::launcher
