#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/files.h"
#include "engine/protocol/settings.h"
#include "profile/cost_table.h"

namespace whittle {

enum class Engine : uint8_t { native, cachegrind };

/// What to run and how to count it. option_table.cpp says how a user sets each part.
struct RunOptions {
  std::vector<std::string> command;
  Path executable;  ///< For the engines: the file that `command[0]` means. `measure` fills it in.
  Path directory;   ///< Empty for the current one.

  /// The options that the engine takes just as they are given. `settings_for` fills in the rest from the members below.
  protocol::Settings settings;
  std::optional<Engine> engine;           ///< By default the native one, if this build has it.
  std::optional<protocol::CpuModel> cpu;  ///< Only where the user has named a model.
  std::vector<std::string> environment;   ///< NAME=VALUE, laid over the caller's or the clean one.
  std::vector<std::string> region_functions;
  std::string process;  ///< Count only processes of this name.
  std::string only_case;
  bool has_schedule = false;  ///< The user has named one, so a harness implies none.
  uint64_t repeat = 1;        ///< For `whittle run` alone; `measure` runs the command once.
  uint32_t seeds = 1;         ///< How many seeds to run under, from `settings.seed` on. `measure` uses only the first.
  bool no_source = false;
  std::vector<std::string> source_map;  ///< OLD=NEW: the source that was compiled in OLD is now in NEW.

  // Descriptors for the program's standard streams.
  int input = 0;
  int output = 1;
  int errors = 2;

  /// With a timeout the command gets its own process group, which is killed when the time is up.
  std::optional<std::chrono::milliseconds> timeout;
  /// Called a few times a second during a long run, with the instructions counted so far.
  std::function<void(Count)> on_progress;
};

}  // namespace whittle
