// The part of CodeCache that takes stored code in place of translating.

#include "engine/runtime/arena/arena_file.h"
#include "engine/runtime/cache/code_cache.h"
#include "engine/translate/translator.h"

namespace whittle::engine {
namespace {

using Section = PieceHeader::Section;

CacheAddress aligned(CacheAddress code) {
  return static_cast<CacheAddress>(align_up(uint64_t{value(code)}, PieceHeader::code_alignment));
}

}  // namespace

bool CodeCache::awaits_store(const Mapping& mapping) const {
  return !mapping.shelf && mapping.is_storable && mapping.is_stable() && is_near(mapping.end) &&
         mapping.begin >= layout::lowest_hint && mapping.end - mapping.begin <= protocol::WantedCode::most_bytes &&
         options_.uses(Optimisation::stored_code) && !promotes_at_once();
}

std::optional<StoreQuery> CodeCache::store_query(Address address) {
  const Mapping* mapping = memory_.find(address);
  if (mapping == nullptr || !mapping->is_executable() || !awaits_store(*mapping)) return std::nullopt;
  const Image& image = *mapping->image;
  if (options_.has_hooks && !image.hooks_known) return std::nullopt;
  return StoreQuery{.path = image.path,
                    .code = {.file = image.file,
                             .offset = mapping->begin - image.file_start,
                             .bytes = static_cast<uint32_t>(mapping->end - mapping->begin),
                             .hooks = static_cast<uint32_t>(image.hooks.size()),
                             .tied_to = options_.is_tied_to_address() ? mapping->begin : Address::null,
                             .keeps_running_total = options_.keeps_running_total,
                             .ticks = options_.ticks,
                             .has_near_counters = options_.has_near_counters},
                    .address = mapping->begin,
                    .bias = image.bias};
}

void CodeCache::take_stored_code(const StoreQuery& query, protocol::StoreAnswer answer) {
  if (store_query(query.address) != query) return;
  Mapping& mapping = *memory_.find(query.address);
  // A program that keeps loading a library may use little of it each time, and would copy all that has ever run.
  constexpr uint32_t most_times = 16;
  const bool is_overused = answer.piece.page != 0 && ++times_taken_[answer.piece.page] > most_times;
  mapping.shelf = is_overused ? protocol::no_number : answer.shelf;
  if (answer.piece.page == 0 || is_overused) return;
  const auto* piece = static_cast<const PieceHeader*>(view_arena(answer.piece.offset(), answer.piece.bytes));
  if (piece == nullptr) return;
  if (has_room_for(*piece, mapping)) {
    place_piece(*piece, answer.piece, mapping);
  } else {
    kernel(SYS_munmap, piece, answer.piece.bytes);
  }
}

bool CodeCache::has_room_for(const PieceHeader& piece, const Mapping& mapping) const {
  const PackedList<EntryPoint> block_entries(
      piece.section<uint8_t>(reinterpret_cast<uintptr_t>(&piece), Section::block_entries));
  const auto entry_bytes =
      static_cast<uint32_t>(piece.sizes[Section::landings] + (block_entries.size() * sizeof(EntryPoint)));
  const uint32_t largest = std::max({piece.sizes[Section::hot_code], piece.sizes[Section::cold_code], entry_bytes});
  const size_t counters = counters_.size() + (piece.sizes[Section::meanings] / sizeof(CounterMeaning));
  // With less to spare, the next translation could call for a clearing, and that for this piece again.
  const int64_t to_spare = Translator::most_bytes_at_once;
  return is_near(mapping.begin + piece.lowest_reference) && is_near(mapping.begin + piece.highest_reference) &&
         published_.layout.has_room(translator_, published_.index, (2 * int64_t{largest}) + to_spare) &&
         published_.fragments.has_room_for_piece() && counters < protocol::max_counters / 2;
}

void CodeCache::place_piece(const PieceHeader& piece, protocol::PieceExtent extent, Mapping& mapping) {
  const Image& image = *mapping.image;
  const Placement placement{.program = mapping.begin,
                            .hot_code = aligned(translator_.code_end()),
                            .cold_code = aligned(translator_.cold_code_end()),
                            .first_counter = counters_.size(),
                            .glue = options_.glue};
  const PlacedPiece placed{&piece, placement.hot_code, block_count_, placement.first_counter,
                           false,  mapping.begin,      extent};
  // The kernel copies without the page faults that a reading of the mapping would take.
  const auto copy = [&](Section code, Section relocations, CacheAddress place) {
    read_arena(extent.offset() + piece.starts[code], memory_of(place), piece.sizes[code]);
    relocate(memory_of(place), placed.section<Relocation>(relocations), shifts_for(placement, place));
    return place + piece.sizes[code];
  };
  const CacheAddress end = copy(Section::hot_code, Section::hot_relocations, placement.hot_code);
  const CacheAddress cold_end = copy(Section::cold_code, Section::cold_relocations, placement.cold_code);
  translator_.skip(end - translator_.code_end(), cold_end - translator_.cold_code_end());
  for (const PlaceField field : placed.section<PlaceField>(Section::place_fields)) {
    const uint32_t place = places_.number_for(image.object, image.bias, mapping.begin + field.place);
    const CacheAddress stream = field.is_cold != 0 ? placement.cold_code : placement.hot_code;
    add_to_field(memory_of(stream) + field.offset, place << field.shift);
  }

  log_.append(protocol::PieceRecord{.mapping = image.bias.in_file(mapping.begin),
                                    .object = image.object,
                                    .page = extent.page,
                                    .first_block = placed.first_block,
                                    .first_counter = placed.first_counter});
  counters_.add(placed.section<CounterMeaning>(Section::meanings));
  block_count_ += piece.blocks;
  published_.fragments.add(placed);
  mapping.translated = true;
  waiting_entries_.add(placed, {mapping.begin, mapping.end});
  publish_landings(placed);
}

/// Each landing also becomes its table's guess, which saves its first arrival a search.
void CodeCache::publish_landings(const PlacedPiece& piece) {
  auto* const guesses = reinterpret_cast<uint64_t*>(memory_of(published_.layout.landing_tables));
  const bool watches_returns = !watched_returns_.empty();
  for (const EntryPoint& stored : piece.section<EntryPoint>(Section::landings)) {
    const EntryPoint entry = piece.placed(stored);
    if (watches_returns && entry.may_take_returns() && watched_returns_.contains(entry.address)) continue;
    published_.index.add(entry);
    const size_t guess = (static_cast<size_t>(entry.kind) * LANDING_TABLE_BYTES / sizeof(uint64_t)) +
                         static_cast<uint16_t>(entry.address);
    std::atomic_ref(guesses[guess]).store(value(entry.code), std::memory_order_release);
  }
}

void CodeCache::log_arrival(const Mapping& mapping, Address address, Arrival arrival) {
  const uint32_t shelf = mapping.shelf.value_or(protocol::no_number);
  if (shelf == protocol::no_number) return;
  log_.append(protocol::ArrivalRecord{.shelf = shelf,
                                      .offset = static_cast<uint32_t>(address - mapping.begin),
                                      .arrival = static_cast<uint8_t>(arrival)});
}

CodeCache::Detour CodeCache::detour_for(CacheAddress end_of_unforeseen_branch) {
  const UnforeseenEdge edge = published_.fragments.unforeseen_edge(end_of_unforeseen_branch);
  const CacheAddress last_byte = edge.branch_end + -1;
  const auto [counter, is_new] = early_exit_counters_.try_emplace(last_byte);
  // Another thread may have come the same way a moment ago.
  if (!is_new) return {counter->second, Address{edge.target}, CacheAddress::none};
  const PlacedFragment fragment = published_.fragments.fragment_at(last_byte);
  counter->second = add_early_exit({.block = fragment.first_block + edge.block,
                                    .weight = edge.potential,
                                    .offset = edge.end_offset,
                                    .block_counted = edge.block_counted,
                                    .falls = edge.falls});
  const Translator::Detour detour = translator_.add_detour(edge, counter->second, fragment.is_hot);
  link(edge.branch_end, detour.start);
  return {counter->second, Address{edge.target}, detour.end};
}

}  // namespace whittle::engine
