#pragma once

#include <string>
#include <string_view>

namespace whittle {

/// Whether it can be part of an identifier.
bool is_word_character(char character);

/// "parse" for "parse.constprop.0.cold", "parse(int)" for "parse(int) [clone .isra.0]".
std::string_view without_clone_suffix(std::string_view name);

/// Whether the compiler split this symbol off a function (`.cold`, `.part.0`), so that it is no way into that function.
bool is_split_piece(std::string_view name);

/// Whether a user who types `typed` means the demangled `name`. They may leave out its clone suffix, return type,
/// parameters, template arguments and outer scopes, and any spaces.
bool names_function(std::string_view typed, std::string_view name);

/// "std::vector::push_back" for any instance of that template. Empty if `name` is no instance of one.
std::string template_name(std::string_view name);

/// `name` with as much left out as it takes to fit `size` bytes: first its parameters and return type, then the
/// scopes up to an anonymous one, then template arguments, then other scopes. Its own name and clone suffix always
/// stay, so the result may be longer.
std::string abbreviated_function(std::string_view name, size_t size);

}  // namespace whittle
