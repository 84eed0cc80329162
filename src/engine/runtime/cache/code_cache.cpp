#include "engine/runtime/cache/code_cache.h"

#include <algorithm>

#include "engine/protocol/script_names.h"
#include "engine/runtime/cache/promotion.h"
#include "engine/runtime/system/program_memory.h"
#include "engine/runtime/system/refusal.h"
#include "engine/runtime/system/settings.h"
#include "x86/describe.h"

namespace whittle::engine {
namespace {

using Kind = EntryPoint::Kind;
using Status = Destination::Status;

Destination explain_failure(const CodeView& code, Address address) {
  const std::span<const uint8_t> bytes =
      code.from(address).first(std::min<size_t>(code.end - address, x86::longest_instruction));
  if (x86::is_cut_short(bytes)) return {.status = Status::cannot_fetch, .fault_address = code.end};
  if (x86::may_be_newer_instruction(bytes)) {
    std::string listing;
    for (const uint8_t byte : bytes) listing += text(" ", Hex{byte, 2});
    refuse(text("the instruction at 0x", Hex{value(address)}, " (bytes", listing,
                ") is unknown to the engine's decoder; build for x86-64-v4 or older"));
  }
  return {.status = Status::invalid_opcode};
}

}  // namespace

CodeCache::CodeCache(LogWriter& log, CounterTable& counters, PlaceTable& places, Images& images, Memory& memory,
                     CodeGuards& guards)
    : log_(log),
      counters_(counters),
      places_(places),
      images_(images),
      memory_(memory),
      guards_(guards),
      options_(Flavour(settings()), {}),
      translator_(*new(reserve_memory(sizeof(Translator))) Translator(options_, published_.index)),
      fragments_allowed_(options_.uses(Optimisation::lasting_code) ? SIZE_MAX : 0) {}

CodeCache::~CodeCache() = default;

// ---- Clearing ----

void CodeCache::start_at(AddressRange place, bool has_near_counters) {
  AddressSpace& picture = memory_.picture();
  picture.drop_all_code();
  for (const Mapping& mapping : picture.take_dropped_code()) report_if_rewritten(mapping);
  watch_generated_functions();
  guards_.clear();
  undoable_links_.clear();
  map_cache_memory(place, picture.cache_place());
  picture.set_cache_place(place);

  const CacheLayout& layout = published_.layout = CacheLayout(place);
  options_.glue = furnish_cache(layout);
  options_.keeps_running_total |= is_running_total_wanted_;
  options_.has_near_counters = has_near_counters;
  options_.ticks = published_.ticks = wants_ticks_;
  published_.index = layout.empty_index();
  waiting_entries_.clear();
  published_.fragments.clear();
  ++published_.version;
  ++published_.generation;
  translator_.restart({memory_of(layout.hot_code), layout.hot_code}, {memory_of(layout.cold_code), layout.cold_code});
  counters_.clear();
  early_exit_counters_.clear();
  second_tier_ = std::make_unique<SecondTier>(options_);
  must_be_cleared_ = false;
  block_count_ = 0;
  dead_bytes_ = 0;
  if (!options_.uses(Optimisation::lasting_code)) fragments_allowed_ += 1 + (fragments_allowed_ / 2);
}

bool CodeCache::has_room() const {
  return published_.layout.has_room(translator_, published_.index) && published_.fragments.has_room() &&
         counters_.size() + Translator::most_bytes_at_once < protocol::max_counters;
}

// What is alive must be translated again, so this waits until that costs much less than the dead code did.
bool CodeCache::is_due_for_clearing() const {
  constexpr uint64_t least_dead_bytes = 8U << 20;
  const uint64_t live_bytes = translator_.code_end() - published_.layout.hot_code - dead_bytes_;
  return dead_bytes_ > std::max(least_dead_bytes, 2 * live_bytes) || !has_room() || must_be_cleared_ ||
         published_.fragments.size() >= fragments_allowed_;
}

void CodeCache::postpone_clearing() {
  if (!has_room()) {
    refuse(
        "the engine's cache is full, and a thread that is stopped or dead keeps it from being cleared; "
        "measure a shorter run");
  }
  dead_bytes_ = 0;
  must_be_cleared_ = false;
  fragments_allowed_ = std::max(fragments_allowed_, 2 * published_.fragments.size());
}

// ---- Translating ----

Destination CodeCache::reach(Address address, Arrival arrival, CacheAddress branch_end) {
  Mapping* mapping = memory_.find_code(address);
  if (memory_.picture().has_dropped_code()) forget_dropped_code();
  if (mapping == nullptr || !mapping->is_executable())
    return {.status = Status::cannot_fetch, .fault_address = address};
  if (is_due_for_clearing()) return {.status = Status::needs_clearing};
  const Image& image = image_at(*mapping, address);
  if (!image.hooks_known && options_.has_hooks) return {.status = Status::needs_hooks};
  if (first_instruction_ == Address::null) first_instruction_ = address;
  if (awaits_store(*mapping) && !is_unnamed_start(image, address)) return {.status = Status::needs_store};
  waiting_entries_.publish_at(address, published_.index);

  const Hook* hook = hook_at(image.hooks, address);
  if (hook != nullptr && hook->stops_thread()) {
    const EntryPoint* block = published_.index.open_block(address, Kind::watched_block);
    Destination destination =
        block != nullptr ? Destination{.code = block->code} : translate(*mapping, address, Arrival::by_jump, hook);
    destination.stop = *hook;
    return destination;
  }

  // A watched return address gets no landing, so that every arrival comes here.
  const bool may_be_return = arrival == Arrival::by_return || arrival == Arrival::by_indirect_jump;
  if (may_be_return && watched_returns_.contains(address)) arrival = Arrival::by_jump;

  const EntryPoint* block = reusable_block(*mapping, address, arrival);
  if (block == nullptr && promotes_at_once() && Promotion(*this).promote_at_once(address, arrival))
    block = published_.index.open_block(address);
  const Destination destination =
      block != nullptr ? Destination{.code = block->code} : translate(*mapping, address, arrival, nullptr);
  if (destination.status != Status::ready) return destination;
  if (block != nullptr && published_.index.find(address, entry_kind(arrival)) == nullptr) {
    publish(translator_.add_prologue(*block, arrival), nullptr);
    log_arrival(*mapping, address, arrival);
  }
  if (branch_end != CacheAddress::none) link_branch(branch_end, *mapping, address, arrival);
  return destination;
}

void CodeCache::link_branch(CacheAddress branch_end, const Mapping& mapping, Address address, Arrival arrival) {
  const EntryPoint* entry = published_.index.find(address, entry_kind(arrival));
  if (undoable_links_.has_branch(branch_end)) {
    undoable_links_.add(published_.layout, branch_end, address, entry->code);
  } else if (mapping.is_stable()) {
    link(branch_end, entry->code);
  }
}

/// Generated code turns out to be a function only when it is called, which may be after a jump has had it translated.
const EntryPoint* CodeCache::reusable_block(const Mapping& mapping, Address address, Arrival arrival) const {
  const EntryPoint* block = published_.index.open_block(address);
  if (block == nullptr || !options_.calls || mapping.image != nullptr || !is_call(arrival)) return block;
  return published_.fragments.fragment_at(block->code).function == address ? block : nullptr;
}

/// Under `--calls` a program's first instruction starts a function, symbol or none. Stored code would not know that.
bool CodeCache::is_unnamed_start(const Image& image, Address address) const {
  return options_.calls && address == first_instruction_ && hook_at(image.hooks, address) == nullptr;
}

Destination CodeCache::translate(Mapping& mapping, Address address, Arrival arrival, const Hook* stop) {
  const Decoding decoding(*this);
  const Image& image = image_at(mapping, address);
  TranslationRequest request{address, arrival, {}, block_count_, counters_.size()};
  request.code = {mapping.begin, mapping.end, pointer_to<const uint8_t>(mapping.begin)};
  // An instruction that does not decode may only be running on into the next mapping, which a snapshot includes.
  if (!mapping.is_stable() || translator_.decoder().decode(request.code.from(address)) == nullptr) {
    request.code = snapshot(mapping, address);
  }
  request.code.hooks = image.hooks;

  // What is called in generated code is a function.
  const Hook unnamed_function{address, protocol::FunctionStart::function, 0};
  const bool is_unnamed_generated = mapping.image == nullptr && hook_at(image.hooks, address) == nullptr;
  const bool may_enter_jvm_method = settings().script_functions && image.hooks.empty() && arrival != Arrival::by_return;
  const bool is_generated_function =
      is_unnamed_generated && (is_call(arrival) || generated_functions_.contains(address) ||
                               (may_enter_jvm_method && looks_like_jvm_entry(address)));
  std::vector<Hook> with_start;
  if (options_.calls && is_generated_function) {
    request.code.hooks = {&unnamed_function, 1};
  } else if (is_unnamed_start(image, address)) {
    with_start = image.hooks;
    std::erase_if(with_start, [&](const Hook& hook) { return hook.address == address; });
    with_start.insert(std::ranges::lower_bound(with_start, address, {}, &Hook::address), unnamed_function);
    request.code.hooks = with_start;
  }
  request.places = this;
  if (mapping.is_storable) waiting_entries_.publish_around(address, published_.index);

  const CacheAddress begin = translator_.code_end();
  const Translation* translation = translator_.translate(request);
  if (translation == nullptr) return explain_failure(request.code, address);
  mapping.translated = true;
  if (options_.calls && is_generated_function) generated_functions_.insert(address);
  record(*translation, request, mapping, begin);
  guards_.add(translation->check_switches, request.code);
  if (request.code.has_undoable_links) undoable_links_.add_code(begin, translator_.code_end());
  log_arrival(mapping, address, arrival);
  publish(*translation, stop);
  return {.code = translation->start};
}

/// Copies the code around `address`, since another thread may be changing it. The copy is small, because code that is
/// far from there may well change before it runs.
CodeView CodeCache::snapshot(const Mapping& mapping, Address address) {
  Address begin = address - std::min<uint64_t>(address - mapping.begin, snapshot_bytes_before);
  Address end = std::min(mapping.end, address + snapshot_bytes_after);
  if (end - address < x86::longest_instruction) {
    const Mapping* next = memory_.find(end);
    if (next != nullptr && next->is_executable()) end = address + x86::longest_instruction;
  }
  if (!read_program<uint8_t>(begin)) begin = align_down(address);
  if (mapping.image == nullptr) {
    // All of a fragment is counted under one name.
    const AddressRange extent = named_code_.extent_at(address);
    begin = std::max(begin, extent.begin);
    end = std::min(end, std::max(extent.end, address + x86::longest_instruction));
  }
  end = begin + read_program_bytes(begin, snapshot_.data(), end - begin);
  // With hooks, which copy of a block a jump finds decides what is a call, so there it must not depend on links.
  const bool links = options_.uses(Optimisation::linking) && options_.uses(Optimisation::guarded_code);
  return {.begin = begin,
          .end = std::max(end, address),
          .bytes = snapshot_.data(),
          .stable = false,
          .has_check_switches = guards_.may_guard(mapping),
          .has_undoable_links = links && !options_.has_hooks};
}

void CodeCache::record(const Translation& translation, const TranslationRequest& request, const Mapping& mapping,
                       CacheAddress begin) {
  const Image& image = image_at(mapping, request.address);
  protocol::FragmentRecord record = translation.record(request);
  record.base = image.bias.in_file(translation.base);
  record.object = image.object;
  record.shelf = mapping.shelf.value_or(protocol::no_number);
  record.base_in_mapping = static_cast<uint32_t>(translation.base - mapping.begin);
  const bool announces_call = options_.announces_calls() && hook_at(request.code.hooks, request.address) != nullptr;
  this->record(
      record, {}, translation,
      {.begin = begin, .stable = request.code.stable, .function = announces_call ? request.address : Address::null});
}

void CodeCache::record(const protocol::FragmentRecord& record, std::span<const protocol::FragmentPart> parts,
                       const Translation& translation, PlacedFragment placed) {
  log_.append(record, parts, translation.blocks, translation.counters, translation.probes, translation.lengths,
              translation.bytes);
  counters_.add(translation.counters);
  block_count_ += translation.blocks.size();
  placed.end = translator_.code_end();
  placed.first_block = record.first_block;
  placed.first_counter = record.first_counter;
  placed.base = translation.base;
  placed.lowest = translation.lowest;
  placed.highest = translation.highest;
  if (options_.has_second_tier() && placed.stable && is_near(placed.highest)) {
    placed.counters = record.counters;
    placed.blocks = translation.blocks;
  }
  published_.fragments.add(placed, translation);
}

void CodeCache::publish(const Translation& translation, const Hook* stop) {
  for (const EntryPoint& entry : translation.entries) {
    if (entry.may_take_returns() && watched_returns_.contains(entry.address)) continue;
    if (entry.kind == Kind::return_landing && second_tier_->has_landing.find(value(entry.address)) != nullptr) continue;
    if (const std::optional<EntryPoint> published = as_published(entry, stop)) published_.index.add(*published);
  }
}

// ---- Looking up the program's code ----

const Image& CodeCache::image_at(Address address) {
  const Mapping* mapping = memory_.find(address);
  return image_at(mapping != nullptr ? *mapping : Mapping(), address);
}

const Image& CodeCache::image_at(const Mapping& mapping, Address address) {
  const Image* named = mapping.image == nullptr ? named_code_.image_at(address) : nullptr;
  return named != nullptr ? *named : images_.of(mapping);
}

uint32_t CodeCache::number_of(Address address) {
  const Image& image = image_at(address);
  return places_.number_for(image.object, image.bias, address);
}

uint32_t CodeCache::function_at(Address address) {
  const Mapping* mapping = memory_.find(address);
  if (mapping == nullptr) return 0;
  const Image& image = image_at(*mapping, address);
  const bool is_unnamed = address == first_instruction_ || generated_functions_.contains(address);
  if (!is_unnamed && hook_at(image.hooks, address) == nullptr) return 0;
  return places_.number_for(image.object, image.bias, address);
}

const x86::Shape& CodeCache::shape_at(Address address) {
  std::array<uint8_t, x86::longest_instruction> bytes;
  const size_t size = read_program_bytes(address, bytes.data(), bytes.size());
  const Decoding decoding(*this);
  const x86::Shape* shape = translator_.decoder().decode({bytes.data(), size});
  if (shape == nullptr) invariant_broken("an instruction changed while it ran");
  return *shape;
}

}  // namespace whittle::engine
