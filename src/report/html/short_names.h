#pragma once

#include <map>
#include <string>
#include <string_view>

#include "output/json_writer.h"

namespace whittle::html {

/// The short names of a page's functions, for web/ui/names.js. They are the terminal's, and no two look alike.
///
/// A column can have any width, so each name is cut into pieces that the browser gives up in turn:
///
///     std::vector::  push_back   (int&&)     [int]
///     scope          own name    ending      mark, which tells it from others that would look the same
class ShortNames {
 public:
  void add(std::string_view function) { add(function, function, ""); }
  /// For a `text` that says more than a function's name, such as "f (was g)". `remark` is the rest of it, shortened.
  void add(std::string_view text, std::string_view function, std::string_view remark);

  /// Names with nothing to give up, as most of C's, are left out.
  void write(JsonWriter& json) const;

 private:
  struct Entry {
    std::string function;
    std::string remark;
  };

  std::map<std::string, Entry> entry_of_text_;
};

/// A function's own name, without its scopes, template arguments or parameters.
std::string own_name(std::string_view function);

}  // namespace whittle::html
