#include "analysis/growth/case_families.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <map>
#include <set>

namespace whittle {
namespace {

/// A number in a name, with its unit.
struct Number {
  size_t start = 0;
  size_t end = 0;
  Count size = 0;
  bool ends_a_word = false;  ///< As in BenchmarkSort1K.
};

bool is_digit(char letter) { return absl::ascii_isdigit(letter); }
bool is_in_word(char letter) { return absl::ascii_isalnum(letter); }

/// Whether the harness or a type put the number that follows this text there.
bool leads_to_no_size(std::string_view before) {
  constexpr std::array endings{"threads:", "iterations:", "repeats:", "_time:", " #",  "int",
                               "float",    "complex",     "sha",      "crc",    "utf", "base"};
  const bool is_numbered_dump = before == "dump ";
  const size_t letters = std::find_if_not(before.rbegin(), before.rend(), is_in_word) - before.rbegin();
  const bool is_rust_type = letters == 1 && std::string_view("uif").find(before.back()) != std::string_view::npos;
  return is_numbered_dump || is_rust_type || std::ranges::any_of(endings, [&](const char* ending) {
           return absl::EndsWithIgnoreCase({before.data(), before.size()}, ending);
         });
}

/// Go adds "-4" to the name of a benchmark that it has already run with another number of processors.
bool is_count_of_processors(std::string_view name, size_t start, size_t end, const std::set<std::string_view>& names) {
  return start > 0 && name[start - 1] == '-' && end == name.size() && names.contains(name.substr(0, start - 1));
}

std::vector<Number> sizes_in(std::string_view name, const std::set<std::string_view>& names) {
  std::vector<Number> numbers;
  for (size_t start = 0, end = 1; start < name.size(); start = end++) {
    if (!is_digit(name[start])) continue;
    const auto goes_on = [&](char letter) { return is_in_word(letter) && letter != 'x'; };  // As in 64x64.
    while (end < name.size() && goes_on(name[end])) ++end;
    const bool is_of_fraction = (start > 1 && name[start - 1] == '.' && is_digit(name[start - 2])) ||
                                (end + 1 < name.size() && name[end] == '.' && is_digit(name[end + 1]));
    const std::optional<Count> size = parse_size(name.substr(start, end - start));
    if (!size || is_of_fraction || leads_to_no_size(name.substr(0, start))) continue;
    if (is_count_of_processors(name, start, end, names)) continue;
    const bool is_dimension = start > 1 && name[start - 1] == 'x' && is_digit(name[start - 2]);
    numbers.push_back({start, end, *size, start > 0 && is_in_word(name[start - 1]) && !is_dimension});
  }
  return numbers;
}

std::string with_marks(std::string name, std::span<const Number> numbers) {
  for (size_t at = numbers.size(); at-- > 0;)
    name.replace(numbers[at].start, numbers[at].end - numbers[at].start, size_mark);
  return name;
}

struct Members {
  std::map<Count, std::string> case_of_size;
  size_t fewest = 2;
};

}  // namespace

std::optional<Count> parse_size(std::string_view text) {
  constexpr double largest = 1e15;
  double number = 0;
  if (text.empty() || !is_digit(text.front())) return std::nullopt;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  const std::string unit = absl::AsciiStrToUpper(std::string(end, text.data() + text.size()));
  if (error != std::errc()) return std::nullopt;
  if (!unit.empty() && unit != "B") {
    const size_t prefix = std::string_view("KMG").find(unit.front());
    const std::string rest = unit.substr(1);
    if (prefix == std::string_view::npos || !(rest.empty() || rest == "B" || rest == "IB" || rest == "I"))
      return std::nullopt;
    number *= std::pow(rest.empty() ? 1000 : 1024, prefix + 1);
  }
  if (number < 1 || number > largest || std::abs(number - std::round(number)) > 1e-6) return std::nullopt;
  return std::llround(number);
}

std::vector<CaseFamily> case_families(std::span<const std::string> names) {
  const std::set<std::string_view> known(names.begin(), names.end());
  std::map<std::string, Members> members_of;
  for (const std::string& name : names) {
    const std::vector<Number> numbers = sizes_in(name, known);
    for (const Number& number : numbers) {
      std::vector<Number> equal;
      std::ranges::copy_if(numbers, std::back_inserter(equal),
                           [&](const Number& other) { return other.size == number.size; });
      for (const std::string& family : {with_marks(name, std::span(&number, 1)), with_marks(name, equal)}) {
        Members& members = members_of[family];
        members.case_of_size.try_emplace(number.size, name);
        // Parse1 and Parse2 are more often two versions than two sizes.
        if (number.ends_a_word) members.fewest = 3;
      }
    }
  }
  std::vector<CaseFamily> families;
  for (const auto& [name, members] : members_of) {
    if (members.case_of_size.size() < members.fewest) continue;
    CaseFamily& family = families.emplace_back(name);
    for (const auto& [size, each] : members.case_of_size) {
      family.sizes.push_back(size);
      family.cases.push_back(each);
    }
  }
  return families;
}

}  // namespace whittle
