#include "engine/runtime/memory/address_space.h"

#include <gtest/gtest.h>

#include <bitset>
#include <random>

namespace whittle::engine {
namespace {

constexpr size_t pages = 48;

std::pair<size_t, size_t> random_range(std::mt19937& random) {
  const size_t first = random() % pages;
  return {first, std::min<size_t>(pages, first + 1 + (random() % 8))};
}

TEST(GapTree, FindsTheFirstAndLastPlaceThatABitForEachAddressWould) {
  constexpr uint64_t unit = huge_page_bytes / 4;
  std::mt19937 random(1);
  GapTree gaps(Address{pages * unit});
  std::bitset<pages> taken;
  for (int step = 0; step < 20'000; ++step) {
    const auto [first, end] = random_range(random);
    const bool takes = random() % 2 == 0;
    if (takes) gaps.take(Address{first * unit}, Address{end * unit});
    if (!takes) gaps.release(Address{first * unit}, Address{end * unit});
    for (size_t each = first; each < end; ++each) taken[each] = takes;

    const size_t size = 1 + (random() % 6);
    const size_t alignment = 1U << (random() % 4);
    const size_t floor = random() % 10;
    const size_t ceiling = pages - (random() % 10);
    std::optional<Address> lowest;
    std::optional<Address> highest;
    for (size_t place = align_up(floor, alignment); place + size <= ceiling; place += alignment) {
      if (((taken >> place) << (pages - size)).any()) continue;
      highest = Address{place * unit};
      if (!lowest) lowest = highest;
    }
    const GapTree::Wish wish{size * unit, alignment * unit, Address{floor * unit}, Address{ceiling * unit}};
    ASSERT_EQ(gaps.lowest_place(wish), lowest) << step;
    ASSERT_EQ(gaps.highest_place(wish), highest) << step;
  }
}

/// The plain model: what each page is.
struct Page {
  bool is_mapped = false;
  int protection = 0;
  bool has_image = false;
  bool has_translation = false;

  [[nodiscard]] bool is_stable() const { return has_image && (protection & PROT_WRITE) == 0; }
};

class AddressSpaceModel {
 public:
  explicit AddressSpaceModel(Address base) : base_(base) {}

  void change_randomly(std::mt19937& random) {
    const auto [first, end] = random_range(random);
    const int protection =
        std::array{PROT_NONE, PROT_READ | PROT_EXEC, PROT_READ | PROT_WRITE | PROT_EXEC}[random() % 3];
    const bool has_image = random() % 2 == 0;
    const unsigned choice = random() % 4;
    if (choice == 0) space.add({at(first), at(end), protection, has_image ? Shared(Image()) : nullptr});
    if (choice == 1) space.remove(at(first), at(end));
    if (choice == 2) space.protect(at(first), at(end), protection);
    if (choice == 3) space.discard(at(first), at(end));

    std::bitset<pages> must_drop;
    for (size_t index = first; index < end; ++index) {
      Page& page = pages_[index];
      const Page old = page;
      if (choice == 0) page = {true, protection, has_image, old.has_translation};
      if (choice == 1) page = {.has_translation = old.has_translation};
      if (choice == 2 && page.is_mapped) page.protection = protection;
      const bool still_compares =
          choice >= 2 && !old.is_stable() && !page.is_stable() && (page.protection & PROT_EXEC) != 0;
      must_drop[index] = old.has_translation && !still_compares;
    }
    for (const Mapping& dropped : space.take_dropped_code()) {
      for (Address page = dropped.begin; page < dropped.end; page += page_bytes) {
        pages_[(page - base_) / page_bytes].has_translation = false;
        must_drop[(page - base_) / page_bytes] = false;
      }
    }
    EXPECT_TRUE(must_drop.none());
  }

  void translate(size_t index) {
    if ((pages_[index].protection & PROT_EXEC) == 0) return;
    pages_[index].has_translation = true;
    space.find(at(index))->translated = true;
  }

  void expect_same_pages() {
    const auto is_writable = [](const Page& page) { return (page.protection & PROT_WRITE) != 0; };
    ASSERT_EQ(space.use().mapped, std::ranges::count(pages_, true, &Page::is_mapped) * page_bytes);
    ASSERT_EQ(space.use().data, std::ranges::count_if(pages_, is_writable) * page_bytes);
    for (size_t index = 0; index < pages; ++index) {
      const Mapping* mapping = space.find(at(index));
      ASSERT_EQ(mapping != nullptr, pages_[index].is_mapped) << index;
      ASSERT_EQ(space.is_free(at(index), at(index + 1)), !pages_[index].is_mapped) << index;
      if (mapping == nullptr) continue;
      ASSERT_EQ(mapping->protection, pages_[index].protection) << index;
      ASSERT_EQ(mapping->is_stable(), pages_[index].is_stable()) << index;
    }
  }

  /// Pages outside the model are free.
  [[nodiscard]] bool has_room(Address place, size_t count) const {
    for (; count > 0; --count, place += page_bytes) {
      if (place - base_ < pages * page_bytes && pages_[(place - base_) / page_bytes].is_mapped) return false;
    }
    return true;
  }

  AddressSpace space;

 private:
  [[nodiscard]] Address at(size_t page) const { return base_ + (page * page_bytes); }

  Address base_;
  std::array<Page, pages> pages_{};
};

TEST(AddressSpace, KnowsEachPageAndDropsAllCodeThatMayHaveChanged) {
  std::mt19937 random(1);
  AddressSpaceModel model(layout::near_begin);
  for (int step = 0; step < 5000 && !HasFailure(); ++step) {
    model.change_randomly(random);
    model.translate(random() % pages);
    model.expect_same_pages();
  }
}

TEST(AddressSpace, PlacesAreTheFirstThatFit) {
  std::mt19937 random(2);
  AddressSpaceModel near(layout::near_begin);
  AddressSpaceModel far(layout::far_end - (pages * page_bytes));
  for (int step = 0; step < 2000; ++step) {
    near.change_randomly(random);
    far.change_randomly(random);
    const size_t count = 1 + (random() % 5);
    const uint64_t alignment = page_bytes << (random() % 3);
    Address lowest = layout::near_begin;
    while (!near.has_room(lowest, count)) lowest += alignment;
    ASSERT_EQ(near.space.place_near(count * page_bytes, alignment), lowest) << step;
    Address highest = align_down(layout::far_end - (count * page_bytes), alignment);
    while (!far.has_room(highest, count)) highest -= alignment;
    ASSERT_EQ(far.space.place_far(count * page_bytes, alignment), highest) << step;
  }
}

TEST(AddressSpace, NeverOffersTheCodeCachesAddresses) {
  AddressSpace space;
  EXPECT_FALSE(space.place_near(layout::usual_cache.begin - layout::near_begin + page_bytes, page_bytes));
  EXPECT_FALSE(space.place_far(layout::far_end - layout::usual_cache.begin, page_bytes));

  const AddressRange cache{layout::near_begin, layout::near_begin + layout::least_cache_bytes};
  space.set_cache_place(cache);
  EXPECT_FALSE(space.is_free(cache.end - page_bytes, cache.end + page_bytes));
  EXPECT_EQ(space.place_near(page_bytes, page_bytes), cache.end);
  space.set_cache_place(layout::usual_cache);
  EXPECT_EQ(space.place_near(page_bytes, page_bytes), layout::near_begin);
}

TEST(AddressSpace, FindsTheCodeCacheAFreePlaceWheneverThereIsOne) {
  std::mt19937_64 random(1);
  const auto random_range = [&] {
    const Address begin{align_down(random() % value(layout::low_end))};
    return AddressRange{begin, begin + align_up(1 + (random() % (400U << 20)))};
  };
  int refusals = 0;
  for (int trial = 0; trial < 300; ++trial) {
    AddressSpace space;
    for (int each = 0; each < trial % 40; ++each) {
      const AddressRange range = random_range();
      space.add({range.begin, range.end});
    }
    const AddressRange wanted = random_range();
    const auto will_do = [&](AddressRange place) {
      return place.end <= layout::low_end && space.is_free(place.begin, place.end) && !place.overlaps(wanted);
    };
    if (const std::optional<AddressRange> place = space.choose_cache_place(wanted)) {
      EXPECT_TRUE(will_do(*place) && place->size() >= layout::least_cache_bytes) << trial;
      continue;
    }
    ++refusals;
    for (Address begin{huge_page_bytes}; begin < layout::low_end; begin += huge_page_bytes) {
      EXPECT_FALSE(will_do({begin, begin + layout::least_cache_bytes})) << trial;
    }
  }
  EXPECT_GT(refusals, 10);
  EXPECT_LT(refusals, 200);
}

}  // namespace
}  // namespace whittle::engine
