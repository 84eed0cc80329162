#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "engine/runtime/system/virtual_timer.h"

namespace whittle::engine {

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

  /// What is at the other end, where tasks take turns.
  enum class Channel : uint8_t {
    unknown,
    file,  ///< It is always ready.
    inside,
    loopback,
    listener,  ///< Anyone may connect to it.
    outside,
    inherited,  ///< Processes outside the run share its flags.
  };

  Kind kind = Kind::ordinary;
  Channel channel = Channel::unknown;
  uint16_t server_port = 0;  ///< Of a client, where tasks take turns. The kernel forgets it when the connection ends.
  VirtualTimer timer;
  std::vector<char> listing;  ///< The directory's entries in order, as records of `getdents64`.
  size_t listing_position = 0;
  /// What the kernel's position was left at. It is the same, unless the file system would not seek there.
  int64_t kernel_position = 0;
  std::string original;
  bool was_read_to_end = false;  ///< Of a copy.
  bool is_perf_map = false;
  std::string unfinished_line;  ///< Of a perf map.
};

}  // namespace whittle::engine
