#pragma once

#include <cstdint>
#include <cstdio>
#include <span>
#include <string>
#include <string_view>

namespace whittle {

enum class Colour : uint8_t { plain, bold, dim, red, green, yellow, cyan };

/// What a stream can show. The default is a file or a pipe: no colour and no limit on width.
struct Terminal {
  bool colour = false;
  size_t columns = 0;  ///< The lesser of COLUMNS and the terminal's width; 0 for no limit.
  bool can_redraw = false;

  static Terminal of(std::FILE* stream);

  [[nodiscard]] std::string paint(Colour with, std::string_view text) const;
};

/// The columns that printable text takes.
size_t display_width(std::string_view text);

/// Printable text cut to `width` columns, with "..." in place of its middle.
std::string shortened(std::string_view text, size_t width);

/// Shortens a function's name, which loses its parameters, template arguments and scopes before any of its own name.
std::string shortened_function(std::string_view name, size_t width);

/// "NEW (was OLD)"
std::string renaming_text(std::string_view name, std::string_view old_name);
/// The same, shortened. If both names come out the same, as one template's instances do, it gives just one.
std::string shortened_renaming(std::string_view name, std::string_view old_name, size_t width);

/// Shortens a path, which loses its outer folders first.
std::string shortened_path(std::string_view path, size_t width);

/// `part` of `whole` as "12.3%"; empty where `whole` is 0.
std::string share_text(int64_t part, int64_t whole);

/// Throws `bad_input` if the stream cannot take all of the text, unless it is standard error.
void print_text(std::FILE* stream, std::string_view text);

/// Throws `bad_input` if any write to standard output has failed, or what is still buffered cannot be written.
void flush_standard_output();

/// Prints each warning on a line of its own, to standard error.
void print_warnings(std::span<const std::string> warnings);

}  // namespace whittle
