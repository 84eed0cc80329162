#pragma once

#include <ctime>
#include <string>
#include <vector>

#include "engine/translate/translation.h"

namespace whittle::engine {

/// One mapping of an ELF file's code, or all the code that has no file.
struct Image {
  uint32_t object = 0;  ///< Its number in the log.
  LoadBias bias;
  std::string path;
  uint64_t inode = 0;  ///< 0 where there is no file.
  timespec modified{};
  bool is_loader = false;
  bool hooks_known = false;
  std::vector<Hook> hooks;
};

}  // namespace whittle::engine
