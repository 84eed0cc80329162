#include "output/progress.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "base/text.h"

namespace whittle {

void ProgressLine::show(std::string_view text) {
  if (!*this) return;
  const pid_t foreground = tcgetpgrp(STDERR_FILENO);
  if (foreground > 0 && foreground != getpgrp()) return;  // A background job must not draw over the prompt.
  const std::scoped_lock lock(mutex_);
  const std::string line = terminal_.paint(Colour::dim, shortened(printable(text), terminal_.columns - 1));
  print_text(stderr, fmt::format("\r{}\x1b[K\r", line));
  shown_ = true;
}

void ProgressLine::show(size_t done, size_t total, std::string_view text) {
  constexpr size_t width = 20;
  const size_t filled = total == 0 ? width : std::min(width, done * width / total);
  show(fmt::format("[{}{}] {}/{} {}", std::string(filled, '#'), std::string(width - filled, '-'), done, total, text));
}

void ProgressLine::clear() {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(shown_, false)) print_text(stderr, "\r\x1b[K");
}

}  // namespace whittle
