#include "engine/translate/hot/unit_builder.h"

#include <utility>

#include "engine/translate/hot/layout.h"

namespace whittle::engine {
namespace {

using x86::Flow;
using Kind = EntryPoint::Kind;
using Role = Block::Role;

/// Past either, nothing more is inlined or bet on. So all that is numbered within a fragment stays within 16 bits.
constexpr size_t plenty_of_blocks = 12'000;
constexpr size_t plenty_of_instructions = 24'000;

Edge local(uint16_t block, Address target) { return {Edge::Kind::local, block, target}; }

}  // namespace

void UnitBuilder::build() {
  entered_.resize(root_.body.stretches.size());
  closed_doors_.resize(root_.body.stretches.size());
  add_blocks(root_);
  connect(root_);
  add_doors();
  lay_out(fragment_, ranks_, profile_.thresholds.hot / 4);
}

// ---- Blocks ----

uint16_t UnitBuilder::add(const Block& block) {
  blocks_.push_back(block);
  ranks_.push_back(rank_);
  return static_cast<uint16_t>(blocks_.size() - 1);
}

uint16_t UnitBuilder::add_empty(Role role, Address address, float runs) {
  return add({.offset = static_cast<uint32_t>(address), .role = role, .runs = runs});
}

void UnitBuilder::add_blocks(Copy& copy) {
  const Body& body = copy.body;
  const bool is_inlined = copy.caller != nullptr;
  const size_t first_instruction = fragment_.instructions.size();
  fragment_.instructions.insert(fragment_.instructions.end(), body.instructions.begin(), body.instructions.end());
  copy.first_block = static_cast<uint16_t>(blocks_.size());
  for (const Body::Stretch& stretch : body.stretches) {
    if (!is_inlined) rank_ = static_cast<uint32_t>(copy.entries.size());
    copy.entries.push_back(add({.first = static_cast<uint16_t>(first_instruction + stretch.first),
                                .count = stretch.count,
                                .offset = static_cast<uint32_t>(stretch.start),
                                .size = static_cast<uint16_t>(stretch.end - stretch.start),
                                .flow = body.code(stretch).back().flow,
                                .checkpoint = stretch.checkpoint,
                                .is_inlined = is_inlined,
                                .runs = stretch.runs * copy.scale}));
    blocks_.back().checkpoint.expected = static_cast<uint32_t>(copy.return_address);
  }
  if (!fragment_.options.calls) return;
  for (uint16_t& entry : copy.entries) {
    const Address start{blocks_[entry].offset};
    if (hook_at(program_.code_at(start)->hooks, start) == nullptr) continue;
    rank_ = ranks_[entry];
    const uint16_t hook = add_empty(Role::hook, start, blocks_[entry].runs);
    blocks_[hook].is_inlined = is_inlined;
    blocks_[hook].fall = local(std::exchange(entry, hook), start);
  }
}

void UnitBuilder::connect(Copy& copy) {
  auto index = copy.first_block;
  for (const Body::Stretch& stretch : copy.body.stretches) {
    // Only `connect_ways` adds blocks, so this stays valid in the other cases.
    Block& block = blocks_[index];
    const Instruction last = fragment_.last(block);
    rank_ = ranks_[index];
    if (block.flow == Flow::next) {
      block.fall = edge_to(copy, stretch.end, block.runs);
    } else if (block.flow == Flow::jump) {
      block.taken = edge_to(copy, fragment_.branch_target(last), block.runs);
    } else if (block.flow == Flow::branch) {
      const HotProfile::Ending ending = profile_.ending_at(stretch.end);
      block.takes = block.runs * (ending.runs == 0 ? 0.5F : ending.takes() / ending.runs);
      block.fall = branch_to(copy, stretch.end, block.runs - block.takes);
      // A tick comes between the branch and its target, so that cannot be a mere way out of the block.
      const Address target = fragment_.branch_target(last);
      block.taken = fragment_.ticks(block) ? edge_to(copy, target, block.takes) : branch_to(copy, target, block.takes);
    } else if (block.flow == Flow::ret) {
      block.taken =
          copy.caller == nullptr ? Edge{Edge::Kind::dynamic} : edge_to(*copy.caller, copy.return_address, block.runs);
    } else {
      connect_ways(copy, stretch, index);
    }
    ++index;
  }
}

// ---- Edges ----

Edge UnitBuilder::edge_to(Copy& copy, Address target, float times) {
  const Body::Stretch* stretch = copy.body.stretch_at(target);
  if (stretch == nullptr) return outside_edge(target, false);
  const size_t index = stretch - copy.body.stretches.data();
  if (copy.caller == nullptr) entered_[index] += times;
  return local(copy.entries[index], target);
}

/// For one side of a conditional branch.
Edge UnitBuilder::branch_to(Copy& copy, Address target, float times) {
  const bool is_unforeseen = copy.body.stretch_at(target) == nullptr && program_.code_at(target) != nullptr &&
                             (copy.caller != nullptr || times < profile_.thresholds.warm);
  return is_unforeseen ? Edge{.kind = Edge::Kind::unforeseen, .target = target} : edge_to(copy, target, times);
}

Edge UnitBuilder::outside_edge(Address target, bool must_be_open) {
  const CodeView* code = program_.code_at(target);
  if (code == nullptr) return {.kind = Edge::Kind::lookup, .target = target};
  const EntryPoint* entry = program_.entry_at(target, Kind::block);
  if (entry == nullptr || (!entry->open && (must_be_open || hook_at(code->hooks, target) != nullptr)))
    return {.kind = Edge::Kind::lazy, .target = target};
  return {.kind = Edge::Kind::known, .target = target, .entry = entry};
}

/// A function of another fragment may yet be translated again, so a call of it is linked only when it is first made.
Edge UnitBuilder::call_edge(Address target, float times) {
  const Body::Stretch* stretch = root_.body.stretch_at(target);
  if (stretch == nullptr)
    return {.kind = program_.code_at(target) != nullptr ? Edge::Kind::lazy : Edge::Kind::lookup, .target = target};
  uint16_t& door = closed_doors_[stretch - root_.body.stretches.data()];
  if (door == 0) {
    door = add_door(target, Arrival::by_call, 0);
    blocks_[door].open = false;
  }
  blocks_[door].runs += times;
  blocks_[door].fall = edge_to(root_, target, times);
  return local(door, target);
}

/// From the landing of a real call.
Edge UnitBuilder::return_edge(Address return_address, float times) {
  if (root_.body.stretch_at(return_address) == nullptr) return outside_edge(return_address, true);
  const uint16_t door = add_door(return_address, Arrival::by_jump, times);
  blocks_[door].finds_rcx_spilled = true;
  return local(door, return_address);
}

// ---- Calls and indirect jumps ----

/// Leaves the block's last instruction out of it, and returns the empty block that now follows.
uint16_t UnitBuilder::split_off_transfer(uint16_t block) {
  const Instruction transfer = fragment_.last(blocks_[block]);
  Block& rest = blocks_[block];
  --rest.count;
  rest.size -= transfer.shape->length;
  rest.flow = Flow::next;
  if (rest.count == 0) return block;
  const uint16_t empty = add_empty(Role::bet, fragment_.address(transfer), rest.runs);
  blocks_[block].fall = local(empty, fragment_.address(transfer));
  return empty;
}

/// A block of nothing but the last instruction of `like`.
uint16_t UnitBuilder::add_transfer(const Block& like, float runs) {
  Instruction transfer = fragment_.last(like);
  transfer.leader = false;
  fragment_.instructions.push_back(transfer);
  return add({.first = static_cast<uint16_t>(fragment_.instructions.size() - 1),
              .count = 1,
              .offset = transfer.offset,
              .size = transfer.shape->length,
              .flow = transfer.flow,
              .is_inlined = like.is_inlined,
              .runs = runs});
}

void UnitBuilder::connect_ways(Copy& copy, const Body::Stretch& stretch, uint16_t block) {
  std::array<Way, 2> ways = stretch.ways;
  const Block whole = blocks_[block];
  const Instruction transfer = fragment_.last(whole);
  const Address address = fragment_.address(transfer);
  if (copy.caller == nullptr &&
      (blocks_.size() > plenty_of_blocks || fragment_.instructions.size() > plenty_of_instructions))
    ways = {whole.flow == Flow::call ? Way{fragment_.branch_target(transfer), 1} : Way()};
  if (ways[0].share == 0) return leave_to_tables(copy, block, true);
  if (!ways[0].is_bet) return send(copy, block, ways[0]);

  // A call by the tables would have no landing of its own here, and each return from it would be mispredicted. If that
  // is an exit instead, it is noticed when it becomes common. But an exit must not lead back to the bet, or to a
  // hook.
  const bool has_real_call = whole.flow == Flow::indirect_call && ways[0].inlined == nullptr;
  const bool is_at_hook = hook_at(program_.code_at(address)->hooks, address) != nullptr;
  const bool misses_leave = whole.is_inlined ? !is_at_hook : has_real_call && whole.count > 1;

  uint16_t bet = split_off_transfer(block);
  float left = whole.runs;
  for (size_t each = 0; each < ways.size() && ways[each].share != 0; ++each) {
    const Way& way = ways[each];
    const bool is_last = each + 1 == ways.size() || ways[each + 1].share == 0;
    const uint16_t hit = add_transfer(whole, whole.runs * way.share);
    const float misses = std::max(left - blocks_[hit].runs, 0.F);
    Edge miss{.kind = Edge::Kind::unforeseen, .target = address};
    if (!is_last || !misses_leave) {
      miss = local(is_last ? add_transfer(whole, misses) : add_empty(Role::bet, address, misses), address);
      blocks_[miss.block].finds_rcx_spilled = true;
      if (is_last)
        leave_to_tables(copy, miss.block, !has_real_call && (ways[0].inlined == nullptr || !ways[0].inlined->is_stub));
    }
    blocks_[bet] = {.first = blocks_[hit].first,
                    .offset = transfer.offset,
                    .role = Role::bet,
                    .taken = miss,
                    .fall = local(hit, address),
                    .is_inlined = whole.is_inlined,
                    .finds_rcx_spilled = each != 0,
                    .guess = static_cast<uint32_t>(way.target),
                    .runs = left,
                    .takes = misses};
    send(copy, hit, way);
    bet = miss.block;
    left = misses;
  }
}

/// For a block whose transfer is sure to go that way.
void UnitBuilder::send(Copy& copy, uint16_t block, const Way& way) {
  Instruction& transfer = fragment_.instructions[blocks_[block].first + blocks_[block].count - 1];
  if (transfer.shape->may_fault) {
    // Its operand is not read here, so no handler could see the flags.
    transfer.shape = &shapes_.emplace_back(*transfer.shape);
    shapes_.back().may_fault = false;
  }
  const Address next = fragment_.end(transfer);
  const float runs = blocks_[block].runs;
  const bool is_jump = transfer.flow == Flow::indirect_jump;
  Edge taken;
  Edge after_call;
  if (way.inlined != nullptr) {
    Copy callee{*way.inlined, runs, &copy, next};
    add_blocks(callee);
    connect(callee);
    taken = edge_to(callee, way.target, runs);
    blocks_[block].inlines_call = true;
    edge_to(root_, way.target, runs);  // The function's own copy does not get these calls.
  } else if (is_jump && !copy.body.is_stub) {
    taken = edge_to(copy, way.target, runs);
  } else {
    taken = call_edge(way.target, runs);
    after_call = return_edge(is_jump ? copy.return_address : next, runs);
  }
  blocks_[block].taken = taken;
  blocks_[block].after_call = after_call;
}

void UnitBuilder::leave_to_tables(Copy& copy, uint16_t block, bool has_landing) {
  blocks_[block].taken = {Edge::Kind::dynamic};
  if (blocks_[block].flow != Flow::indirect_call || !has_landing || copy.caller != nullptr) return;
  const Edge after_call = return_edge(fragment_.end(fragment_.last(blocks_[block])), blocks_[block].runs);
  blocks_[block].after_call = after_call;
}

// ---- Doors ----

uint16_t UnitBuilder::add_door(Address address, Arrival arrival, float runs) {
  const uint16_t door = add_empty(Role::door, address, runs);
  const Edge inside = edge_to(root_, address, runs);
  Block& block = blocks_[door];
  block.open = true;
  block.arrival = arrival;
  block.finds_rcx_spilled = arrival == Arrival::by_indirect_jump || arrival == Arrival::by_return;
  block.fall = inside;
  ranks_[door] = ranks_[inside.block];
  return door;
}

// A thread that loops in the first tier comes over at a block that branches back.
void UnitBuilder::add_doors() {
  constexpr float noise = 0.02F;
  const TranslationRequest& request = fragment_.request;
  // Returns to the first tier's copy of such a call come to the new landing by themselves.
  std::vector<bool> follows_real_call(root_.body.stretches.size());
  for (const Block& block : blocks_) {
    if (block.after_call.kind == Edge::Kind::local) follows_real_call[ranks_[block.after_call.block]] = true;
  }
  for (size_t index = 0; index < root_.body.stretches.size(); ++index) {
    const Body::Stretch& stretch = root_.body.stretches[index];
    const float unexplained = stretch.runs - entered_[index];
    const auto add = [&](Arrival arrival) {
      add_door(stretch.start, arrival, unexplained > noise * stretch.runs ? unexplained : 0);
    };
    const auto has = [&](Kind kind) { return program_.entry_at(stretch.start, kind) != nullptr; };
    if (stretch.start == request.address && request.arrival != Arrival::by_jump) add(request.arrival);
    if (has(Kind::jump_landing)) add(Arrival::by_indirect_jump);
    const EntryPoint* old = program_.entry_at(stretch.start, Kind::block);
    if (has(Kind::call_entry)) {
      add(has(Kind::call_landing) ? Arrival::by_indirect_call : Arrival::by_call);
    } else if (stretch.start == request.address || (old != nullptr && ((old->open && !follows_real_call[index]) ||
                                                                       fragment_.branches_back(blocks_[index])))) {
      add_door(stretch.start, Arrival::by_jump, 0);
    }
  }
}

}  // namespace whittle::engine
