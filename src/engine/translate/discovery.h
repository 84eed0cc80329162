#pragma once

#include <array>
#include <vector>

#include "engine/translate/fragment.h"

namespace whittle::engine {

/// What `Instruction::flow` is to be for the instruction at `address`.
x86::Flow flow_at(const TranslatorOptions& options, const CodeView& code, Address address, const x86::Shape& shape);

/// Finds a fragment's instructions, cuts them into blocks and resolves the edges between those.
///
/// Discovery is a guess about what will run, so it never fails on what it meets. Data, or an address that cannot be
/// read, becomes an edge to a stub, and is an error only if the program really goes there. Code for the store
/// needs no guess: it has only the instructions that are known to run.
class Discovery {
 public:
  /// How far a fragment reaches to either side of its first instruction.
  static constexpr uint64_t reach = 32'000;
  static constexpr size_t max_instructions = 2'000;

  explicit Discovery(Fragment& fragment) : fragment_(fragment) {}

  /// False where not even the first instruction decodes.
  bool run();

 private:
  void explore_pending();
  void explore(Address address);
  [[nodiscard]] bool may_repeat() const;
  [[nodiscard]] bool can_be_stored(const Instruction& instruction) const;
  bool follow(size_t run_start);
  void consider(Address target);
  [[nodiscard]] bool counts_each_arrival(Address address) const;
  [[nodiscard]] bool loops_to_hook(const Instruction& branch) const;
  [[nodiscard]] bool follows_epilogue(const Instruction& jump) const;
  [[nodiscard]] bool is_new(Address address, bool must_be_open) const;
  [[nodiscard]] bool is_tail_call(size_t run_start) const;
  [[nodiscard]] bool precedes_padding(const Instruction& call) const;
  [[nodiscard]] const EntryPoint* earlier_copy(const Instruction& call) const;
  Instruction* local(Address address);

  void mark_leaders();
  void form_blocks();
  Edge taken_edge(const Instruction& branch);
  void connect(Block& block);
  void leave_out_if_unforeseen(Edge& edge) const;
  Edge local_edge(Address target);
  Edge edge_to(Address target, bool must_be_open);
  [[nodiscard]] Edge external_edge(Address target, EntryPoint::Kind kind, bool must_be_open) const;

  Fragment& fragment_;
  Address limit_{};
  std::vector<Address> pending_;
  std::vector<Address> distant_;   ///< Targets of conditional branches that lie far ahead.
  std::vector<uint32_t> leaders_;  ///< Each is its place in the order of emission, above the index of its instruction.
  std::vector<uint16_t> block_of_instruction_;
  /// For each offset, one more than the index of the instruction that starts there.
  std::array<uint16_t, 2 * reach> instruction_at_;
};

}  // namespace whittle::engine
