// A single delete closes one gap by sliding everything below it up. The compiler vectorises these loops for whichever
// instruction set includes them.
#pragma once

#include "fast/move.h"
#include "method.h"

namespace pagepack {

// Whether every tuple is in bounds and none but the victim has any of the victim's bytes.
static bool can_slide(const Page& page, LinePointer victim, Gaps gaps) {
  const int start = offset_of(victim);
  const int end = start + size_of(victim);
  const int count = item_count(page);
  const int upper = page.upper;
  const int special = page.special;
  const int least_claim = gaps == Gaps::allowed ? 0 : 1;
  int faults = 0;  // Negative if there are any: each test is a difference that must not be.
  LinePointer all = 0;
  int overlapping = 0;
  for (int i = 0; i < count; ++i) {
    const LinePointer pointer = page.pointers[i];
    const int counts = -(((pointer & ~offset_bits) | least_claim) != 0);
    const int low = offset_of(pointer);
    const int high = low + length_of(pointer);
    faults |= counts & ((low - upper) | (special - high) | (length_of(pointer) - 1) | ((pointer & state_bits) - 1));
    all |= counts & pointer;
    overlapping -= counts & ((low - end) & (start - high)) >> 31;
  }
  return faults >= 0 && all % alignment == 0 && overlapping == 1;
}

// The victim's pointer is already gone from the page.
template <int width>
static void slide(Page& page, LinePointer victim) {
  const int start = offset_of(victim);
  const int size = size_of(victim);
  const int count = item_count(page);
  for (int i = 0; i < count; ++i) {
    const LinePointer pointer = page.pointers[i];
    page.pointers[i] = pointer + ((length_of(pointer) != 0) & (offset_of(pointer) < start) ? size : 0);
  }
  std::byte* bottom = bytes_of(page) + page.upper;
  if (start > page.upper) move<width>(bottom + size, bottom, start - page.upper);
  page.upper += size;
}

}  // namespace pagepack
