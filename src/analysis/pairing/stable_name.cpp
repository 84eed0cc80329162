#include "analysis/pairing/stable_name.h"

#include <algorithm>

#include "base/function_name.h"
#include "profile/scripts.h"

namespace whittle {
namespace {

constexpr std::string_view hexadecimal_digits = "0123456789abcdef";

/// `name` up to its last `mark`, where at least `least` characters follow that and all are `digits`.
std::string_view without_number(std::string_view name, std::string_view mark, std::string_view digits, size_t least) {
  const size_t at = name.rfind(mark);
  if (at == name.npos || at == 0) return name;
  const std::string_view number = name.substr(at + mark.size());
  return number.size() >= least && number.find_first_not_of(digits) == name.npos ? name.substr(0, at) : name;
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

std::string without_lambda_numbers(std::string_view name) {
  if (name.find_first_of("#$") == name.npos && name.find("(lambda at ") == name.npos) return "";
  std::string kept;
  for (size_t at = 0; at < name.size();) {
    kept += name[at];
    ++at;
    const bool before_line_or_column = kept.ends_with(':') && !kept.ends_with("::");
    if (kept.ends_with('#') || kept.ends_with("$_") || before_line_or_column)
      at = name.find_first_not_of("0123456789", at);
  }
  return kept.size() < name.size() ? kept : "";
}

std::string stable_name(const Profile& profile, Index function) {
  if (is_script_function(profile, function)) return profile.functions[function].name;
  const Index file = profile.functions[function].file;
  std::string_view name = without_number(profile.functions[function].name, "'", "0123456789", 1);
  // Go has no clone suffixes.
  if (file != no_index && profile.files[file].path.ends_with(".go")) return std::string(name);
  if (const size_t version = name.find("@@"); version != 0) name = name.substr(0, version);
  return without_crate_hashes(without_number(without_clone_suffix(name), "::h", hexadecimal_digits, 16));
}

}  // namespace whittle
