#include "analysis/stable_name.h"

#include <algorithm>
#include <array>

namespace whittle {
namespace {

constexpr std::string_view decimal_digits = "0123456789";
constexpr std::string_view hexadecimal_digits = "0123456789abcdef";

bool consists_of(std::string_view text, std::string_view characters) {
  return !text.empty() && text.find_first_not_of(characters) == std::string_view::npos;
}

/// `name` without one suffix. A bare ".1" stays: it tells apart Go's closures and C's nested functions.
std::string_view without_last_suffix(std::string_view name) {
  if (const size_t at = name.ends_with(']') ? name.rfind(" [clone .") : name.npos; at != name.npos) {
    return name.substr(0, at);
  }
  if (const size_t at = name.ends_with(')') ? name.rfind(" (.llvm.") : name.npos; at != name.npos) {
    return name.substr(0, at);
  }
  constexpr size_t rust_hash = std::string_view("::h0123456789abcdef").size();
  if (name.size() > rust_hash) {
    const std::string_view tail = name.substr(name.size() - rust_hash);
    if (tail.starts_with("::h") && consists_of(tail.substr(3), hexadecimal_digits)) {
      return name.substr(0, name.size() - rust_hash);
    }
  }
  for (const std::string_view word : {".cold", ".localalias"}) {
    if (name.ends_with(word)) return name.substr(0, name.size() - word.size());
  }
  const size_t dot = name.rfind('.');
  if (dot == name.npos || !consists_of(name.substr(dot + 1), "0123456789ABCDEF")) return name;
  for (const std::string_view word :
       {".constprop", ".isra", ".part", ".cold", ".llvm", ".lto_priv", ".localalias", ".specialized", ".__uniq"}) {
    if (name.substr(0, dot).ends_with(word)) return name.substr(0, dot - word.size());
  }
  return name;
}

/// Rust's v0 names give each crate a hash: "core[a1b2c3d4e5f60718]::fmt".
std::string without_crate_hashes(std::string_view name) {
  std::string result;
  for (size_t open = name.find('['); open != name.npos; open = name.find('[')) {
    const size_t close = std::min(name.find_first_not_of(hexadecimal_digits, open + 1), name.size());
    const bool hash = close - open > 8 && name.substr(close).starts_with("]::");
    result += name.substr(0, hash ? open : open + 1);
    name.remove_prefix(hash ? close + 1 : open + 1);
  }
  return result.append(name);
}

}  // namespace

std::string stable_name(std::string_view name) {
  // Callgrind calls the second level of a recursion "parse'2".
  if (const size_t mark = name.rfind('\''); mark != name.npos && consists_of(name.substr(mark + 1), decimal_digits)) {
    name = name.substr(0, mark);
  }
  if (const size_t version = name.find("@@"); version != name.npos && version > 0) name = name.substr(0, version);
  for (std::string_view shorter = without_last_suffix(name); shorter != name && !shorter.empty();
       shorter = without_last_suffix(name)) {
    name = shorter;
  }
  return without_crate_hashes(name);
}

}  // namespace whittle
