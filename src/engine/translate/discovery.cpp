#include "engine/translate/discovery.h"

#include <algorithm>

#include "engine/translate/sequences.h"

namespace whittle::engine {

using x86::Flow;

bool Discovery::run() {
  const TranslationRequest& request = fragment_.request;
  fragment_.base = request.address - std::min(reach, request.address - request.code.begin);
  limit_ = std::min(request.code.end, request.address + reach);

  pending_.assign(1, request.address);
  distant_.clear();
  explore_pending();
  // Compilers put unlikely code far ahead, and most of it never runs. If it does after all, a fragment of its own costs
  // a counter and a jump more. That matters only in code that runs very often.
  if (!distant_.empty() && (request.code.is_for_store() || may_repeat())) {
    while (!distant_.empty() && fragment_.instructions.size() < max_instructions) {
      pending_.swap(distant_);
      explore_pending();
    }
  }
  if (fragment_.instructions.empty()) return false;

  mark_leaders();
  form_blocks();
  for (Block& block : fragment_.blocks) connect(block);
  for (const Instruction& found : fragment_.instructions) instruction_at_[found.offset] = 0;
  return true;
}

// First in, first out: should the fragment grow too large, what is nearest to its start is in it.
void Discovery::explore_pending() {
  for (size_t next = 0; next < pending_.size(); ++next) explore(pending_[next]);  // NOLINT(modernize-loop-convert)
  pending_.clear();
}

/// Whether what has been found has a loop, or may be part of an interpreter's.
bool Discovery::may_repeat() const {
  return std::ranges::any_of(fragment_.instructions, [&](const Instruction& each) {
    return each.flow == Flow::indirect_jump ||
           (each.flow == Flow::branch && fragment_.branch_target(each) <= fragment_.address(each));
  });
}

Instruction* Discovery::local(Address address) {
  if (address < fragment_.base || address >= limit_) return nullptr;
  const uint16_t position = instruction_at_[address - fragment_.base];
  return position == 0 ? nullptr : &fragment_.instructions[position - 1];
}

void Discovery::explore(Address address) {
  const CodeView& code = fragment_.request.code;
  const Hook* hook = next_hook(code.hooks, address + 1);
  const Address stop = hook != nullptr ? std::min(limit_, hook->address) : limit_;
  const size_t run_start = fragment_.instructions.size();
  bool leader = true;
  // However full the fragment is, it has room for the first instruction of a function that it loops to.
  const size_t room = std::max(max_instructions, hook_at(code.hooks, address) != nullptr ? run_start + 1 : 0);
  while (address < stop && fragment_.instructions.size() < room) {
    const auto offset = static_cast<uint16_t>(address - fragment_.base);
    if (instruction_at_[offset] != 0) return;
    const x86::Shape* shape = fragment_.decoder.decode(code.from(address));
    if (shape == nullptr) return;
    const Flow flow = flow_at(fragment_.options, code, address, *shape);
    const Instruction instruction{shape, offset, flow, go_frame_pointer_at(code, address, *shape), leader};
    if (code.is_for_store() && !can_be_stored(instruction)) return;
    fragment_.instructions.push_back(instruction);
    // Such a branch must start a fragment of its own, which will reach further back.
    if (flow != Flow::next && code.stable && loops_to_hook(fragment_.instructions.back()) &&
        fragment_.branch_target(instruction) < fragment_.base) {
      return fragment_.instructions.pop_back();
    }
    instruction_at_[offset] = static_cast<uint16_t>(fragment_.instructions.size());
    leader = flow != Flow::next;
    if (leader && !follow(run_start)) return;
    address += shape->length;
    if (code.is_for_store() && !code.is_foreseen(address)) return;
  }
}

/// Stored code is moved by adding to its fields of 32 bits, so all that it names must be near.
bool Discovery::can_be_stored(const Instruction& instruction) const {
  if (instruction.shape->rip_relative) return is_near(fragment_.operand_address(instruction));
  return !instruction.is_direct() || is_near(fragment_.branch_target(instruction));
}

Flow flow_at(const TranslatorOptions& options, const CodeView& code, Address address, const x86::Shape& shape) {
  if (shape.flow == Flow::call && shape.immediate(code.at(address)) == 0) return Flow::next;
  if (shape.is_pause && options.ticks) return Flow::service;
  // `int` with any vector but that of 32-bit system calls just raises a signal.
  constexpr uint8_t interrupt = 0xcd;
  constexpr uint8_t system_call_vector = 0x80;
  if (shape.service == x86::Service::legacy_mode && shape.immediate_size == 1) {
    const uint8_t* const vector = code.at(address) + shape.immediate_offset;
    if (vector[-1] == interrupt && *vector != system_call_vector) return Flow::trap;
  }
  if (shape.may_end_request) {
    // Valgrind's marker is four rotations of rdi that add up to none, before an `xchg rbx, rbx`.
    static constexpr std::array<uint8_t, 16> rotations = {0x48, 0xc1, 0xc7, 3,  0x48, 0xc1, 0xc7, 13,
                                                          0x48, 0xc1, 0xc7, 61, 0x48, 0xc1, 0xc7, 51};
    const Address marker = address - rotations.size();
    if (code.contains(marker) && std::ranges::equal(rotations, code.from(marker).first(16))) return Flow::service;
  }
  return shape.flow;
}

/// Queues where the newest instruction may go. True if decoding should go on after it.
bool Discovery::follow(size_t run_start) {
  const Instruction& instruction = fragment_.instructions.back();
  if (loops_to_hook(instruction) && fragment_.branch_target(instruction) >= fragment_.base)
    pending_.push_back(fragment_.branch_target(instruction));
  if (!fragment_.options.uses(Optimisation::speculation)) return false;
  const Address next = fragment_.end(instruction);
  switch (instruction.flow) {
    case Flow::jump:
      if (!is_tail_call(run_start)) consider(fragment_.branch_target(instruction));
      return false;
    case Flow::branch:
    case Flow::counting_branch:
      consider(fragment_.branch_target(instruction));
      return is_new(next, false);
    case Flow::call:
    case Flow::indirect_call:
      return earlier_copy(instruction) == nullptr && !precedes_padding(instruction) && is_new(next, true);
    case Flow::service:
      return is_new(next, true);
    default:
      return false;
  }
}

void Discovery::consider(Address target) {
  if (target < fragment_.base || target >= limit_ || local(target) != nullptr) return;
  const CodeView& code = fragment_.request.code;
  if (hook_at(code.hooks, target) != nullptr || (code.is_for_store() && !code.is_foreseen(target)) ||
      !is_new(target, false))
    return;
  constexpr uint64_t close_bytes = 128;
  const Instruction& branch = fragment_.instructions.back();
  const bool is_distant = branch.flow == Flow::branch && target > fragment_.end(branch) + close_bytes;
  (is_distant ? distant_ : pending_).push_back(target);
}

// Under `--calls` every function has a hook, so it ends at the next. The routines of `--heap` and `--string-work` have
// their ends marked. Any other hook takes a second arrival at one depth for the same call.
bool Discovery::counts_each_arrival(Address address) const {
  const Hook* hook = fragment_.options.announces_calls() ? hook_at(fragment_.request.code.hooks, address) : nullptr;
  constexpr uint8_t has_marked_end = protocol::FunctionStart::heap | protocol::FunctionStart::string;
  return hook != nullptr && (fragment_.options.calls || (hook->roles & has_marked_end) != 0);
}

// A loop back to a function's first instruction is no call, so the fragment needs a copy of that place without what the
// hook adds. The answer depends on the branch alone, and not on how the code happens to be cut into fragments.
bool Discovery::loops_to_hook(const Instruction& branch) const {
  if (!fragment_.options.announces_calls() || !branch.is_direct() || branch.flow == Flow::call) return false;
  const Address from = fragment_.address(branch);
  const Address target = fragment_.branch_target(branch);
  if (from - target > reach || !counts_each_arrival(target)) return false;
  const Hook* next = next_hook(fragment_.request.code.hooks, target + 1);
  return (next == nullptr || next->address > from) && !follows_epilogue(branch);
}

bool Discovery::follows_epilogue(const Instruction& jump) const {
  if (&jump == fragment_.instructions.data()) return false;
  const Instruction& before = *(&jump - 1);
  return before.shape->releases_stack && fragment_.end(before) == fragment_.address(jump);
}

bool Discovery::is_new(Address address, bool must_be_open) const {
  return external_edge(address, EntryPoint::Kind::block, must_be_open).kind != Edge::Kind::known;
}

// A jump after an epilogue, or a long one from a function that does nothing else, probably leads to another function.
// That is better off as a fragment of its own, which starts with the entry point that its callers need.
bool Discovery::is_tail_call(size_t run_start) const {
  const std::vector<Instruction>& found = fragment_.instructions;
  if (follows_epilogue(found.back())) return true;
  const bool whole_function = run_start == 0 && std::ranges::count(found, true, &Instruction::leader) == 1;
  return whole_function && fragment_.request.arrival == Arrival::by_call && found.back().shape->immediate_size > 1;
}

// A call that is followed by padding probably never returns, and what comes after it is another function.
bool Discovery::precedes_padding(const Instruction& call) const {
  const CodeView& code = fragment_.request.code;
  const x86::Shape* next = fragment_.decoder.decode(code.from(fragment_.end(call)));
  return next == nullptr || next->padding;
}

const EntryPoint* Discovery::earlier_copy(const Instruction& call) const {
  if (!fragment_.request.code.stable || !fragment_.options.uses(Optimisation::linking)) return nullptr;
  const EntryPoint* landing = fragment_.index.find(fragment_.end(call), EntryPoint::Kind::return_landing);
  return landing != nullptr && landing->call_length == call.shape->length ? landing : nullptr;
}

void Discovery::mark_leaders() {
  const auto lead = [&](Address address) {
    if (Instruction* instruction = local(address)) instruction->leader = true;
  };
  std::vector<Instruction>& found = fragment_.instructions;
  for (size_t index = 0; index < found.size(); ++index) {
    const Instruction& instruction = found[index];
    const Flow flow = instruction.flow;
    if (flow == Flow::jump || flow == Flow::branch || flow == Flow::counting_branch) {
      lead(fragment_.branch_target(instruction));
    }
    const bool runs_on =
        index + 1 < found.size() && found[index + 1].offset == instruction.offset + instruction.shape->length;
    if (!runs_on) lead(fragment_.end(instruction));
  }
}

void Discovery::form_blocks() {
  const std::vector<Instruction>& found = fragment_.instructions;
  // The compiler's order keeps its fall-throughs free. What lies before the start wraps round to the end.
  leaders_.resize(found.size() + 1);
  size_t count = 0;
  for (uint32_t index = 0; index < found.size(); ++index) {
    leaders_[count] = (found[index].offset - found.front().offset) << 16 | index;
    count += found[index].leader ? 1 : 0;
  }
  leaders_.resize(count);
  if (!std::ranges::is_sorted(leaders_)) std::ranges::sort(leaders_);

  std::vector<Block>& blocks = fragment_.blocks;
  blocks.resize(count);
  block_of_instruction_.resize(found.size());
  for (size_t position = 0; position < count; ++position) {
    const auto first = static_cast<uint16_t>(leaders_[position]);
    size_t end = first + 1;
    while (end < found.size() && !found[end].leader) ++end;
    const Instruction& last = found[end - 1];
    Block& block = blocks[position];
    block.first = first;
    block.count = static_cast<uint16_t>(end - first);
    block.offset = found[first].offset;
    block.size = static_cast<uint16_t>(last.offset + last.shape->length - block.offset);
    block.flow = last.flow;
    block_of_instruction_[first] = static_cast<uint16_t>(position);
  }
  blocks.front().open = true;
}

Edge Discovery::taken_edge(const Instruction& branch) {
  const CodeView& code = fragment_.request.code;
  const Address target = fragment_.branch_target(branch);
  if (hook_at(code.hooks, target) == nullptr) return edge_to(target, false);
  // Generated code has few hooks, and none at a function's end.
  const bool can_tell = code.stable && counts_each_arrival(target);
  const bool is_loop = can_tell ? loops_to_hook(branch) : !follows_epilogue(branch);
  return is_loop && local(target) != nullptr ? local_edge(target)
                                             : external_edge(target, EntryPoint::Kind::block, true);
}

void Discovery::connect(Block& block) {
  const Instruction& last = fragment_.last(block);
  const Address next = fragment_.end(last);
  switch (block.flow) {
    case Flow::next:
    case Flow::trap:
      block.fall = edge_to(next, false);
      break;
    case Flow::branch:
    case Flow::counting_branch:
      block.fall = edge_to(next, false);
      [[fallthrough]];
    case Flow::jump:
      block.taken = taken_edge(last);
      break;
    case Flow::call:
    case Flow::indirect_call:
      block.taken = block.flow == Flow::call
                        ? external_edge(fragment_.branch_target(last), EntryPoint::Kind::call_entry, false)
                        : Edge{Edge::Kind::dynamic};
      block.same_call = earlier_copy(last);
      if (block.same_call == nullptr) block.after_call = edge_to(next, true);
      break;
    case Flow::service:
      edge_to(next, true);  // Opens the block that the runtime will look up.
      [[fallthrough]];
    case Flow::indirect_jump:
    case Flow::ret:
      block.taken = {Edge::Kind::dynamic};
      break;
  }
  if (block.flow != Flow::branch || !fragment_.request.code.is_for_store()) return;
  leave_out_if_unforeseen(block.taken);
  leave_out_if_unforeseen(block.fall);
}

void Discovery::leave_out_if_unforeseen(Edge& edge) const {
  if (edge.kind == Edge::Kind::lazy && !fragment_.request.code.is_foreseen(edge.target))
    edge.kind = Edge::Kind::unforeseen;
}

Edge Discovery::edge_to(Address target, bool must_be_open) {
  const Instruction* instruction = local(target);
  // Code that runs on into a function calls it.
  if (instruction == nullptr || !instruction->leader || (fragment_.request.code.stable && counts_each_arrival(target)))
    return external_edge(target, EntryPoint::Kind::block, must_be_open);
  const Edge edge = local_edge(target);
  if (must_be_open) fragment_.blocks[edge.block].open = true;
  return edge;
}

Edge Discovery::local_edge(Address target) {
  return {Edge::Kind::local, block_of_instruction_[local(target) - fragment_.instructions.data()], target};
}

Edge Discovery::external_edge(Address target, EntryPoint::Kind kind, bool must_be_open) const {
  const CodeView& code = fragment_.request.code;
  if (code.has_undoable_links) return {.kind = Edge::Kind::lazy, .target = target};
  if (!code.stable || !code.contains(target) || !fragment_.options.uses(Optimisation::linking)) {
    return {.kind = Edge::Kind::lookup, .target = target};
  }
  const EntryPoint* entry = fragment_.index.find(target, kind);
  if (entry == nullptr || (must_be_open && !entry->open)) return {.kind = Edge::Kind::lazy, .target = target};
  return {.kind = Edge::Kind::known, .target = target, .entry = entry};
}

}  // namespace whittle::engine
