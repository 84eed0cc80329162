// 200 benchmarks of the standard library: 20 bodies, each at the 10 powers of two from 16 to 8,192.
// Google Benchmark 1.7 has no flag that fixes the iterations, so the variable ITERATIONS does that where it is set.

#include <benchmark/benchmark.h>

#include <algorithm>
#include <deque>
#include <iterator>
#include <list>
#include <map>
#include <memory>
#include <numeric>
#include <queue>
#include <random>
#include <regex>
#include <set>
#include <sstream>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

namespace {

using Numbers = std::vector<int>;

template <typename Body>
void add(const char* name, Body body) {
  auto* const added = benchmark::RegisterBenchmark(name, [body](benchmark::State& state) {
    Numbers numbers(state.range(0));
    std::ranges::generate(numbers, std::minstd_rand(numbers.size()));
    for ([[maybe_unused]] const auto iteration : state) benchmark::DoNotOptimize(body(numbers));
  });
  added->RangeMultiplier(2)->Range(16, 8192);
  if (const char* iterations = std::getenv("ITERATIONS")) added->Iterations(std::stol(iterations));
}

template <typename Container>
Container filled(const Numbers& numbers) {
  return Container(numbers.begin(), numbers.end());
}

template <typename Map>
Map tally(const Numbers& numbers) {
  Map counts;
  for (const int number : numbers) ++counts[number % 1000];
  return counts;
}

std::string spelt(const Numbers& numbers) {
  std::string text;
  for (const int number : numbers) text += std::to_string(number) + ' ';
  return text;
}

template <typename Algorithm>
auto on_a_copy(Algorithm algorithm) {
  return [algorithm](Numbers numbers) {
    algorithm(numbers);
    return numbers;
  };
}

void add_containers() {
  add("vector", filled<Numbers>);
  add("deque", filled<std::deque<int>>);
  add("list", filled<std::list<int>>);
  add("set", filled<std::set<int>>);
  add("unordered_set", filled<std::unordered_set<int>>);
  add("priority_queue", filled<std::priority_queue<int>>);
  add("map", tally<std::map<int, int>>);
  add("unordered_map", tally<std::unordered_map<int, int>>);
  add("make_shared", [](const Numbers& numbers) {
    std::vector<std::shared_ptr<int>> boxes(numbers.size());
    std::ranges::transform(numbers, boxes.begin(), std::make_shared<int, const int&>);
    return boxes;
  });
}

void add_algorithms() {
  add("sort", on_a_copy([](Numbers& numbers) { std::ranges::sort(numbers); }));
  add("stable_sort", on_a_copy([](Numbers& numbers) { std::ranges::stable_sort(numbers); }));
  add("median", on_a_copy([](Numbers& all) { std::ranges::nth_element(all, all.begin() + (std::ssize(all) / 2)); }));
  add("reverse", on_a_copy([](Numbers& numbers) { std::ranges::reverse(numbers); }));
  add("shuffle", on_a_copy([](Numbers& numbers) { std::ranges::shuffle(numbers, std::mt19937(numbers.size())); }));
  add("accumulate", [](const Numbers& numbers) { return std::accumulate(numbers.begin(), numbers.end(), 0L); });
  add("minmax", [](const Numbers& numbers) { return std::ranges::minmax(numbers); });
}

void add_text() {
  add("to_string", spelt);
  add("ostream", [](const Numbers& numbers) {
    std::ostringstream text;
    for (const int number : numbers) text << number << ' ';
    return text.str();
  });
  add("istream", [](const Numbers& numbers) {
    std::istringstream text(spelt(numbers));
    return std::accumulate(std::istream_iterator<int>(text), {}, 0L);
  });
  add("regex", [](const Numbers& numbers) {
    static const std::regex pattern("7{12}");
    return std::regex_search(spelt(numbers), pattern);
  });
}

}  // namespace

int main(int count, char** arguments) {
  add_containers();
  add_algorithms();
  add_text();
  benchmark::Initialize(&count, arguments);
  benchmark::RunSpecifiedBenchmarks();
}
