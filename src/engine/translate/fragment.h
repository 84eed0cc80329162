#pragma once

// The translator's working picture of one fragment. In the first tier that is about a function, found by following
// branches from one address. In the second it is many functions, and hot/unit_builder.h shows its further kinds of
// block.

#include <algorithm>
#include <vector>

#include "engine/translate/go_frame_pointer.h"
#include "engine/translate/translation.h"
#include "x86/decoder.h"

namespace whittle::engine {

struct Instruction {
  const x86::Shape* shape;
  uint32_t offset;  ///< From the fragment's base.
  /// The shape's, except that a call to the next instruction falls through, and a request is a service.
  x86::Flow flow;
  GoFramePointer go_frame_pointer;
  bool leader;  ///< It starts a block.

  /// It falls through, and a copy of its bytes does all that it needs.
  [[nodiscard]] bool is_plain() const {
    return shape->plain && flow == x86::Flow::next && go_frame_pointer == GoFramePointer::unconcerned;
  }
  [[nodiscard]] bool is_transfer() const { return flow != x86::Flow::next && flow != x86::Flow::trap; }
  /// It has its target in its bytes.
  [[nodiscard]] bool is_direct() const {
    using enum x86::Flow;
    return flow == jump || flow == branch || flow == counting_branch || flow == call;
  }
};

struct Edge {
  enum class Kind : uint8_t {
    none,
    local,       ///< To `block`.
    known,       ///< To `entry`, in an earlier fragment.
    lazy,        ///< To a stub, until it is first taken.
    unforeseen,  ///< To a stub, as `UnforeseenEdge` describes.
    lookup,      ///< To a known address, but through the landing tables, since its code may be dropped before ours.
    dynamic,     ///< To wherever a register, memory or the runtime says.
  };
  Kind kind = Kind::none;
  uint16_t block = 0;
  Address target{};
  const EntryPoint* entry = nullptr;

  [[nodiscard]] bool is_in_graph() const { return kind != Kind::none && kind != Kind::unforeseen; }
  /// The edge leads into the middle of another fragment's flow graph, which must be told how often it was taken.
  [[nodiscard]] bool joins_other_fragment() const { return kind == Kind::known && !entry->open; }
};

/// Where and how a counter is stepped.
struct Counter {
  /// From the cheapest to the dearest.
  enum class Way : uint8_t {
    none,
    add,        ///< The flags are dead.
    increment,  ///< Only the carry is live, which `inc` keeps.
    borrow,     ///< Through a register that the next instruction overwrites.
    spill,      ///< Through rcx, which is saved and restored.
  };
  static constexpr size_t way_count = static_cast<size_t>(Way::spill) + 1;

  Way way = Way::none;
  x86::Reg borrowed = x86::Reg::none;
  uint16_t before = 0;  ///< Which instruction of the block it precedes; after the last, their count.
  uint32_t index = 0;
  Work weight;

  explicit operator bool() const { return way != Way::none; }
};

/// A test that is made before one of a block's instructions, and that seldom leads out of the block.
struct Checkpoint {
  enum class Kind : uint8_t {
    none,
    alarm,           ///< Takes `amount` from the thread's patience. The flags are dead.
    return_address,  ///< Is `expected` still `amount` bytes above the stack pointer? The flags are dead.
    return_address_keeping_flags,
  };
  Kind kind = Kind::none;
  uint16_t before = 0;
  int32_t amount = 0;
  uint32_t expected = 0;

  explicit operator bool() const { return kind != Kind::none; }
};

struct Block {
  /// All but the first have no instructions, and are only in the second tier.
  enum class Role : uint8_t {
    code,
    door,  ///< Where `arrival` comes in.
    hook,  ///< What instruments add at a function's start.
    bet,   ///< Falls through if the indirect branch at `first` is about to go to `guess`.
  };
  uint16_t first = 0;  ///< In `Fragment::instructions`.
  uint16_t count = 0;
  uint32_t offset = 0;
  uint16_t size = 0;
  Role role = Role::code;
  x86::Flow flow = x86::Flow::next;
  bool open = false;          ///< Entered from outside the flow graph: the fragment's start, or after a call.
  bool line_fetched = false;  ///< Its tests of the simulated caches rely on the ways that lead here.
  Edge taken;
  Edge fall;
  Edge after_call;  ///< Not part of the flow graph: a call need not return.
  const EntryPoint* same_call =
      nullptr;  ///< An earlier fragment's copy of this call. Sharing it keeps returns predictable.

  x86::FlagSet live_in = 0;
  x86::FlagSet live_out = 0;
  x86::FlagSet live_on_fall = 0;
  x86::FlagSet live_on_taken = 0;
  Counter counter;
  Counter taken_counter;  ///< Only in the second tier.
  Counter fall_counter;
  Checkpoint checkpoint;
  Work potential;  ///< At its start.
  CacheAddress code = CacheAddress::none;
  bool is_patchable = false;  ///< As an EntryPoint.

  // Only in the second tier.
  Arrival arrival = Arrival::by_jump;
  bool is_inlined : 1 = false;    ///< It is a copy that serves one caller.
  bool inlines_call : 1 = false;  ///< Its call only pushes the return address.
  /// It follows a landing or a lost bet, and takes over their rcx, whose value is in its slot.
  bool finds_rcx_spilled : 1 = false;
  bool prefers_taken : 1 = false;  ///< Its conditional branch is better emitted with the opposite condition.
  uint32_t guess = 0;
  float runs = 0;  ///< How often it is expected to run, and to take its branch.
  float takes = 0;

  /// For a block that ends in a return or an indirect branch: whether it is known where that goes.
  [[nodiscard]] bool has_target() const { return taken.kind != Edge::Kind::dynamic; }
  /// Whether added code may leave the block just before this instruction. The program's state must be whole there.
  [[nodiscard]] bool may_leave_before(size_t index) const { return checkpoint && checkpoint.before == index; }
};

/// True where each run of the instruction makes each of its accesses once.
inline bool has_simple_accesses(const x86::Shape& shape) {
  return shape.accesses[0].size != 0 && !shape.repeats && shape.lanes.count == 0;
}

/// An instruction reads before it writes, whatever the order of its operands.
template <typename Visitor>
void for_each_access(const x86::Shape& shape, Visitor visit) {
  for (const bool writes : {false, true}) {
    for (const x86::Access& access : shape.accesses) {
      if (access.size != 0 && access.write == writes) visit(access);
    }
  }
}

inline Work work_of(const TranslatorOptions& options, const x86::Shape& shape) {
  Work work{1};
  if (!options.cache_sim || !has_simple_accesses(shape)) return work;
  for_each_access(shape,
                  [&](const x86::Access& access) { work += access.write ? Work{.writes = 1} : Work{.reads = 1}; });
  return work;
}

struct Fragment {
  Fragment(const TranslatorOptions& options, const CodeIndex& index) : options(options), index(index) {}

  const TranslatorOptions& options;
  const CodeIndex& index;
  x86::Decoder decoder;
  /// The potential of every block so far, by its number. Without --cache-sim, its EntryPoint has room for all of that.
  std::vector<Work> earlier_potentials;

  TranslationRequest request;
  Address base{};
  std::vector<Instruction> instructions;
  std::vector<Block> blocks;  ///< In the order of emission; the first is the requested one.

  [[nodiscard]] bool is_hot() const { return request.program != nullptr; }
  /// Whether the second tier could take this code, so that its alarms and samples are of use.
  [[nodiscard]] bool may_be_promoted() const {
    return options.has_second_tier() && request.code.stable && is_near(request.code.end);
  }
  [[nodiscard]] Address address(const Instruction& instruction) const { return base + instruction.offset; }
  [[nodiscard]] Address end(const Instruction& instruction) const {
    return address(instruction) + instruction.shape->length;
  }
  [[nodiscard]] const uint8_t* bytes(const Instruction& instruction) const {
    return request.code.at(address(instruction));
  }
  [[nodiscard]] Address branch_target(const Instruction& instruction) const {
    return end(instruction) + instruction.shape->immediate(bytes(instruction));
  }
  /// Where a RIP-relative or absolute operand points; for any other, its displacement.
  [[nodiscard]] Address operand_address(const Instruction& instruction) const {
    const x86::Shape& shape = *instruction.shape;
    return (shape.rip_relative ? end(instruction) : Address::null) + shape.displacement(bytes(instruction));
  }
  [[nodiscard]] std::span<const Instruction> body(const Block& block) const {
    return {instructions.data() + block.first, block.count};
  }
  [[nodiscard]] const Instruction& last(const Block& block) const { return body(block).back(); }
  /// True if the edge needs no jump, because its block is emitted straight after `from`.
  [[nodiscard]] bool leads_to_next(const Block& from, const Edge& edge) const {
    return edge.kind == Edge::Kind::local && &blocks[edge.block] == &from + 1;
  }
  /// True if the block sets rsp from elsewhere before it leaves: `longjmp`, an exception, a switch of stacks.
  [[nodiscard]] bool loads_stack_pointer(const Block& block) const {
    return std::ranges::any_of(body(block), [](const Instruction& each) { return each.shape->loads_stack_pointer; });
  }
  /// Of the function in which the block ends. One that has such a role has a hook at its end too.
  [[nodiscard]] protocol::GoRole go_role(const Block& block) const {
    const auto next = std::ranges::upper_bound(request.code.hooks, address(last(block)), {}, &Hook::address);
    return next == request.code.hooks.begin() ? protocol::GoRole::none : std::prev(next)->go_role;
  }
  /// True if the block's branch is emitted with the opposite condition, so that the way that runs needs one jump or
  /// none.
  [[nodiscard]] bool is_inverted(const Block& block) const {
    return (is_hot() ? block.prefers_taken : block.fall.kind == Edge::Kind::unforeseen) && !ticks(block);
  }
  /// The edge by which the block's code runs on at its end, and that edge's counter.
  [[nodiscard]] const Edge& onward(const Block& block) const { return is_inverted(block) ? block.taken : block.fall; }
  [[nodiscard]] const Counter& onward_counter(const Block& block) const {
    return is_inverted(block) ? block.taken_counter : block.fall_counter;
  }
  [[nodiscard]] bool branches_back(const Block& block) const {
    using enum x86::Flow;
    return (block.flow == jump || block.flow == branch || block.flow == counting_branch) &&
           branch_target(last(block)) <= address(last(block));
  }
  /// True if the block's branch has a known target, and taking it is a tick.
  [[nodiscard]] bool ticks(const Block& block) const {
    return options.ticks && (branches_back(block) || (block.flow == x86::Flow::indirect_jump && block.has_target()));
  }
  [[nodiscard]] Work work(const Block& block) const {
    if (!options.cache_sim) return {block.count};
    Work sum;
    for (const Instruction& instruction : body(block)) sum += work_of(options, *instruction.shape);
    return sum;
  }
  [[nodiscard]] Work potential(const EntryPoint& block) const {
    return options.cache_sim ? earlier_potentials[block.block] : Work{block.potential};
  }
};

}  // namespace whittle::engine
