#include <benchmark/benchmark.h>

#include "csv.h"

static void BM_Split(benchmark::State& state) {
  const std::string line = join(std::vector<std::string>(state.range(0), "field"), ',');
  for ([[maybe_unused]] auto iteration : state) benchmark::DoNotOptimize(split(line, ','));
}
BENCHMARK(BM_Split)->Arg(10)->Arg(100);

static void BM_Join(benchmark::State& state) {
  const std::vector<std::string> fields(100, "field");
  for ([[maybe_unused]] auto iteration : state) benchmark::DoNotOptimize(join(fields, ','));
}
BENCHMARK(BM_Join);
