#pragma once

// Gives the runtimes translations that were made for other processes, or in earlier runs. docs/internals/store.md has
// the design.

#include <map>
#include <set>

#include "engine/launcher/function_answers.h"
#include "engine/launcher/store_folder.h"

namespace whittle::launcher {

class CodeStore {
 public:
  /// `settings` are the launcher's own, and not the arena's copy.
  CodeStore(const SharedArena& arena, const protocol::Settings& settings, Shelves& shelves,
            const FunctionAnswers& functions)
      : arena_(arena), settings_(settings), shelves_(shelves), functions_(functions) {}

  [[nodiscard]] std::vector<size_t> slots_with_queries() const;
  void answer_query_in(size_t slot);

  /// Has the runtimes ask again for those pieces that may be worth making anew.
  void withdraw_outgrown_pieces();
  /// Throws MalformedBytes if the program has written over what the runtimes were told.
  void check_listing() const;
  /// Leaves this run's pieces and lessons for later runs.
  void save();

 private:
  struct Shelf {
    Digest key;
    const Piece* piece = nullptr;
    bool has_new_piece = false;
    bool has_new_shortfall = false;
    std::vector<uint32_t> lines;  ///< The lines of the arena's listing that lead to this shelf.
  };
  struct Line {
    protocol::WantedCode code;
    uint32_t shelf;
    protocol::PieceExtent piece;
  };
  /// A copy of a runtime's query.
  struct Question {
    std::string path;
    protocol::WantedCode code;
    Address address;
    LoadBias bias;
  };
  class Source;

  protocol::StoreAnswer answer(const Question& question);
  /// `key` is made from the file's status.
  std::optional<Digest> settled_digest(const Source& source, Digest key);
  uint32_t shelf_for(Digest key);
  [[nodiscard]] bool repays_reading(uint32_t shelf, uint32_t bytes) const;
  [[nodiscard]] bool is_outgrown(uint32_t shelf) const;
  [[nodiscard]] engine::Lessons lessons_in_piece(uint32_t shelf) const;
  bool has_news(uint32_t shelf, const engine::Lessons& known);
  void remake_piece_if_it_gains(uint32_t shelf, const Source& source);
  [[nodiscard]] uint64_t room() const;
  const Piece& keep(Piece piece);
  void list(const protocol::WantedCode& code, uint32_t shelf);
  void show_in_listing(const Shelf& shelf, protocol::PieceExtent piece);

  const SharedArena& arena_;
  const protocol::Settings& settings_;
  Shelves& shelves_;
  const FunctionAnswers& functions_;
  StoreFolder folder_;
  std::vector<Shelf> by_number_;
  std::map<Digest, uint32_t> numbers_;
  std::vector<Line> lines_;
  std::map<Digest, Digest> digests_;  ///< Of the code of files that have settled, by a key made from their status.
  std::map<Digest, uint32_t> latest_shelves_;  ///< Of files that have not settled, by the same key.
  std::set<uint32_t> pieces_with_blocks_shown_;
  uint64_t next_offset_ = protocol::pieces_offset;
};

}  // namespace whittle::launcher
