#pragma once

// Calls that ask about the machine. In a hermetic run it has a fixed name, seeded randomness, and as many processors as
// `--cpus` says. Every task is shown as running on the first that its affinity allows.

#include "engine/runtime/syscalls/call.h"

namespace whittle::engine {

long get_random_bytes(Call& call);

// Only for a hermetic run.
long describe_system(Call& call);
long describe_load(Call& call);
long get_affinity(Call& call);
long set_affinity(Call& call);
long get_processor(Call& call);
uint32_t shown_processor(const Thread& thread);

/// The content of a file of /proc or /sys that describes the machine; nothing for any other.
std::optional<std::string> machine_file_content(Thread& thread, std::string_view path);

}  // namespace whittle::engine
