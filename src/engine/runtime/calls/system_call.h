#pragma once

// The program's system calls. Each family answers those that it knows and leaves the rest to the next; what no_number
// knows goes to the kernel as it is.

#include <optional>

#include "engine/runtime/system/kernel.h"
#include "engine/runtime/thread.h"

namespace whittle::engine {

struct Call {
  Thread& thread;
  long number;
  std::array<uint64_t, 6> arguments;

  uint64_t& operator[](size_t index) { return arguments[index]; }
  [[nodiscard]] int integer(size_t index) const { return static_cast<int>(arguments[index]); }
  [[nodiscard]] Process& process() const { return *thread.process; }

  /// Makes the call, which may block. Gives CALL_NOT_STARTED where the thread was wanted first; then the program will
  /// make it again.
  long run();
};

using Answer = std::optional<long>;

Answer memory_call(Call& call);
Answer signal_call(Call& call);
Answer descriptor_call(Call& call);
Answer proc_file_call(Call& call);
Answer process_call(Call& call);
long clone_call(Call& call, uint64_t flags);
long exec_call(Call& call);

/// Through the families above.
long perform(Call& call);
/// Through the hermetic ones first, if they are on.
long perform_as_seen(Call& call);

/// For the `syscall` instruction that has its mark at `site`.
void serve_system_call(Thread& thread, CacheAddress site);

[[noreturn]] void refuse_gs(Thread& thread);

}  // namespace whittle::engine
