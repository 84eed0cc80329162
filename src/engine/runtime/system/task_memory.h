#pragma once

#include <sys/uio.h>

#include "engine/runtime/system/kernel.h"

namespace whittle::engine {

/// Has the kernel copy from the memory of the task with this real ID. Unlike `read_program`, it causes no fault and
/// ignores protection keys. Returns whether it could read all of the value.
template <typename Value>
bool read_from_task(long id, Address from, Value& content) {
  const iovec local{&content, sizeof content};
  const iovec remote{pointer_to(from), sizeof content};
  return kernel(SYS_process_vm_readv, id, &local, 1, &remote, 1, 0) == sizeof content;
}

}  // namespace whittle::engine
