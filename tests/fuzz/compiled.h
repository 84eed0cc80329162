#pragma once

#include "base/process.h"
#include "fuzz/target.h"
#include "support/memory_file.h"
#include "symbols/elf/elf_file.h"

namespace whittle::fuzz {

/// The program that a compiler's command builds, for seeds that are what real tools write. `source` is its input.
inline ElfFile compiled(const std::string& command, const std::string& source = "") {
  const std::string script = R"(out=$(mktemp); trap 'rm -f "$out"' EXIT; )" + command + R"( -o "$out"; cat "$out")";
  const ProcessResult result = run_process({"sh", "-ec", script}, {.input_text = source});
  require(result.succeeded(), command + " succeeds: " + result.errors);
  return *ElfFile::open(MemoryFile(result.output).path());
}

inline std::string section_of(const ElfFile& file, std::string_view name) {
  const ElfSection* const section = file.section(name);
  return section == nullptr ? "" : std::string(section->bytes());
}

}  // namespace whittle::fuzz
