#pragma once

#include <string>
#include <vector>

#include "engine/translate/translation.h"

namespace whittle::engine {

/// One mapping of an ELF file's code, or all the code that has no file.
struct Image {
  uint32_t object = 0;  ///< Its number in the log.
  LoadBias bias;
  Address file_start{};        ///< Where the file's first byte would lie, if all of it were mapped like the code.
  std::string path;            ///< As the launcher sees it.
  std::string own_path;        ///< As the process saw it, which differs under another root. It may be empty.
  protocol::FileVersion file;  ///< Zeros where there is no file.
  bool is_loader = false;
  bool hooks_known = false;
  std::vector<Hook> hooks;

  /// The same code, after the program has moved it.
  [[nodiscard]] Image moved(Address from, Address to) const {
    Image image = *this;
    image.bias = LoadBias::between(bias.in_file(from), to);
    image.file_start += to - from;
    for (Hook& hook : image.hooks) hook.address += to - from;
    return image;
  }
};

}  // namespace whittle::engine
