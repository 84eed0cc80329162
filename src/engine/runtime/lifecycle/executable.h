#pragma once

// What an exec will run. Everything that can fail is checked here, while the caller is still there to be told.

#include <string>
#include <vector>

namespace whittle::engine {

constexpr std::string_view too_few_descriptors = "has too few descriptors free for the engine to start";

struct Executable {
  long descriptor = -1;  ///< Of the ELF file, if the engine can run it.
  long error = 0;        ///< What the kernel would answer.
  std::string obstacle;  ///< Why only the kernel can run it.
};

/// Follows `#!` lines as the kernel does, putting their words in front of `arguments`. `name` is what an interpreter
/// is told to read.
Executable open_executable(int directory, const std::string& path, int flags, std::string name,
                           std::vector<std::string>& arguments);

/// The loader that an ELF file asks for; empty for none.
std::string interpreter_path(long descriptor);

}  // namespace whittle::engine
