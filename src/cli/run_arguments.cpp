#include "cli/run_arguments.h"

namespace whittle::cli {

std::vector<Option> RunArguments::describe() {
  return {
      {"BENCHMARK", &benchmarks, "Benchmarks of whittle.toml; with none, and no command, all of them"},
      {"-o,--output", &output, "Also save the profile here", "FILE"},
      {"--hermetic", &options.hermetic, "Clean environment, seeded randomness and virtual time"},
      {"--seed", &seed, "Seed for --hermetic (default 0)", "N"},
      {"--env", &options.environment, "Set a variable; NAME alone passes yours on", "NAME=VALUE"},
      {"--cpu",
       &options.cpu,
       "The CPU that the program sees (default x86-64-v3)",
       "MODEL",
       {"x86-64-v2", "x86-64-v3", "x86-64-v4", "native"}},
      {"--region", &options.region_functions, "Count only inside this function and what it calls", "FUNCTION"},
      {"--wait-for-start", &options.wait_for_start, "Count nothing until the program asks to start"},
      {"--process", &options.process, "Count only the processes of this name", "NAME"},
      {"--repeat", &repeat, "Run N times and name what varies", "N"},
      {"--calls", &options.calls, "Record the call graph"},
      {"--cache-sim", &options.cache_sim, "Simulate the caches"},
      {"--I1", &i1, "Instruction cache (default 32768,8,64); implies --cache-sim", "SIZE,WAYS,LINE"},
      {"--D1", &d1, "Data cache (default 32768,8,64); implies --cache-sim", "SIZE,WAYS,LINE"},
      {"--LL", &ll, "Last-level cache (default 8388608,16,64); implies --cache-sim", "SIZE,WAYS,LINE"},
      {"--branch-sim", &options.branch_sim, "Simulate branch prediction"},
      {"--engine", &engine, "What counts (default native on x86-64)", "ENGINE", {"native", "cachegrind"}},
      {"--no-source", &no_source, "Keep source text out of the profile"},
      {"--json", &json, "Print the summary as JSON"},
      {"-q,--quiet", &quiet, "Print no summary, warnings or progress"},
  };
}

RunOptions RunArguments::laid_over(RunOptions base) const {
  if (!options.command.empty()) base.command = options.command;
  if (engine) base.engine = *engine == "native" ? Engine::native : Engine::cachegrind;
  if (!options.cpu.empty()) base.cpu = options.cpu;
  if (!options.process.empty()) base.process = options.process;
  if (!options.region_functions.empty()) base.region_functions = options.region_functions;
  base.environment.insert(base.environment.end(), options.environment.begin(), options.environment.end());
  base.hermetic |= options.hermetic;
  base.wait_for_start |= options.wait_for_start;
  base.calls |= options.calls;
  base.branch_sim |= options.branch_sim;
  base.cache_sim |= options.cache_sim || i1 || d1 || ll;
  base.keep_source &= !no_source;
  if (i1) base.i1 = parse_cache_geometry(*i1, "--I1");
  if (d1) base.d1 = parse_cache_geometry(*d1, "--D1");
  if (ll) base.ll = parse_cache_geometry(*ll, "--LL");
  if (seed) {
    if (!base.hermetic) throw bad_input("--seed does nothing without --hermetic; add that");
    if (*seed < 0) throw bad_input("--seed takes a number from 0 up");
    base.seed = static_cast<uint64_t>(*seed);
  }
  return base;
}

}  // namespace whittle::cli
