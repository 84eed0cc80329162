#pragma once

// Valgrind's command line. Each option is honoured, or is known to change nothing that whittle writes, or is refused.

#include <span>
#include <string>
#include <vector>

#include "engine/protocol/settings.h"
#include "engine/protocol/valgrind_settings.h"

namespace whittle::valgrind {

using Tool = protocol::ValgrindTool;

/// The defaults are those of Valgrind 3.19.
struct Arguments {
  enum class Request : uint8_t { run, help, version };

  Request request = Request::run;
  Tool tool = Tool::none;
  std::vector<std::string> command;

  bool quiet = false;
  std::string log_file;  ///< If it is empty, messages go to `log_descriptor`.
  int log_descriptor = 2;
  bool silences_forks = false;
  bool traces_children = false;
  std::string skipped_children;

  bool cache_sim = false;
  bool branch_sim = false;
  protocol::CacheGeometry i1 = protocol::usual_first_level;
  protocol::CacheGeometry d1 = protocol::usual_first_level;
  protocol::CacheGeometry ll = protocol::usual_last_level;

  bool instruments_at_start = true;
  bool collects_at_start = true;
  std::vector<std::string> toggles;

  std::string output_file;
  bool dumps_lines = true;
  bool dumps_addresses = false;
  bool compresses_names = true;
  bool combines_dumps = false;
  bool separates_threads = false;
  bool skips_plt = true;
};

/// `standing` are the options from the environment and from files, which the command line overrides. Throws
/// `bad_input`, naming the option.
Arguments parse_arguments(std::span<const std::string> words, std::span<const std::string> standing = {});

struct OptionHelp {
  std::string name;
  std::string value_name;  ///< Empty for a flag.
  std::vector<std::string> choices;
  std::string help;
};

/// The options that have an effect.
std::vector<OptionHelp> option_help();

}  // namespace whittle::valgrind
