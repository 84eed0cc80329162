#pragma once

// Which file each piece of the program's code came from.

#include <elf.h>

#include <map>
#include <optional>
#include <string>

#include "engine/runtime/arena/file_paths.h"
#include "engine/runtime/arena/log_writer.h"
#include "engine/runtime/memory/address_space.h"

namespace whittle::engine {

struct ElfHeaders {
  Elf64_Ehdr file;
  std::vector<Elf64_Phdr> segments;
};
/// Nothing for a file that is not an executable or library for x86-64.
std::optional<ElfHeaders> read_elf_headers(long descriptor);

class Images : public KeptByFork, public EndedByExec {
 public:
  explicit Images(LogWriter& log) : log_(log) {}

  /// Logs the object, the first time that its path is seen.
  Shared<Image> add(const std::string& path, ObjectKind kind, LoadBias bias, uint64_t file_bytes = 0);
  /// For `size` bytes from `offset` of a file, mapped at `address`. Null unless they hold an ELF file's code.
  Shared<Image> add_mapped(Address address, uint64_t size, int descriptor, uint64_t offset, const FilePaths& paths,
                           ObjectKind kind);
  /// The mapping's own image, or else the one for generated code.
  Image& of(const Mapping& mapping);
  /// Logs one more object for generated code, and returns its number.
  uint32_t add_generated_object();

 private:
  LogWriter& log_;
  std::map<std::string, uint32_t> objects_;
  Shared<Image> generated_;
};

/// Whether the memory that has replaced a mapping is a copy of its code, as when a program moves itself to huge pages.
bool still_holds_its_code(const Mapping& former);

/// The pages of a private mapping follow their file, and anyone may write to that without the runtime's knowledge.
/// This tells the launcher if that has happened to code that was trusted and translated.
void report_if_rewritten(const Mapping& mapping);

}  // namespace whittle::engine
