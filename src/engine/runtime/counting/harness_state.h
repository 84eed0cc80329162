#pragma once

// What `--harness` keeps. metering/harness_hooks.h acts on it.

#include "engine/harnesses/harness.h"
#include "engine/runtime/system/parts.h"
#include "engine/runtime/system/settings.h"

namespace whittle::engine {

/// As `Suite::ClaimName`.
bool claim_benchmark_name(std::string_view name);

struct HarnessState : KeptByFork, EndedByExec {
  struct AwaitedReturn {
    Address to;
    Address stack_pointer;  ///< After the return; null where the stack may move.
    Address goroutine;      ///< Only where it may.
    uint32_t thread;        ///< Its number in the process.
    uint8_t hook;
    bool operator==(const AwaitedReturn&) const = default;
  };

  harnesses::Suite suite{settings().iterations, settings().only_case.data(), claim_benchmark_name};
  std::unique_ptr<harnesses::Driver> driver =
      settings().follows_timer() ? harnesses::description_of(settings().harness).make_driver() : nullptr;
  std::vector<AwaitedReturn> awaited;  ///< The innermost last.
  bool shared_timer_runs = false;
};

}  // namespace whittle::engine
