#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/files.h"

struct gzFile_s;

namespace whittle {

/// The lines of a file, gzipped or not, in memory that does not grow with the file.
class LineReader {
 public:
  static constexpr size_t longest_line_bytes = size_t{16} << 20;

  /// `name` stands for the file in errors.
  LineReader(const Path& path, std::string name);

  /// The next line without its "\n", valid until the next call.
  std::optional<std::string_view> next();

  /// Throws `bad_input`, naming the file and the current line.
  [[noreturn]] void fail(std::string_view cause) const;

  [[nodiscard]] size_t line_number() const { return line_number_; }
  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  bool refill();

  std::string name_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  std::string buffer_;
  std::string_view unread_;
  size_t line_number_ = 0;
};

}  // namespace whittle
