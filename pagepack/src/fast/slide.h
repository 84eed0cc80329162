// A single delete closes one gap by sliding everything below it up. The compiler vectorises these loops for whichever
// instruction set includes them.
#pragma once

#include "fast/move.h"
#include "method.h"

namespace pagepack {

// Whether every tuple is in bounds and none but the victim has any of the victim's bytes.
template <Gaps gaps>
static bool is_clear_of_others(const Page& page, LinePointer victim) {
  const int start = offset_of(victim);
  const int end = start + size_of(victim);
  const int count = item_count(page);
  const int upper = page.upper;
  const int special = page.special;
  int faults = 0;  // Negative if there are any: each test is a difference that must not be.
  LinePointer all = 0;
  int overlapping = 0;
  for (int i = 0; i < count; ++i) {
    const LinePointer pointer = page.pointers[i];
    const int counts = -(gaps == Gaps::refused || (pointer & ~offset_bits) != 0);
    const int low = offset_of(pointer);
    const int high = low + length_of(pointer);
    faults |= counts & ((low - upper) | (special - high) | (length_of(pointer) - 1) | ((pointer & state_bits) - 1));
    all |= counts & pointer;
    overlapping -= counts & ((low - end) & (start - high)) >> 31;
  }
  return faults >= 0 && all % alignment == 0 && overlapping == 1;
}

static bool can_slide(const Page& page, LinePointer victim, Gaps gaps) {
  return gaps == Gaps::allowed ? is_clear_of_others<Gaps::allowed>(page, victim)
                               : is_clear_of_others<Gaps::refused>(page, victim);
}

// The victim's pointer is already gone from the page.
template <int width>
static void slide(Page& page, LinePointer victim) {
  const int start = offset_of(victim);
  const int size = size_of(victim);
  const int count = item_count(page);
  for (int i = 0; i < count; ++i) {
    const LinePointer pointer = page.pointers[i];
    const int if_below = -(length_of(pointer) != 0) & -(offset_of(pointer) < start);
    page.pointers[i] = pointer + (size & if_below);
  }
  std::byte* bottom = bytes_of(page) + page.upper;
  if (start > page.upper) move<width>(bottom + size, bottom, start - page.upper);
  page.upper += size;
}

}  // namespace pagepack
