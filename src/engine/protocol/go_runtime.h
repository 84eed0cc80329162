#pragma once

// The functions of Go's runtime by which the engine follows goroutines. runtime/metering/goroutines.h has the design.

#include <array>
#include <cstdint>
#include <string_view>

namespace whittle::protocol {

enum class GoRole : uint8_t {
  none,
  borrows_stack,        ///< It calls something on another stack, and comes back.
  resumes,              ///< It ends by jumping into the goroutine that it has put in r14.
  handles_signal,       ///< It is the handler of every signal.
  enters_scheduler,     ///< The goroutine in r14 stops here, until it is resumed.
  preempts,             ///< A signal's handler has made the goroutine call it, wherever that was.
  starts_thread,        ///< The thread goes on into the scheduler.
  is_called_from_c,     ///< The goroutine in r14 runs, though nothing has resumed it.
  works_in_background,  ///< It is all that its goroutine runs, whenever the clock or an idle processor allows.
  ends_goroutine,       ///< The goroutine in rax ends, and its `g` will be used for another.
};

constexpr bool stops_thread(GoRole role) { return role >= GoRole::enters_scheduler; }
constexpr bool changes_stack(GoRole role) { return role == GoRole::borrows_stack || role == GoRole::enters_scheduler; }

struct GoFunction {
  std::string_view name;
  GoRole role;
  bool is_in_every_program = false;
};

constexpr auto go_runtime = std::to_array<GoFunction>({
    {"gogo", GoRole::resumes, true},
    {"runtime.mcall", GoRole::enters_scheduler, true},
    {"runtime.morestack", GoRole::enters_scheduler, true},
    {"runtime.morestack_noctxt", GoRole::enters_scheduler},
    {"runtime.asyncPreempt", GoRole::preempts, true},
    {"runtime.sigtramp", GoRole::handles_signal, true},
    {"runtime.cgoSigtramp", GoRole::handles_signal},
    {"runtime.mstart0", GoRole::starts_thread, true},
    {"runtime.cgocallbackg1", GoRole::is_called_from_c},
    {"runtime.goexit0", GoRole::ends_goroutine, true},
    {"runtime.gdestroy", GoRole::ends_goroutine},
    {"runtime.bgscavenge", GoRole::works_in_background},
    {"runtime.bgsweep", GoRole::works_in_background},
    {"runtime.forcegchelper", GoRole::works_in_background},
    {"runtime.updateMaxProcsGoroutine", GoRole::works_in_background},
    {"runtime.systemstack", GoRole::borrows_stack, true},
    {"runtime.asmcgocall", GoRole::borrows_stack},
    {"runtime.cgocallback", GoRole::borrows_stack},
    {"runtime.nanotime1", GoRole::borrows_stack},
    {"runtime.vgetrandom1", GoRole::borrows_stack},
    {"time.now", GoRole::borrows_stack},
    {"racecall", GoRole::borrows_stack},
    {"msancall", GoRole::borrows_stack},
    {"asancall", GoRole::borrows_stack},
});

}  // namespace whittle::protocol
