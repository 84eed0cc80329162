// PostgreSQL's page, as a default build lays it out on a little-endian machine.
//
//     0        24               lower          upper                      special        8192
//     | header | line pointers → |     hole     | ← tuples, in any order    | index's own  |
//
// A line pointer gives a tuple's offset and length. Tuples start at multiples of 8 and their padding moves with them.
// Nothing may write to the hole: its stale bytes are part of the result.
//
// The functions here are static because files built for different instruction sets include them. Were they merely
// inline, the linker could hand an AVX-512 copy to everyone.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

#include "pagepack.h"

namespace pagepack {

static_assert(std::endian::native == std::endian::little, "line pointers are laid out differently on big-endian CPUs");

constexpr int page_size = PAGEPACK_PAGE_SIZE;
constexpr int header_size = 24;
constexpr int alignment = 8;

// As many of the smallest tuples as fit, each with its pointer.
constexpr int max_heap_items = 291;   // 24 bytes
constexpr int max_index_items = 408;  // 16 bytes
// A BRIN page keeps the pointers of deleted tuples, and need not use them again, so nothing but its size limits them.
constexpr int max_brin_items = (page_size - header_size) / 4;
constexpr int max_items = max_brin_items;

// Bits 0-14 are the offset, 15-16 the state (0 for unused) and 17-31 the length without padding.
using LinePointer = uint32_t;
constexpr LinePointer offset_bits = 0x7fff;
constexpr LinePointer state_bits = 0x18000;
constexpr int length_shift = 17;
constexpr int pointer_size = sizeof(LinePointer);

constexpr uint16_t has_free_lines = 1;

struct [[gnu::may_alias]] alignas(alignment) Page {
  uint64_t lsn;
  uint16_t checksum;
  uint16_t flags;
  uint16_t lower;
  uint16_t upper;
  uint16_t special;
  uint16_t size_and_version;
  uint32_t prune_xid;
  LinePointer pointers[(page_size - header_size) / pointer_size];
};
static_assert(sizeof(Page) == page_size && offsetof(Page, pointers) == header_size);

static inline std::byte* bytes_of(Page& page) { return reinterpret_cast<std::byte*>(&page); }
static constexpr int item_count(const Page& page) { return (page.lower - header_size) / pointer_size; }
static constexpr void set_item_count(Page& page, int count) { page.lower = header_size + count * pointer_size; }

static constexpr int padded(int length) { return (length + alignment - 1) & -alignment; }
static constexpr int offset_of(LinePointer pointer) { return pointer & offset_bits; }
static constexpr int length_of(LinePointer pointer) { return pointer >> length_shift; }
static constexpr int size_of(LinePointer pointer) { return padded(length_of(pointer)); }
static constexpr bool is_used(LinePointer pointer) { return (pointer & state_bits) != 0; }
static constexpr bool has_tuple(LinePointer pointer) { return is_used(pointer) && length_of(pointer) != 0; }
static constexpr LinePointer moved_to(LinePointer pointer, int offset) { return (pointer & ~offset_bits) | offset; }

static constexpr bool is_in_tuple_area(const Page& page, int offset, int size) {
  return offset >= page.upper && offset + size <= page.special && offset % alignment == 0;
}

static constexpr bool has_sound_tuple(const Page& page, LinePointer pointer) {
  return has_tuple(pointer) && is_in_tuple_area(page, offset_of(pointer), size_of(pointer));
}

}  // namespace pagepack
