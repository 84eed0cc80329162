#pragma once

// Shared by the profile and the engine's runtime. Profiles store these as numbers, so new ones go at the end.

#include <cstdint>

namespace whittle {

enum class ObjectKind : uint8_t {
  program,    ///< The main executable of a process.
  library,    ///< Any other ELF file.
  system,     ///< libc, the loader and the vDSO.
  generated,  ///< Code made at run time; it has no file.
};

/// What a program may consume that differs from one run to the next.
enum class InputKind : uint8_t { clock, random, threads, signal, process_id, processes };

}  // namespace whittle
