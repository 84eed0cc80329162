#pragma once

namespace whittle::x86 {

/// A function of Zydis, which the first call loads. Throws if it cannot. A build with the engine loads the copy that it
/// carries, and any other loads the system's.
void* find_in_zydis(const char* name);

}  // namespace whittle::x86
