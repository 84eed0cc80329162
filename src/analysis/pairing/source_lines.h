#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "profile/profile.h"

namespace whittle {

/// The lines of a text, numbered as a compiler numbers them: from 1, ending at LF, CRLF or a lone CR.
class SourceLines {
 public:
  SourceLines() = default;
  explicit SourceLines(std::string_view text);
  /// The lines of a file's snapshot; none if the profile does not have its text.
  SourceLines(const Profile& profile, Index file);

  [[nodiscard]] uint32_t size() const { return lines_.size(); }
  [[nodiscard]] bool has(uint32_t line) const { return line >= 1 && line <= size(); }
  /// Empty for a line that does not exist.
  std::string_view operator[](uint32_t line) const { return has(line) ? lines_[line - 1] : std::string_view(); }

  auto operator<=>(const SourceLines&) const = default;

 private:
  std::vector<std::string_view> lines_;
};

std::string_view without_indentation(std::string_view line);

/// What is left of a line however it is indented and spaced.
std::string without_blanks(std::string_view line);

}  // namespace whittle
