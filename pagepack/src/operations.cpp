// The five operations: what each checks, which pointers it keeps, and how the versions of PostgreSQL differ.
#include <algorithm>
#include <cstring>
#include <ranges>

#include "method.h"
#include "pagepack_strategies.h"

namespace pagepack {
namespace {

constexpr int oldest_major = 9;
constexpr int implausible_major = 90;  // 95 or 150004 is a version number written another way.

constexpr Order order_of(int major) { return major <= 13 ? Order::physical : Order::pointer; }
constexpr bool drops_trailing_pointers(int major) { return major >= 15; }
constexpr bool single_delete_needs_padded_length(int major) { return major == 9; }

// Up to this many, PostgreSQL deletes items one by one, which leaves other bytes than packing would.
constexpr int most_single_deletes = 2;

constexpr int pointers_per_chunk = 16;

using Items = std::span<const uint16_t>;

[[gnu::always_inline]] inline int check_page(const Strategy& strategy, const void* memory, int major, int most_items) {
  if (memory == nullptr || reinterpret_cast<uintptr_t>(memory) % alignment != 0) return PAGEPACK_BAD_ARGUMENT;
  if (!strategy.serves(major)) return PAGEPACK_BAD_VERSION;
  const Page& page = *static_cast<const Page*>(memory);
  if (page.lower < header_size || page.lower > page.upper || page.upper > page.special || page.special > page_size ||
      page.lower % pointer_size != 0 || page.upper % alignment != 0 || page.special % alignment != 0) {
    return PAGEPACK_BAD_HEADER;
  }
  return item_count(page) > most_items ? PAGEPACK_TOO_MANY_ITEMS : PAGEPACK_OK;
}

int check_victims(const Page& page, const uint16_t* items, int count) {
  if (count < 0 || (count > 0 && items == nullptr)) return PAGEPACK_BAD_ARGUMENT;
  int previous = 0;
  for (const int item : Items(items, count)) {
    if (item <= previous || item > item_count(page)) return PAGEPACK_BAD_ITEM_NUMBERS;
    if (!has_sound_tuple(page, page.pointers[item - 1])) return PAGEPACK_BAD_LINE_POINTER;
    previous = item;
  }
  return PAGEPACK_OK;
}

// A method only notices that something is wrong, which is cheaper than knowing what. This finds out.
[[gnu::cold]] int diagnose(const Page& page, Gaps gaps) {
  int total = 0;
  for (const LinePointer pointer : std::span(page.pointers, item_count(page))) {
    if (gaps == Gaps::allowed && !has_tuple(pointer)) continue;
    if (!has_sound_tuple(page, pointer)) return PAGEPACK_BAD_LINE_POINTER;
    total += size_of(pointer);
  }
  return total > page.special - page.lower ? PAGEPACK_BAD_LENGTHS : PAGEPACK_OVERLAP;
}

// A BRIN page has neither redirects nor the leftovers that a heap page's unused pointers may hold.
bool has_half_used_pointer(const Page& page) {
  return std::any_of(page.pointers, page.pointers + item_count(page),
                     [](LinePointer pointer) { return is_used(pointer) != (length_of(pointer) != 0); });
}

void note_free_lines(Page& page, bool any) { page.flags = (page.flags & ~has_free_lines) | (any ? has_free_lines : 0); }

// Copies whole chunks and lets the next stretch overwrite the excess, so `survivors` needs a chunk to spare.
int list_survivors(const Page& page, Items victims, LinePointer* survivors) {
  int kept = 0;
  int next = 0;
  const auto keep_until = [&](int end) {
    int copied = 0;
    do {
      std::memcpy(survivors + kept + copied, page.pointers + next + copied, pointers_per_chunk * pointer_size);
      copied += pointers_per_chunk;
    } while (next + copied < end);
    kept += end - next;
    next = end + 1;
  };
  for (const int victim : victims) keep_until(victim - 1);
  keep_until(item_count(page));
  return kept;
}

int delete_one_by_one(const Slider& slider, Page& page, Items victims, int major) {
  for (const int item : victims) {
    const LinePointer victim = page.pointers[item - 1];
    if (single_delete_needs_padded_length(major) && length_of(victim) % alignment != 0)
      return PAGEPACK_BAD_LINE_POINTER;
    if (!slider.can_slide(page, victim, Gaps::refused)) return diagnose(page, Gaps::refused);
  }
  for (const int item : std::views::reverse(victims)) {
    const LinePointer victim = page.pointers[item - 1];
    std::copy(page.pointers + item, page.pointers + item_count(page), page.pointers + item - 1);
    page.lower -= pointer_size;
    slider.slide(page, victim);
  }
  return PAGEPACK_OK;
}

}  // namespace

bool Strategy::serves(int major) const {
  if (major < oldest_major || major >= implausible_major) return false;
  return order_of(major) == Order::physical ? method->gives_physical_order : method->gives_pointer_order;
}

int Strategy::repair_fragmentation(void* memory, int major) const {
  if (const int error = check_page(*this, memory, major, max_heap_items)) return error;
  Page& page = *static_cast<Page*>(memory);

  int count = item_count(page);
  int unused = method->compact(page, {page.pointers, count, order_of(major), Gaps::allowed});
  if (unused == corrupt) return diagnose(page, Gaps::allowed);

  if (drops_trailing_pointers(major)) {
    for (; unused > 0 && !is_used(page.pointers[count - 1]); --unused) --count;
    set_item_count(page, count);
  }
  note_free_lines(page, unused > 0);
  return PAGEPACK_OK;
}

int Strategy::index_multi_delete(void* memory, const uint16_t* items, int count, int major) const {
  if (const int error = check_page(*this, memory, major, max_index_items)) return error;
  Page& page = *static_cast<Page*>(memory);
  if (const int error = check_victims(page, items, count)) return error;
  if (count <= most_single_deletes) return delete_one_by_one(*method->slider, page, Items(items, count), major);

  LinePointer survivors[max_index_items + pointers_per_chunk];
  const int kept = list_survivors(page, Items(items, count), survivors);
  if (method->compact(page, {survivors, kept, order_of(major), Gaps::refused}) == corrupt) {
    return diagnose(page, Gaps::refused);
  }
  set_item_count(page, kept);
  return PAGEPACK_OK;
}

int Strategy::index_delete_no_compact(void* memory, const uint16_t* items, int count, int major) const {
  if (const int error = check_page(*this, memory, major, max_brin_items)) return error;
  Page& page = *static_cast<Page*>(memory);
  if (const int error = check_victims(page, items, count)) return error;
  if (has_half_used_pointer(page)) return PAGEPACK_BAD_LINE_POINTER;

  const int slots = item_count(page);
  LinePointer kept[max_brin_items + pointers_per_chunk];
  std::copy_n(page.pointers, slots, kept);
  for (const int item : Items(items, count)) kept[item - 1] = 0;

  if (std::none_of(kept, kept + slots, is_used)) {
    std::copy_n(kept, slots, page.pointers);
    set_item_count(page, 0);
    page.upper = page.special;
    return PAGEPACK_OK;
  }
  const int unused = method->compact(page, {kept, slots, order_of(major), Gaps::allowed});
  if (unused == corrupt) return diagnose(page, Gaps::allowed);
  note_free_lines(page, unused > 0);
  return PAGEPACK_OK;
}

int Strategy::index_tuple_delete(void* memory, uint16_t item, int major) const {
  return index_multi_delete(memory, &item, 1, major);
}

int Strategy::index_tuple_delete_no_compact(void* memory, uint16_t item, int major) const {
  if (const int error = check_page(*this, memory, major, max_brin_items)) return error;
  Page& page = *static_cast<Page*>(memory);
  if (const int error = check_victims(page, &item, 1)) return error;

  const LinePointer victim = page.pointers[item - 1];
  if (!method->slider->can_slide(page, victim, Gaps::allowed)) {
    return has_half_used_pointer(page) ? PAGEPACK_BAD_LINE_POINTER : diagnose(page, Gaps::allowed);
  }
  if (item == item_count(page)) {
    page.lower -= pointer_size;
  } else {
    page.pointers[item - 1] = 0;
  }
  method->slider->slide(page, victim);
  return PAGEPACK_OK;
}

}  // namespace pagepack
