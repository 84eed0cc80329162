#pragma once

// DWARF line programs are read here and not by libdw, which hides the files' MD5 sums, takes several times as long,
// and interleaves the rows of functions that the linker discarded with those of real code.

#include <array>

#include "symbols/elf/elf_file.h"
#include "symbols/elf/packed.h"

namespace whittle {

struct LineSections {
  std::string_view line;
  std::string_view line_strings;
  std::string_view strings;
};

struct LineFile {
  std::string path;
  std::optional<std::array<uint8_t, 16>> md5;
};

/// One unit's line program, of DWARF 2 to 5. Its constructor and `rows` throw `MalformedBytes`.
class LineProgram {
 public:
  LineProgram(const LineSections& sections, uint64_t offset, std::string_view build_directory);

  /// The files, indexed by the numbers that DWARF gives them. Before version 5 the first is empty.
  [[nodiscard]] const std::vector<LineFile>& files() const { return files_; }
  [[nodiscard]] size_t size() const { return program_.size(); }

  /// Runs the program. Returns sorted spans, each with a file and a line, for the code that the linker kept in
  /// `object`.
  [[nodiscard]] std::vector<AddressSpan> rows(const ElfFile& object) const;
  /// The same with each span's discriminator in place of its file. That tells apart the blocks of one line.
  [[nodiscard]] std::vector<AddressSpan> rows_with_discriminators(const ElfFile& object) const;

 private:
  template <bool WithDiscriminators>
  [[nodiscard]] std::vector<AddressSpan> run(const ElfFile& object) const;

  std::vector<LineFile> files_;
  std::string_view program_;
  std::string_view operand_counts_;  ///< How many operands each standard opcode has, starting with opcode 1.
  uint8_t instruction_size_ = 1;
  int8_t line_base_ = 0;
  uint8_t line_range_ = 1;
};

/// Joins `directory` and `name`, unless `name` is absolute.
std::string path_within(std::string_view directory, std::string_view name);

}  // namespace whittle
