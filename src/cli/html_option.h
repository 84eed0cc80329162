#pragma once

#include <optional>
#include <string>

#include "cli/command.h"

namespace whittle::cli {

/// `--html FILE`: a page, written besides the command's usual report.
class HtmlOption {
 public:
  Option option() { return {"--html", &file_, "Also write one self-contained web page", "FILE"}; }
  explicit operator bool() const { return file_.has_value(); }

  /// Throws, before any long work, where the page could not or should not be written.
  void check() const;
  void write(const std::string& page) const;

 private:
  std::optional<std::string> file_;
};

}  // namespace whittle::cli
