#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "engine/launcher/log_reader.h"
#include "engine/launcher/piece.h"
#include "engine/launcher/site_counts.h"
#include "profile/profile.h"

namespace whittle::launcher {

/// What a space's log says of the time between two clearings of its code cache: the code, what each counter means, and
/// who used each bank. Most spaces have only one. Each record is checked against those before it.
///
/// The first of a forked space numbers its counters and blocks on from its parent's, which must outlive it.
class Generation {
 public:
  struct Sizes {
    uint32_t counters = protocol::fixed_counters;
    uint32_t blocks = 0;
  };
  struct Fragment : LoggedFragment {
    Index object;               ///< Its number in the run.
    uint32_t block_origin = 0;  ///< What must be added to the numbers by which its edges name blocks.
    std::span<const Index> objects_of_parts;

    [[nodiscard]] ObjectAddress address_of(uint32_t offset) const;
  };
  /// A piece of stored code, where one cache has taken it.
  struct TakenPiece {
    const Piece* piece;
    Index object;
    FileAddress mapping;
    uint32_t first_block = 0;
    uint32_t first_counter = 0;

    /// As if it had been in the log.
    [[nodiscard]] Fragment fragment(const engine::StoredFragment& stored) const;
  };
  struct Lease : protocol::LeaseRecord {
    std::string region_name;  ///< "outer/inner"; empty outside every region.
  };

  /// Comes before all else. The fork was made when the parent had these sizes.
  void continue_from(const Generation& parent, Sizes inherited);

  /// `copy` holds the fragment's arrays.
  void add(Fragment fragment, std::vector<Index> objects_of_parts, const LogCopy& copy);
  void add(const protocol::EarlyExitRecord& early_exit);
  void add(const TakenPiece& taken);
  void add(Lease lease);

  [[nodiscard]] Sizes sizes() const;
  [[nodiscard]] const Sizes& inherited() const { return inherited_; }
  /// Null unless it began with a fork.
  [[nodiscard]] const Generation* parent() const { return parent_; }

  // ---- Its own or an ancestor's ----

  [[nodiscard]] Fragment fragment_with_block(uint32_t block) const;
  /// For a counter that is neither fixed nor an early exit's.
  [[nodiscard]] Fragment fragment_with_counter(uint32_t counter) const;
  /// These two give null for other counters.
  [[nodiscard]] const TakenPiece* piece_with_counter(uint32_t counter) const;
  [[nodiscard]] const protocol::EarlyExitRecord* early_exit_with_counter(uint32_t counter) const;
  /// Adds what so many steps of a counter come to.
  void add_steps(protocol::Totals& totals, uint32_t counter, int64_t steps) const;
  /// Whether any of its fragments could have been stored.
  [[nodiscard]] bool has_lessons() const;

  // ---- Its own ----

  [[nodiscard]] const std::vector<Fragment>& fragments() const { return fragments_; }
  [[nodiscard]] const std::vector<TakenPiece>& pieces() const { return pieces_; }
  [[nodiscard]] const std::vector<protocol::EarlyExitRecord>& early_exits() const { return early_exits_; }
  /// All of a bank's leases have one phase and one region.
  [[nodiscard]] const std::map<uint32_t, std::vector<Lease>>& leases_by_bank() const { return leases_by_bank_; }

 private:
  void add_meanings(std::span<const protocol::CounterMeaning> meanings);
  /// The generation that introduced the thing of this kind and number.
  [[nodiscard]] const Generation& origin_of(uint32_t Sizes::* kind, uint32_t number) const;

  const Generation* parent_ = nullptr;
  Sizes inherited_;
  uint32_t blocks_ = 0;
  std::vector<protocol::CounterMeaning> meanings_;
  std::vector<Fragment> fragments_;
  std::deque<std::vector<Index>> objects_of_parts_;
  bool has_own_lessons_ = false;
  std::vector<TakenPiece> pieces_;
  std::vector<LogCopy> copies_;
  std::vector<protocol::EarlyExitRecord> early_exits_;
  std::map<uint32_t, std::vector<Lease>> leases_by_bank_;
};

}  // namespace whittle::launcher
