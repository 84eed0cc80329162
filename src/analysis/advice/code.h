#pragma once

// The code that ran, as the rules read it. A profile has only the instructions that ran, so every walk here stays on
// paths that the program took.

#include <deque>
#include <ranges>

#include "analysis/advice/advice.h"
#include "analysis/flow/control_flow.h"
#include "symbols/elf/instruction_set.h"

namespace whittle {

/// A function as the linker knows it, with its `.cold` part.
struct CodeSymbol {
  Index function = no_index;
  Index entry = no_index;  ///< Its first site.
  Count entries = 0;
  Count cost = 0;  ///< Of its own instructions.
  std::vector<Index> sites;
};

class Code {
 public:
  Code(const Profile& profile, size_t instruction_event);

  [[nodiscard]] const Profile& profile() const { return profile_; }
  [[nodiscard]] Count total() const { return total_; }
  /// A finding that could save less than this is not worth anyone's time.
  [[nodiscard]] Count least_saving() const { return std::max<Count>(total_ / 10'000, 1000); }
  [[nodiscard]] Count runs(Index site) const { return profile_.site_costs[site][event_]; }
  [[nodiscard]] Count instructions_in(std::span<const Count> costs) const { return costs[event_]; }

  /// Whether any of the user's code has lines. If not, every function that the system did not bring is taken as theirs.
  [[nodiscard]] bool has_own_lines() const { return has_own_lines_; }
  /// Also true of library code that is inlined at a line of the user's.
  [[nodiscard]] bool is_own(Index site) const { return own_frames_[profile_.sites[site].frame] != no_index; }
  [[nodiscard]] bool is_own_frame(Index frame) const { return own_frames_[frame] == frame; }
  /// Whether the user wrote the very line of this instruction.
  [[nodiscard]] bool is_written_by_user(Index site) const { return is_own_frame(profile_.sites[site].frame); }
  [[nodiscard]] bool is_own(const CodeSymbol& symbol) const;
  /// For a site that `is_own`.
  [[nodiscard]] OwnLine line_of(Index site) const;
  [[nodiscard]] OwnLine definition_of(const CodeSymbol& symbol) const;

  [[nodiscard]] std::span<const CodeSymbol> symbols() const { return symbols_; }
  [[nodiscard]] const CodeSymbol& symbol_at(Index site) const { return symbols_[symbol_of_site_[site]]; }
  /// Null if none of its instructions ran.
  [[nodiscard]] const CodeSymbol* symbol_of(Index function) const;
  [[nodiscard]] std::string_view name_of(const CodeSymbol& symbol) const;

  /// Whether the profile has the bytes of instructions, for a processor that whittle knows. All below needs that.
  [[nodiscard]] bool has_instructions() const { return instructions_ != nullptr; }
  [[nodiscard]] const CallingConvention& convention() const { return instructions_->calling_convention; }
  [[nodiscard]] const Operation& operation(Index site) const;
  /// The user's instructions of this role that ran often enough to matter.
  [[nodiscard]] std::vector<Index> own_sites(Operation::Role role) const;
  // These three give no_index where that instruction never ran.
  [[nodiscard]] Index target_of(Index site) const;
  [[nodiscard]] Index next(Index site) const;
  /// The instruction that always runs just before this one, if there is only one.
  [[nodiscard]] Index previous(Index site) const;

  /// Whether the profile has branch counts. All below needs that.
  [[nodiscard]] bool has_flow() const { return !block_of_site_.empty(); }
  [[nodiscard]] const ControlFlow& flow() const { return flow_; }
  [[nodiscard]] Index block_index(Index site) const { return block_of_site_[site]; }
  [[nodiscard]] const FlowBlock& block_at(Index site) const { return flow_.blocks[block_index(site)]; }
  /// How often a conditional branch jumped.
  [[nodiscard]] Count taken(Index site) const;

 private:
  void find_own_code();
  void find_symbols();

  const Profile& profile_;
  size_t event_;
  Count total_;
  const InstructionSet* instructions_ = nullptr;
  std::vector<Index> own_frames_;
  bool has_own_lines_ = false;
  std::vector<CodeSymbol> symbols_;
  std::vector<Index> symbol_of_site_;
  std::vector<Index> symbol_of_function_;
  ControlFlow flow_;
  std::vector<Index> block_of_site_;
  // Most sites are too cold to be asked about, so each is decoded when it first is.
  mutable std::vector<const Operation*> operation_of_site_;
  mutable std::deque<Operation> operations_;
};

inline auto sites_of(const FlowBlock& block) { return std::views::iota(block.first_site, block.end_site); }

}  // namespace whittle
