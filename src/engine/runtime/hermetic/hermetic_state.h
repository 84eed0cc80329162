#pragma once

#include <array>
#include <map>
#include <vector>

#include "engine/protocol/handover.h"
#include "engine/translate/directory.h"

namespace whittle::engine {

struct HermeticThread {
  int32_t id = 0;
  uint64_t random = 0;
  Address id_wanted_at = 0;
  int64_t charged_instructions = 0;  ///< That the clock has moved on for.
  int64_t recount_debt = 0;
};

/// A directory's entries in order, as records of `getdents64`.
struct Listing {
  std::vector<char> records;
  size_t position = 0;
};

struct VirtualTimer {
  enum class Kind : uint8_t { alarm, posix, descriptor };
  int64_t deadline = 0;
  int64_t interval = 0;
};

struct HermeticProcess {
  int32_t id = 0;
  bool malloc_has_key = false;
  std::array<protocol::DescriptorRole, 1024> roles{};
  std::map<int, Listing> listings;
  std::map<int, int> stand_ins;  ///< For standard streams that `epoll` will not watch.
  std::map<std::pair<VirtualTimer::Kind, int>, VirtualTimer> timers;
  std::map<std::pair<VirtualTimer::Kind, int>, int> timer_clocks;

  [[nodiscard]] protocol::DescriptorRole role(uint64_t descriptor) const {
    return static_cast<uint32_t>(descriptor) < roles.size() ? roles[static_cast<uint32_t>(descriptor)]
                                                            : protocol::DescriptorRole::ordinary;
  }
};

}  // namespace whittle::engine
