#include "engine/runtime/cache/promotion.h"

#include "engine/runtime/system/program_memory.h"
#include "engine/translate/hot/unit_builder.h"

namespace whittle::engine {
namespace {

using Kind = EntryPoint::Kind;

/// A larger unit has more of its calls within it. But the launcher solves all of it for each case that runs any of it.
constexpr size_t instructions_in_a_unit = 7000;
constexpr size_t instructions_at_once = 60;

void write_jump(CacheAddress place, CacheAddress target) {
  x86::Assembler(memory_of(place), place).jump(x86::always, target);
}

}  // namespace

// ---- The program ----

void Promotion::depend_on(Mapping& mapping) {
  mapping.translated = true;
  Address& begin = tier_.mappings_used.try_emplace(mapping.end, mapping.begin).first->second;
  begin = std::min(begin, mapping.begin);
}

const CodeView* Promotion::code_at(Address address) {
  if (address == cache_.first_instruction_) return nullptr;
  if (latest_view_ != nullptr && latest_view_->contains(address)) return latest_view_;
  if (const auto known = views_.upper_bound(address); known != views_.end() && known->second.contains(address))
    return latest_view_ = &known->second;
  Mapping* mapping = cache_.memory_.find(address);
  if (mapping == nullptr || mapping->image == nullptr || !mapping->is_stable() || !mapping->is_executable() ||
      !is_near(mapping->end) || cache_.awaits_store(*mapping) ||
      (cache_.options_.has_hooks && !mapping->image->hooks_known)) {
    return nullptr;
  }
  depend_on(*mapping);
  const CodeView view{mapping->begin, mapping->end, pointer_to<const uint8_t>(mapping->begin), true,
                      mapping->image->hooks};
  return latest_view_ = &views_.emplace(mapping->end, view).first->second;
}

const EntryPoint* Promotion::entry_at(Address address, Kind kind) {
  cache_.waiting_entries_.publish_beside(address, index_);
  return index_.find(address, kind);
}

bool Promotion::is_promoted(Address address) {
  if (cache_.promotes_at_once()) return false;
  const uint32_t* unit = address == Address::null ? nullptr : tier_.latest_units.find(value(address));
  return unit != nullptr && !tier_.units[*unit].is_retired;
}

std::optional<ProgramView::Pointer> Promotion::pointer_at(Address place) {
  Mapping* mapping = cache_.memory_.find(place);
  const std::optional<Address> target = mapping == nullptr ? std::nullopt : read_program<Address>(place);
  if (!target) return std::nullopt;
  // This is the global offset table of a file that is bound at its start.
  const bool is_constant = mapping->protection == PROT_READ && mapping->backing == Mapping::Backing::private_file &&
                           !mapping->distrusted && place + sizeof(Address) <= mapping->end;
  if (is_constant) depend_on(*mapping);
  return Pointer{*target, is_constant};
}

bool Promotion::may_guess(Address target) {
  const CodeView* code = code_at(target);
  if (code == nullptr || cache_.watched_returns_.contains(target)) return false;
  if (const Hook* hook = hook_at(code->hooks, target); hook != nullptr && hook->stops_thread()) return false;
  tier_.guessed_targets.insert(target);
  return true;
}

// ---- Making units ----

bool Promotion::has_room() const {
  constexpr int64_t most_bytes_of_a_unit = 16U << 20;
  return cache_.has_room() && cache_.published_.layout.has_room(cache_.translator_, index_, most_bytes_of_a_unit);
}

Fragment& Promotion::start(Address address, Arrival arrival) {
  const CodeView all_that_is_near{.end = Address{INT32_MAX}};
  Fragment& fragment = cache_.translator_.start({address, arrival, all_that_is_near, cache_.block_count_,
                                                 cache_.counters_.size(), &cache_, this, !cache_.has_fault_handler_});
  fragment.base = Address::null;
  return fragment;
}

const Translation& Promotion::make_unit(Fragment& fragment, const Body& body) {
  UnitBuilder builder(fragment, tier_.profile, body);
  builder.build();
  if (std::exchange(views_in_hooks_, views_.size()) != views_.size()) {
    hooks_.clear();
    for (const auto& [end, view] : views_) {
      const auto from = [&](Address address) {
        return std::ranges::lower_bound(view.hooks, address, {}, &Hook::address);
      };
      hooks_.insert(hooks_.end(), from(view.begin), from(view.end));
    }
  }
  fragment.request.code.hooks = hooks_;
  const CacheAddress begin = cache_.translator_.code_end();
  const Translation& translation = cache_.translator_.finish();
  record(translation, fragment, begin);
  return translation;
}

void Promotion::record(const Translation& translation, const Fragment& fragment, CacheAddress begin) {
  std::vector<protocol::FragmentPart> parts;
  for (const auto& [end, view] : views_) {
    const Image& image = cache_.image_at(view.begin);
    parts.push_back({image.bias.in_file(Address::null), static_cast<uint32_t>(view.begin), image.object});
  }
  protocol::FragmentRecord record = translation.record(fragment.request);
  record.object = parts.front().object;
  record.parts = static_cast<uint16_t>(parts.size());
  cache_.record(record, parts, translation, {.begin = begin, .stable = true, .is_hot = true});

  const auto number = static_cast<uint32_t>(tier_.units.size());
  SecondTier::Unit unit{record.first_block, record.blocks, record.instructions};
  for (const Block& block : fragment.blocks) {
    if (!block.is_inlined) tier_.latest_units[block.offset] = number;
    for (const Edge* edge : {&block.taken, &block.fall}) {
      const SecondTier::Unit* other = edge->joins_other_fragment() ? tier_.unit_with(edge->entry->block) : nullptr;
      if (other != nullptr) unit.joined.push_back(static_cast<uint32_t>(other - tier_.units.data()));
    }
  }
  tier_.units.push_back(std::move(unit));
  std::ranges::copy_if(translation.loose_branches, std::back_inserter(tier_.calls),
                       [](const LooseBranch& branch) { return branch.arrival == Arrival::by_call; });
}

void Promotion::publish(const Translation& translation) {
  for (const EntryPoint& entry : translation.entries) {
    // Stored code's entry points must not come later, and hide these.
    cache_.waiting_entries_.publish_beside(entry.address, index_);
    if (entry.may_take_returns() && cache_.watched_returns_.contains(entry.address)) continue;
    if (entry.kind == Kind::return_landing) tier_.has_landing[value(entry.address)] = true;
    index_.add(entry);
  }
}

bool Promotion::promote_at_once(Address address, Arrival arrival) {
  if (!has_room()) return false;
  Fragment& fragment = start(address, arrival);
  std::span<const Address> seeds(&address, 1);
  Paths paths(fragment, *this, tier_.profile);
  const Body body = paths.grow(seeds, instructions_at_once);
  if (body.stretches.empty()) return false;
  publish(make_unit(fragment, body));
  return true;
}

size_t Promotion::promote(std::span<const Address> seeds) {
  size_t instructions = 0;
  Paths paths(start(Address::null, Arrival::by_jump), *this, tier_.profile);
  while (!seeds.empty() && has_room()) {
    Fragment& fragment = start(Address::null, Arrival::by_jump);
    const Body body = paths.grow(seeds, instructions_in_a_unit);
    if (body.stretches.empty()) continue;
    const Translation& translation = make_unit(fragment, body);
    instructions += translation.lengths.size();
    for (const EntryPoint& entry : translation.entries) {
      if (entry.is_landing() || entry.open) divert_older_code(entry);
    }
    publish(translation);
  }
  if (instructions == 0) return 0;
  relink_calls();
  Thresholds& thresholds = tier_.profile.thresholds;
  thresholds.hot += thresholds.rise_for_each_instruction * static_cast<float>(instructions);
  // No thread may go back to where it was interrupted, since that may be in the middle of a jump by now.
  ++cache_.published_.version;
  return instructions;
}

// ---- Leading threads into them ----

void Promotion::divert_older_code(const EntryPoint& door) {
  if (door.is_landing()) {
    return cache_.withdraw(door.address, door.address + 1,
                           [&](const EntryPoint& old) { return old.kind == door.kind; });
  }
  // The older code is only reached by jumps that are linked already, so the index can do without it.
  index_.remove(
      door.address, door.address + 1, [&](const EntryPoint& old) { return old.kind == door.kind; },
      [&](const EntryPoint& old) {
        if (!old.is_patchable) return;
        if (old.open) return write_jump(old.code, door.code);
        const Address base = cache_.published_.fragments.fragment_at(old.code).base;
        const uint32_t counter = cache_.add_early_exit({.block = old.block,
                                                        .weight = cache_.translator_.fragment().potential(old),
                                                        .offset = static_cast<uint32_t>(old.address - base)});
        write_jump(old.code, cache_.translator_.add_bypass(old, counter, door.code));
      });
}

void Promotion::relink_calls() {
  for (const LooseBranch& call : tier_.calls) {
    const EntryPoint* entry = is_promoted(call.target) ? index_.find(call.target, Kind::call_entry) : nullptr;
    if (entry != nullptr) link(call.end, entry->code);
  }
}

}  // namespace whittle::engine
