#pragma once

// Where the bytes of an executable, library, object or archive go. Rows always add up to text + data + bss.

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.h"
#include "profile/profile.h"

namespace whittle {

/// The sizes that binutils' `size` gives, summed over the members of an archive. Reads only the section headers. Throws
/// `bad_input` for a file that is neither ELF nor an archive.
LoadedSizes loaded_sizes(const Path& path);

/// `template_name` is as `symbol`, but with all the instances of a template in one row.
enum class SizeBy : uint8_t { section, symbol, file, template_name };
constexpr std::array<std::string_view, 4> size_grouping_names{"section", "symbol", "file", "template"};

struct SourceSize {
  Count lines = 0;
  Count bytes = 0;
};

struct SizeRow {
  std::string name;  ///< Bytes with no symbol or no source file go by their section, as "[.rodata]".
  std::string file;  ///< The unit of a local symbol, since another unit may use the same name.
  Count size = 0;
  std::optional<SourceSize> source;  ///< Present if the row is a source file that can be read.
  Count instances = 0;  ///< By template, how many symbols the row has, counting a function and its clones as one.
  std::vector<std::string> folded;  ///< The other functions, or templates, whose code is in this row; sorted.
};

struct SizeReport {
  SizeBy by = SizeBy::section;
  LoadedSizes loaded;
  std::vector<SizeRow> rows;  ///< Largest first.
  Count file_bytes = 0;
  std::vector<SizeRow> unloaded;  ///< The rest of the file: debug information, symbol tables, headers.
  /// The size of the source files that gave any bytes and can be read, leaving out the system's headers.
  std::optional<SourceSize> source;
  std::vector<std::string> warnings;
};

/// Throws as `loaded_sizes` does.
SizeReport measure_sizes(const Path& path, SizeBy by);

}  // namespace whittle
