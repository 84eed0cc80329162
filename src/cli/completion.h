#pragma once

// Tab completion is worked out here, from the commands' descriptions, so that each shell needs only a few lines.

#include <span>
#include <string>
#include <vector>

#include "cli/command.h"

namespace whittle::cli {

struct Completion {
  struct Candidate {
    std::string word;
    std::string description;
  };
  std::vector<Candidate> candidates;
  bool files = false;        ///< File names fit too.
  size_t command_words = 0;  ///< If not 0, this many last words are another program's command line.
};

/// What could stand for the last of `words`, which follow the program's name. That word may be empty.
Completion complete(const std::vector<Command>& commands, std::span<const std::string> words);

}  // namespace whittle::cli
