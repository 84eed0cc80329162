#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace whittle::engine {

/// When a timer that runs on the real clock is due on the virtual one.
struct VirtualTimer {
  int clock = 0;
  bool is_armed = false;
  int64_t deadline = 0;
  int64_t interval = 0;
};

/// What the runtime knows of one open file. As in the kernel, descriptors that were duplicated from one share it.
struct OpenFile {
  enum class Kind : uint8_t {
    ordinary,
    standard_stream,  ///< The command was started with it.
    random_device,
    timer,
    signal_queue,
    listed_directory,  ///< A hermetic run has read it whole, and answers from `listing`.
    copy,              ///< It stands for the file of /proc or /sys that is its `original`.
  };

  Kind kind = Kind::ordinary;
  VirtualTimer timer;
  std::vector<char> listing;  ///< The directory's entries in order, as records of `getdents64`.
  size_t listing_position = 0;
  /// What the kernel's position was left at. It is the same, unless the file system would not seek there.
  int64_t kernel_position = 0;
  std::string original;
  bool was_read_to_end = false;  ///< Of a copy.
};

}  // namespace whittle::engine
