#include "pages.h"

#include <algorithm>
#include <cstring>
#include <fstream>
#include <numeric>
#include <stdexcept>

namespace pagepack::harness {
namespace {

enum State : LinePointer { unused, normal, redirect, dead };

LinePointer make_pointer(int offset, State state, int length) { return offset | state << 15 | length << length_shift; }

Page noisy_page(Random& random, int special, int items) {
  Page page;
  for (int at = 0; at < page_size; at += sizeof(uint64_t)) {
    const uint64_t noise = random.next();
    std::memcpy(bytes_of(page) + at, &noise, sizeof noise);
  }
  page.flags &= 7;
  page.size_and_version = page_size + 4;
  page.special = page.upper = special;
  set_item_count(page, items);
  return page;
}

// The items from the end of the page down. An update that reuses a pointer puts that item's tuple at the bottom.
std::vector<int> physical_order(Random& random, int items, Layout layout) {
  std::vector<int> order(items);
  std::iota(order.begin(), order.end(), 0);
  if (layout == Layout::shuffled) random.shuffle(order);
  if (layout == Layout::nearly_in_order && items > 1) {
    for (int updates = random.between(1, 3); updates > 0; --updates) {
      const auto reused = order.begin() + random.between(0, items - 2);
      std::rotate(reused, reused + 1, order.end());
    }
  }
  return order;
}

LinePointer pointer_without_tuple(Random& random, Kind kind) {
  if (kind == Kind::brin) return 0;
  switch (random.between(0, 4)) {
    case 0:
      return make_pointer(random.between(1, max_heap_items), redirect, 0);
    case 1:
      return make_pointer(0, dead, 0);
    case 2:
      return random.next() & ~state_bits;  // Unused, whatever else it says.
    default:
      return 0;
  }
}

}  // namespace

std::string kind_name(Kind kind) { return kind == Kind::heap ? "heap" : kind == Kind::index ? "index" : "brin"; }

Page random_page(Random& random, Kind kind, bool padded_lengths) {
  constexpr int max_brin_tuples = (page_size - header_size) / (alignment + pointer_size);
  const int most = kind == Kind::heap ? max_heap_items : kind == Kind::index ? max_index_items : max_brin_tuples;
  const int items = random.one_in(20) ? most : random.between(0, random.one_in(3) ? 20 : most);
  const int tail = kind == Kind::heap ? 0 : alignment * random.between(1, 4);
  Page page = noisy_page(random, page_size - tail, items);
  if (page.lower + items * alignment > page.special) page.special = page.upper = page_size - alignment;

  const auto layout = static_cast<Layout>(random.between(0, 3));
  const int freed_percent = layout == Layout::packed ? 0 : random.between(0, random.one_in(4) ? 120 : 10);
  const int trailing_unused = kind != Kind::index && random.one_in(4) ? random.between(0, items) : 0;
  const bool equal_sizes = random.one_in(2);
  int left = items;
  for (const int item : physical_order(random, items, layout)) {
    // Leave each later tuple its 8 bytes; the last may take all the rest, and so leave no hole.
    const int cells = (page.upper - page.lower) / alignment;
    const int share = cells / left--;
    const int size = alignment * (equal_sizes ? share : random.between(1, std::min(2 * share, cells - left)));
    const int length = padded_lengths ? size : size - random.between(0, alignment - 1);
    const bool freed = random.between(1, 100) <= freed_percent;
    page.upper -= size;
    if (item >= items - trailing_unused) {
      page.pointers[item] = 0;
    } else if (freed && kind != Kind::index) {
      page.pointers[item] = pointer_without_tuple(random, kind);
    } else {
      const int gap = freed && length > alignment ? alignment : 0;
      page.pointers[item] = make_pointer(page.upper, random.one_in(16) ? dead : normal, length - gap);
    }
  }
  return page;
}

Page uniform_heap_page(Random& random, int items, Layout layout) {
  Page page = noisy_page(random, page_size, items);
  const int size = (page.special - page.lower) / items & -alignment;
  for (const int item : physical_order(random, items, layout)) {
    page.upper -= size;
    page.pointers[item] = make_pointer(page.upper, normal, size);
  }
  if (layout != Layout::packed) {
    for (const int item : pick_victims(random, page, (items + 19) / 20)) page.pointers[item - 1] = 0;
  }
  return page;
}

std::vector<uint16_t> pick_victims(Random& random, const Page& page, int count) {
  std::vector<uint16_t> items;
  for (int i = 0; i < item_count(page); ++i) {
    if (has_tuple(page.pointers[i])) items.push_back(i + 1);
  }
  random.shuffle(items);
  items.resize(std::min<size_t>(count, items.size()));
  std::ranges::sort(items);
  return items;
}

void mutate(Random& random, Page& page) {
  const int last = std::max(item_count(page) - 1, 0);
  for (int changes = random.between(1, 3); changes > 0; --changes) {
    LinePointer& pointer = page.pointers[random.between(0, last)];
    uint16_t* const bounds[] = {&page.lower, &page.upper, &page.special};
    uint16_t& bound = *bounds[random.between(0, 2)];
    const int nudge = random.between(-4, 4) * (random.one_in(4) ? 1 : alignment);
    switch (random.between(0, 7)) {
      case 0:
        bound += nudge;
        break;
      case 1:
        bound ^= 1 << random.between(0, 15);
        break;
      case 2:
        pointer += nudge;
        break;
      case 3:
        pointer += static_cast<LinePointer>(nudge) << length_shift;
        break;
      case 4:
        pointer = page.pointers[random.between(0, last)];
        break;
      case 5:
        std::fill(&pointer, page.pointers + last + 1, random.one_in(2) ? page.pointers[0] : LinePointer(random.next()));
        break;
      default:
        pointer ^= LinePointer{1} << random.between(0, 31);
    }
  }
}

std::vector<Page> read_pages(const std::filesystem::path& file) {
  const auto size = std::filesystem::file_size(file);
  std::vector<Page> pages(size / page_size);
  std::ifstream input(file, std::ios::binary);
  if (pages.empty() || size % page_size != 0 || !input.read(reinterpret_cast<char*>(pages.data()), size)) {
    throw std::runtime_error(file.string() + " is not a file of 8192-byte pages");
  }
  return pages;
}

}  // namespace pagepack::harness
