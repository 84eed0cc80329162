// What the strategies of 2014 share: list the tuples, sort the list, and move the tuples one by one.
#pragma once

#include <cstring>
#include <span>

#include "method.h"

namespace pagepack {

// Machine words for everything, as before 2014.
struct WideRecord {
  int index;
  int offset;
  size_t size;
  LinePointer pointer;
};

struct SmallRecord {
  uint16_t index;
  uint16_t offset;
  uint16_t size;
};

enum class Moves { all, only_needed };

template <typename Record>
struct TupleList {
  Record records[max_items];
  int count = 0;
  int unused = 0;

  // False if the page is corrupt.
  bool collect(const Page& page, const Compaction& job) {
    int found = 0;
    for (int i = 0; i < job.count; ++i) {
      const LinePointer pointer = job.pointers[i];
      if (!has_tuple(pointer)) {
        unused += !is_used(pointer);
        continue;
      }
      if (!is_in_tuple_area(page, offset_of(pointer), size_of(pointer))) return false;
      Record& record = records[found++];
      record.index = i;
      record.offset = offset_of(pointer);
      record.size = size_of(pointer);
      if constexpr (requires { record.pointer; }) record.pointer = pointer;
    }
    count = found;
    return job.gaps == Gaps::allowed || count == job.count;
  }

  std::span<Record> tuples() { return {records, static_cast<size_t>(count)}; }
};

// Moves the tuples in the list's order, reading them from `source`: the page, or a copy of it.
template <Moves moves, typename Record>
void place_tuples(Page& page, const Compaction& job, std::span<Record> tuples, const std::byte* source) {
  for (int i = 0, count = job.count; i < count; ++i) page.pointers[i] = is_used(job.pointers[i]) ? job.pointers[i] : 0;
  int top = page.special;
  for (const Record& tuple : tuples) {
    top -= tuple.size;
    if (moves == Moves::only_needed && top == tuple.offset) continue;
    std::memmove(bytes_of(page) + top, source + tuple.offset, tuple.size);
    page.pointers[tuple.index] = moved_to(page.pointers[tuple.index], top);
  }
  page.upper = top;
}

// `sort` puts the records in descending order of offset, so that no move overwrites a tuple that has yet to move.
template <typename Record, Moves moves>
int compact_by_sorting(Page& page, const Compaction& job, void sort(std::span<Record>)) {
  TupleList<Record> list;
  if (!list.collect(page, job)) return corrupt;
  sort(list.tuples());
  int floor = page.special;
  for (const Record& tuple : list.tuples()) {
    if (tuple.offset + static_cast<int>(tuple.size) > floor) return corrupt;
    floor = tuple.offset;
  }
  place_tuples<moves>(page, job, list.tuples(), bytes_of(page));
  return list.unused;
}

}  // namespace pagepack
