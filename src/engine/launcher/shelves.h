#pragma once

#include <deque>
#include <map>
#include <set>

#include "engine/launcher/piece.h"

namespace whittle::launcher {

/// What the runtimes have had to translate by themselves, of one shelf's code, since its piece was made.
struct Shortfall {
  engine::Lessons lessons;
  uint64_t cost = 0;  ///< In instructions translated.
};

/// The store as the logs see it: the pieces that they name, and what they teach. code_store.h decides what to do with
/// that. A number from a log is checked by the function that takes it.
class Shelves {
 public:
  /// Returns its number.
  uint32_t add_shelf(Shortfall so_far);
  const Piece& add_piece(Piece piece);

  [[nodiscard]] const Piece& piece_at(uint32_t page) const;
  Shortfall& shortfall(uint32_t shelf);

  void note_arrival(const protocol::ArrivalRecord& arrival);
  /// For the fragments that one address space has translated.
  template <typename Fragments>
  void charge_for(const Fragments& fragments) {
    std::map<uint32_t, uint64_t> costs;
    for (const LoggedFragment& fragment : fragments) {
      if (fragment.record.shelf != protocol::no_number)
        costs[fragment.record.shelf] += fragment.record.instructions + cost_of_fragment;
    }
    for (const auto& [shelf, cost] : costs) charge(shelf, cost + cost_of_starting);
  }
  /// `passages` are the times that each of its blocks ran.
  void note_execution(const LoggedFragment& fragment, std::span<const int64_t> passages);

  /// Those whose cost has grown since the last call.
  std::set<uint32_t> take_charged() { return std::exchange(charged_, {}); }

 private:
  static constexpr uint64_t cost_of_fragment = 20;
  /// The first translation in a process finds the decoder and all its tables cold.
  static constexpr uint64_t cost_of_starting = 1500;

  void charge(uint32_t shelf, uint64_t cost);

  std::deque<Shortfall> shortfalls_;
  std::map<uint32_t, Piece> pieces_;  ///< By page.
  std::set<uint32_t> charged_;
};

}  // namespace whittle::launcher
