// Sorting routines that several strategies use.
#pragma once

#include <span>

namespace pagepack {

// Quicksort of positions `first` to `last` inclusive, through `items.before(i, j)` and `items.swap(i, j)`.
// Many pages are in order already, so each stretch is checked for that first.
template <typename Items>
void quicksort(Items items, int first, int last) {
  constexpr int shortest_to_partition = 7;
  while (last - first >= shortest_to_partition) {
    int sorted = first;
    while (sorted < last && !items.before(sorted + 1, sorted)) ++sorted;
    if (sorted == last) return;

    // The median of three becomes the pivot, at `first`; the largest of them stops the upward search.
    const int middle = first + (last - first) / 2;
    if (items.before(first, middle)) items.swap(first, middle);
    if (items.before(last, first)) items.swap(last, first);
    if (items.before(first, middle)) items.swap(first, middle);
    int low = first;
    int high = last + 1;
    while (true) {
      do ++low;
      while (items.before(low, first));
      do --high;
      while (items.before(first, high));
      if (low >= high) break;
      items.swap(low, high);
    }
    items.swap(first, high);

    // Recursing into the smaller side bounds the stack.
    if (high - first < last - high) {
      quicksort(items, first, high - 1);
      first = high + 1;
    } else {
      quicksort(items, high + 1, last);
      last = high - 1;
    }
  }
  for (int i = first + 1; i <= last; ++i) {
    for (int j = i; j > first && items.before(j, j - 1); --j) items.swap(j, j - 1);
  }
}

// The interface of the C library's qsort, which we cannot use because it allocates. `size` must be even.
void generic_qsort(void* base, int count, int size, int compare(const void*, const void*));

template <typename Record>
int compare_offsets(const void* left, const void* right) {
  return static_cast<const Record*>(right)->offset - static_cast<const Record*>(left)->offset;
}

template <typename Record>
void sort_generically(std::span<Record> records) {
  generic_qsort(records.data(), records.size(), sizeof(Record), compare_offsets<Record>);
}

template <typename Record>
void insertion_sort(std::span<Record> records) {
  for (size_t i = 1; i < records.size(); ++i) {
    const Record record = records[i];
    size_t j = i;
    for (; j > 0 && records[j - 1].offset < record.offset; --j) records[j] = records[j - 1];
    records[j] = record;
  }
}

}  // namespace pagepack
