// The program of docs/guide/pagepack.md: repairs made-up heap pages with one strategy.
#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "pagepack_strategies.h"
#include "pages.h"

using namespace pagepack;
using namespace pagepack::harness;

namespace {

constexpr int distinct_pages = 128;  // Too many for the branch predictor to learn.

int usage() {
  std::fputs("usage: repair-pages STRATEGY LAYOUT [ITEMS [PAGES]]\n  STRATEGY:", stderr);
  for (const Strategy& strategy : strategies()) std::fprintf(stderr, " %s", std::string(strategy.name).c_str());
  std::fputs("\n  LAYOUT:  ", stderr);
  for (const auto name : layout_names) std::fprintf(stderr, " %s", std::string(name).c_str());
  std::fputs("\n  ITEMS:    on each page, 1 to 291 (default 100)\n  PAGES:    how many to repair (default 10000)\n",
             stderr);
  return 2;
}

// Kept apart so that `whittle run --region repair` can leave out the making and copying of pages.
[[gnu::noinline]] bool repair(const Strategy& strategy, Page& page, int major) {
  return strategy.repair_fragmentation(&page, major) == PAGEPACK_OK;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 3 || argc > 5) return usage();
  const Strategy* strategy = find_strategy(argv[1]);
  const auto* layout = std::ranges::find(layout_names, argv[2]);
  const int items = argc > 3 ? std::atoi(argv[3]) : 100;
  const int count = argc > 4 ? std::atoi(argv[4]) : 10'000;
  if (!strategy) std::fprintf(stderr, "repair-pages: no strategy %s on this CPU\n", argv[1]);
  if (!strategy || layout == std::end(layout_names) || items < 1 || items > max_heap_items || count < 1) return usage();

  Random random(1);
  std::vector<Page> pages(distinct_pages);
  for (Page& page : pages) page = uniform_heap_page(random, items, static_cast<Layout>(layout - layout_names));

  const int major = strategy->serves(15) ? 15 : 13;
  for (int i = 0; i < count; ++i) {
    Page page = pages[i % distinct_pages];
    if (!repair(*strategy, page, major)) return 1;
  }
}
