#pragma once

// The translator's working picture of one fragment: about a function, found by following branches from one address.

#include <vector>

#include "engine/translate/translation.h"
#include "x86/decoder.h"

namespace whittle::engine {

struct Instruction {
  const x86::Shape* shape;
  uint16_t offset;
  x86::Flow flow;  ///< The shape's, but that a call to the next instruction falls through and a request is a service.
  bool leader;

  [[nodiscard]] bool is_transfer() const { return flow != x86::Flow::next && flow != x86::Flow::trap; }
};

struct Edge {
  enum class Kind : uint8_t {
    none,
    local,    ///< To `block`.
    known,    ///< To `entry`, in an earlier fragment.
    lazy,     ///< To a stub, until it is first taken.
    lookup,   ///< To a known address, but through the tables: that code may go away without this.
    dynamic,  ///< To wherever a register, memory or the runtime says.
  };
  Kind kind = Kind::none;
  uint16_t block = 0;
  Address target = 0;
  const Entry* entry = nullptr;

  /// Into the middle of another fragment's flow graph, which then has to be told how often.
  [[nodiscard]] bool joins_other_fragment() const { return kind == Kind::known && !entry->open; }
};

/// Where and how a counter is stepped.
struct Counter {
  enum class Way : uint8_t { none, add, increment, borrow, spill };
  Way way = Way::none;
  x86::Reg borrowed = x86::Reg::none;
  uint16_t before = 0;  ///< An instruction of the block, or their number for its end.
  uint32_t index = 0;
  protocol::Work weight;

  explicit operator bool() const { return way != Way::none; }
};

struct Block {
  uint16_t first = 0;  ///< In `Fragment::instructions`.
  uint16_t count = 0;
  uint16_t offset = 0;
  uint16_t size = 0;
  x86::Flow flow = x86::Flow::next;
  bool open = false;          ///< Entered from outside the flow graph: the fragment's start, or after a call.
  bool line_fetched = false;  ///< Every way here comes from the cache line that it starts in.
  Edge taken;
  Edge fall;
  Edge after_call;                   ///< Not part of the flow graph: a call need not return.
  const Entry* same_call = nullptr;  ///< An earlier fragment has this call; one copy keeps returns predictable.

  x86::FlagSet live_in = 0;
  x86::FlagSet live_out = 0;
  x86::FlagSet live_on_fall = 0;
  Counter counter;
  Counter fall_counter;
  protocol::Work potential;  ///< On entry.
  CacheAddress code = CacheAddress::none;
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

inline protocol::Work work_of(const TranslatorOptions& options, const x86::Shape& shape) {
  protocol::Work work{1};
  if (options.cache_sim && has_simple_accesses(shape))
    for_each_access(shape, [&](const x86::Access& access) { ++(access.write ? work.writes : work.reads); });
  return work;
}

struct Fragment {
  Fragment(const TranslatorOptions& options, const Directory& directory) : options(options), directory(directory) {}

  const TranslatorOptions& options;
  const Directory& directory;
  x86::Decoder decoder;
  /// Of every block so far, by its number. Kept only with --cache-sim: otherwise an Entry has room for all of it.
  std::vector<protocol::Work> earlier_potentials;

  Request request;
  Address base = 0;
  std::vector<Instruction> instructions;
  std::vector<Block> blocks;  ///< In the order of emission; the first is the requested one.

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
    return (shape.rip_relative ? end(instruction) : 0) + shape.displacement(bytes(instruction));
  }
  [[nodiscard]] std::span<const Instruction> body(const Block& block) const {
    return {instructions.data() + block.first, block.count};
  }
  [[nodiscard]] const Instruction& last(const Block& block) const { return body(block).back(); }
  [[nodiscard]] protocol::Work work(const Block& block) const {
    if (!options.cache_sim) return {block.count};
    protocol::Work sum;
    for (const Instruction& instruction : body(block)) sum += work_of(options, *instruction.shape);
    return sum;
  }
  [[nodiscard]] protocol::Work potential(const Entry& block) const {
    return options.cache_sim ? earlier_potentials[block.detail] : protocol::Work{block.potential};
  }
};

/// The first hook at or after `address`, or null.
const Hook* next_hook(const CodeView& code, Address address);

inline const Hook* hook_at(const CodeView& code, Address address) {
  const Hook* hook = code.hooks.empty() ? nullptr : next_hook(code, address);
  return hook != nullptr && hook->address == address ? hook : nullptr;
}

}  // namespace whittle::engine
