#pragma once

#include <mutex>
#include <string_view>

#include "output/terminal.h"

namespace whittle {

/// One line of standard error that is rewritten in place, and only on a terminal. Safe to use from several threads.
class ProgressLine {
 public:
  ProgressLine() = default;
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { clear(); }

  /// False where nothing would be shown.
  explicit operator bool() const { return terminal_.can_redraw; }

  void show(std::string_view text);
  /// Shows a bar before the text, as in "[#####-----] 5/10 text".
  void show(size_t done, size_t total, std::string_view text);
  void clear();

 private:
  Terminal terminal_ = Terminal::of(stderr);
  std::mutex mutex_;
  bool shown_ = false;
};

}  // namespace whittle
