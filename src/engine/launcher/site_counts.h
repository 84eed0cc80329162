#pragma once

// Counts by instruction, gathered from every process. They stay by block until the end: the same blocks of the same
// libraries come up in process after process.

#include <absl/container/flat_hash_map.h>

#include <span>
#include <vector>

#include "engine/protocol/arena.h"
#include "engine/protocol/records.h"
#include "engine/protocol/vdso.h"
#include "profile/profile.h"

namespace whittle::launcher {

struct Place {
  Index object = no_index;
  FileAddress address = FileAddress::unknown;

  auto operator<=>(const Place&) const = default;
  template <typename Hash>
  friend Hash AbslHashValue(Hash hash, const Place& place) {
    return Hash::combine(std::move(hash), place.object, place.address);
  }
};

/// Instructions that follow each other.
struct Stretch {
  Place start;
  std::span<const uint8_t> lengths;
  const uint8_t* bytes = nullptr;
};

class SiteCounts {
 public:
  /// Lets what follows merge with what earlier spaces added. A run of one process so never pays for the index.
  void start_space();
  void add(const Stretch& stretch, Count times);
  void add(Place place, Event event, Count count);

  [[nodiscard]] std::vector<bool> objects_used(size_t objects) const;
  /// Fills in the sites and their costs, with each object renumbered by `final_objects`. `Sys` goes to each `syscall`
  /// instruction outside the vDSO. Returns false if a count was negative, and is now zero.
  bool write_to(Profile& profile, std::span<const Index> final_objects, std::span<const Event> events,
                Index vdso) const;

 private:
  struct Counted {
    Place start;
    Count times;
    uint32_t pool_offset;  ///< Of the lengths, and then the bytes.
    uint16_t instructions;
    uint16_t size;
    uint32_t same_start;  ///< Another of these, or no_index.
  };

  [[nodiscard]] bool matches(const Counted& counted, const Stretch& stretch, size_t size) const;
  void expand(const Counted& counted, std::vector<Site>& sites, std::vector<Count>& counts) const;

  std::vector<Counted> stretches_;
  std::vector<uint8_t> pool_;
  absl::flat_hash_map<Place, uint32_t> by_start_;
  uint32_t indexed_ = 0;  ///< The stretches before this one are in `by_start_`.
  absl::flat_hash_map<std::pair<Place, Event>, Count> probes_;
};

/// The site that starts at `place`, and the one that has `place` among its bytes; no_index where none ran.
Index site_at(const Profile& profile, Place place);
Index site_holding(const Profile& profile, Place place);

}  // namespace whittle::launcher
