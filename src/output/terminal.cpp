#include "output/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>

#include "base/error.h"
#include "base/function_name.h"
#include "base/text.h"

namespace whittle {
namespace {

bool starts_character(char byte) { return (static_cast<unsigned char>(byte) & 0xc0) != 0x80; }

size_t offset_of_column(std::string_view text, size_t column) {
  for (size_t offset = 0; offset < text.size(); ++offset) {
    if (starts_character(text[offset]) && column-- == 0) return offset;
  }
  return text.size();
}

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace

Terminal Terminal::of(std::FILE* stream) {
  const std::string_view wish = variable("COLUMNS");
  size_t columns = 0;
  if (std::from_chars(wish.begin(), wish.end(), columns).ptr != wish.end()) columns = 0;
  if (isatty(fileno(stream)) == 0 || variable("TERM") == "dumb") return {.columns = columns};
  winsize size{};
  ioctl(fileno(stream), TIOCGWINSZ, &size);
  // A line that is wider than the terminal could not be redrawn.
  if (size.ws_col != 0 && (columns == 0 || columns > size.ws_col)) columns = size.ws_col;
  return {.colour = variable("NO_COLOR").empty(), .columns = columns == 0 ? 80 : columns, .can_redraw = true};
}

std::string Terminal::paint(Colour with, std::string_view text) const {
  constexpr std::array codes{0, 1, 2, 31, 32, 33, 36};
  if (!colour || with == Colour::plain || text.empty()) return std::string(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", codes.at(static_cast<size_t>(with)), text);
}

size_t display_width(std::string_view text) { return std::ranges::count_if(text, starts_character); }

std::string shortened(std::string_view text, size_t width) {
  const size_t full = display_width(text);
  if (full <= width) return std::string(text);
  if (width <= 3) return std::string(width, '.');
  const size_t tail = (width - 3) / 3;
  return fmt::format("{}...{}", text.substr(0, offset_of_column(text, width - 3 - tail)),
                     text.substr(offset_of_column(text, full - tail)));
}

std::string shortened_function(std::string_view name, size_t width) {
  return display_width(name) <= width ? std::string(name) : shortened(abbreviated_function(name, width), width);
}

std::string renaming_text(std::string_view name, std::string_view old_name) {
  return fmt::format("{} (was {})", name, old_name);
}

std::string shortened_renaming(std::string_view name, std::string_view old_name, size_t width) {
  if (std::string whole = renaming_text(name, old_name); display_width(whole) <= width) return whole;
  if (abbreviated_function(name, width) == abbreviated_function(old_name, width))
    return shortened_function(name, width);
  const size_t each = (width - std::min(width, renaming_text("", "").size())) / 2;
  return shortened(renaming_text(abbreviated_function(name, each), abbreviated_function(old_name, each)), width);
}

std::string shortened_path(std::string_view path, size_t width) {
  if (display_width(path) <= width) return std::string(path);
  constexpr std::string_view ellipsis = "...";
  const size_t room = width - std::min(width, ellipsis.size());
  const size_t slash = path.find('/', offset_of_column(path, display_width(path) - room));
  if (slash != std::string_view::npos) return std::string(ellipsis).append(path.substr(slash));
  return shortened(path.substr(path.rfind('/') + 1), width);
}

std::string share_text(int64_t part, int64_t whole) {
  return whole == 0 ? "" : fmt::format("{:.1f}%", 100.0 * static_cast<double>(part) / static_cast<double>(whole));
}

void print_text(std::FILE* stream, std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stream) != text.size() && stream != stderr) {
    throw bad_input("cannot write the output: {}", errno_text());
  }
}

void flush_standard_output() {
  if (std::fflush(stdout) != 0) throw bad_input("cannot write to standard output: {}", errno_text());
  if (std::ferror(stdout) != 0) throw bad_input("cannot write to standard output; part of it is lost");
}

void print_warnings(std::span<const std::string> warnings) {
  const Terminal terminal = Terminal::of(stderr);
  for (const std::string& warning : warnings) {
    print_text(stderr, fmt::format("{} {}\n", terminal.paint(Colour::yellow, "warning:"), printable(warning)));
  }
}

}  // namespace whittle
