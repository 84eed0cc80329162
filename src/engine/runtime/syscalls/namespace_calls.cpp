#include "engine/runtime/syscalls/namespace_calls.h"

#include <linux/nsfs.h>

#include "engine/runtime/syscalls/descriptor_calls.h"
#include "engine/runtime/syscalls/process_calls.h"

namespace whittle::engine {
namespace {

/// A call that fails has changed nothing, and the program may have another way.
long unless_in_pid_namespace(Call& call, long namespaces, long result) {
  if (failed(result) || (namespaces & CLONE_NEWPID) == 0) return result;
  refuse(text(call.process().identity.name,
              " uses a PID namespace, whose IDs --hermetic cannot number; run it without that option"));
}

}  // namespace

long clone_within_namespace(Call& call) { return unless_in_pid_namespace(call, call.integer(0), call_clone(call)); }

long unshare_within_namespace(Call& call) {
  return unless_in_pid_namespace(call, call.integer(0), unshare_parts(call));
}

// With no kind given, the descriptor may be of any.
long join_namespace(Call& call) {
  const long result = call.run();
  const bool needs_kind = result == 0 && call.integer(1) == 0;
  const long kind = needs_kind ? kernel(SYS_ioctl, call[0], NS_GET_NSTYPE) : call.integer(1);
  return unless_in_pid_namespace(call, kind, result);
}

}  // namespace whittle::engine
