#include "engine/runtime/syscalls/option_calls.h"

#include <sys/personality.h>
#include <sys/prctl.h>

#include "engine/runtime/schedule/virtual_ids.h"
#include "engine/runtime/syscalls/process_calls.h"

namespace whittle::engine {

long set_personality(Call& call) {
  constexpr int only_asks = -1;
  const long result = call.run();
  if (!failed(result) && call.integer(0) != only_asks && (call[0] & READ_IMPLIES_EXEC) != 0) {
    refuse(text(call.process().identity.name,
                " sets READ_IMPLIES_EXEC, and the engine runs only memory that has PROT_EXEC; ask for that instead"));
  }
  return result;
}

long set_process_option(Call& call) {
  constexpr int get_auxiliary_vector = 0x4155'5856;
  const int option = call.integer(0);
  if (option == PR_SET_TSC && call.integer(1) == PR_TSC_SIGSEGV) {
    refuse(text(call.process().identity.name, " makes rdtsc fault, which the engine cannot follow; turn that off"));
  }
  // The kernel has only the runtime's vector then. Before Linux 6.4 it had no such option, so programs ask /proc.
  if (option == get_auxiliary_vector && !LockedSpace()->start_data.is_known_to_kernel) return -EINVAL;
  if (option == PR_SCHED_CORE && settings().hermetic) call[2] = real_id(call.integer(2));
  return control_process(call);
}

}  // namespace whittle::engine
