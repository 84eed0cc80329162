#include "engine/runtime/tasks/thread.h"

namespace whittle::engine {

#pragma GCC diagnostic ignored "-Winvalid-offsetof"  // Both compilers lay members out in order, whatever their access.
static_assert(offsetof(Thread, registers) == 0 && offsetof(Thread, attention.reasons) == THREAD_ATTENTION);

void Thread::attach() {
  meter.attach();
  Slot<SLOT_THREAD>::set(as_word(this));
  Slot<SLOT_LOCK_OWNER>::set(identity.lock_owner);
  Slot<SLOT_OWN_DESCRIPTORS>::set(as_word(&files.own()));
  Slot<SLOT_FS_BASE>::set(fs_base());
  const stack_t stack{pointer_to(address_of(this) - stacks_bytes), 0, signal_stack_bytes};
  kernel(SYS_sigaltstack, &stack, nullptr);
}

}  // namespace whittle::engine
