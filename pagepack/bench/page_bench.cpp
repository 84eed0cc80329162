// Nanoseconds per page for PostgreSQL's function and each strategy; hosted by the server (see server.h).
//
//   postgres repair FILE | postgres delete FILE COUNT | postgres uniform ITEMS LAYOUT
//
// Prints "NAME WARM [COLD]" lines; bench/pagepack_bench.py makes the tables. Pages are timed in batches, the contenders
// take turns on each batch, and each keeps its best time for it out of several rounds: what else runs on the machine
// then affects all alike, and little. A round has too many pages for the branch predictor to learn.
#include <immintrin.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <functional>
#include <numeric>
#include <stdexcept>
#include <string>

#include "server.h"

namespace pagepack::harness {
namespace {

constexpr int batch_size = 32;  // 256 KB: in the second-level cache when warm, but not in the first.
constexpr int cache_line = 64;
constexpr int rounds = 9;

enum class Cache { warm, cold };

struct Input {
  std::vector<Page> pages;
  std::vector<Call> calls;
};

struct Contender {
  std::string_view name;
  std::function<void(const Call&, Page&)> run;
};

double time_batch(const Contender& contender, const Input& input, size_t first, Cache cache) {
  alignas(page_size) static Page batch[batch_size];
  std::copy_n(&input.pages[first], batch_size, batch);
  if (cache == Cache::cold) {
    for (size_t at = 0; at < sizeof batch; at += cache_line) _mm_clflushopt(reinterpret_cast<char*>(batch) + at);
  }
  _mm_mfence();
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < batch_size; ++i) {
    contender.run(input.calls[first + i], batch[i]);
    if (cache == Cache::cold) _mm_mfence();  // Or one page's misses would overlap the next one's.
  }
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count();
}

std::vector<double> nanoseconds_per_page(const std::vector<Contender>& contenders, const Input& input, Cache cache) {
  const size_t batches = input.pages.size() / batch_size;
  std::vector best(contenders.size(), std::vector(batches, 1e18));
  for (int round = 0; round < rounds; ++round) {
    for (size_t batch = 0; batch < batches; ++batch) {
      for (size_t i = 0; i < contenders.size(); ++i) {
        best[i][batch] = std::min(best[i][batch], time_batch(contenders[i], input, batch * batch_size, cache));
      }
    }
  }
  std::vector<double> means;
  means.reserve(best.size());
  for (const auto& times : best) means.push_back(std::reduce(times.begin(), times.end()) / (batches * batch_size));
  return means;
}

std::vector<Contender> contenders(bool with_sorts) {
  std::vector<Contender> all{{"postgres", [](const Call& call, Page& page) { perform_in_server(call, &page); }}};
  for (const Strategy& strategy : strategies()) {
    const int major = strategy.serves(15) ? 15 : 13;
    if (major == 13 && !with_sorts) continue;
    all.push_back({strategy.name, [&strategy, major](const Call& call, Page& page) {
                     const int result = perform(strategy, call, &page, major);
                     if (result != PAGEPACK_OK) throw std::runtime_error(pagepack_describe(result));
                   }});
  }
  all.push_back({"memcpy", [](const Call&, Page& page) {
                   alignas(page_size) static Page copy;
                   void* (*volatile library_memcpy)(void*, const void*, size_t) = std::memcpy;
                   library_memcpy(&copy, &page, page_size);
                 }});
  return all;
}

Input make_input(const std::vector<std::string>& words) {
  Random random(1);
  Input input;
  if (words.at(0) == "uniform") {
    const auto layout = std::ranges::find(layout_names, words.at(2)) - layout_names;
    for (int i = 0; i < 16 * batch_size; ++i) {
      input.pages.push_back(uniform_heap_page(random, std::stoi(words.at(1)), static_cast<Layout>(layout)));
    }
  } else {
    input.pages = read_pages(words.at(1));
  }
  if (input.pages.size() < batch_size) throw std::runtime_error("too few pages for one batch");
  for (const Page& page : input.pages) {
    input.calls.push_back(words[0] == "delete"
                              ? Call{Operation::multi_delete, pick_victims(random, page, std::stoi(words.at(2)))}
                              : Call{Operation::repair, {}});
  }
  return input;
}

}  // namespace
}  // namespace pagepack::harness

int hosted_main(int argc, char** argv) {
  using namespace pagepack::harness;
  const std::vector<std::string> words(argv + 1, argv + argc);
  const Input input = make_input(words);
  const auto all = contenders(words[0] == "uniform");
  const auto warm = nanoseconds_per_page(all, input, Cache::warm);
  const auto cold = words[0] == "uniform" ? std::vector<double>() : nanoseconds_per_page(all, input, Cache::cold);
  for (size_t i = 0; i < all.size(); ++i) {
    std::printf("%s %.1f", std::string(all[i].name).c_str(), warm[i]);
    if (!cold.empty()) std::printf(" %.1f", cold[i]);
    std::printf("\n");
  }
  return 0;
}
