#pragma once

// Where a run option's value is kept, and in what form a user gives it. The command line and whittle.toml know only
// the five kinds of value below, so a new option, even one with a syntax of its own, changes neither of them.

#include <algorithm>
#include <functional>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>
#include <vector>

#include "base/invariant.h"
#include "measure/run_options.h"

namespace whittle {

enum class ValueKind : uint8_t {
  flag,       ///< A `bool`.
  number,     ///< A `uint64_t`.
  text,       ///< A string.
  texts,      ///< Strings: an option that may be repeated, or an array in TOML.
  variables,  ///< Strings of the form NAME=VALUE, or a table in TOML.
};
using OptionValue = std::variant<bool, uint64_t, std::string, std::vector<std::string>>;

struct OptionBinding {
  ValueKind kind = ValueKind::flag;
  std::function<OptionValue(const RunOptions&)> read;
  /// `name` is what the user called the option, for the error about a value that cannot be used.
  std::function<void(RunOptions&, const OptionValue&, std::string_view name)> write;
  std::vector<std::string> choices;  ///< The only texts that may be given, unless it is empty.
  uint64_t least = 0;                ///< The least number that may be given.
};

/// A member of `RunOptions`, or of the engine's settings inside it.
template <typename Value>
class OptionField {
 public:
  OptionField(Value RunOptions::* member) : own_(member) {}
  OptionField(Value protocol::Settings::* member) : setting_(member) {}

  /// `options` may be const.
  auto& in(auto& options) const { return own_ != nullptr ? options.*own_ : options.settings.*setting_; }

 private:
  Value RunOptions::* own_ = nullptr;
  Value protocol::Settings::* setting_ = nullptr;
};

OptionBinding bind_flag(OptionField<bool> field);
OptionBinding bind_number(OptionField<uint64_t> field, uint64_t least = 0);
/// Any number outside the range is an error, on the command line and in whittle.toml alike.
OptionBinding bind_number_in_range(OptionField<uint32_t> field, uint32_t least, uint32_t most);
/// An empty text changes nothing.
OptionBinding bind_text(OptionField<std::string> field);
/// The texts that are given take the place of any earlier ones.
OptionBinding bind_texts(OptionField<std::vector<std::string>> field);
/// The variables that are given are added to any earlier ones.
OptionBinding bind_variables(OptionField<std::vector<std::string>> field);
OptionBinding bind_cache(OptionField<protocol::CacheGeometry> field);

/// `names` are those of the enumerators, in their order. A field with no value reads as an empty text.
template <typename Enum, typename Field = std::optional<Enum>>
OptionBinding bind_choice(std::type_identity_t<OptionField<Field>> field, const std::vector<std::string>& names) {
  return {.kind = ValueKind::text,
          .read = [=](const RunOptions& options) -> OptionValue {
            const std::optional<Enum> chosen = field.in(options);
            return chosen ? names.at(static_cast<size_t>(*chosen)) : std::string();
          },
          .write =
              [=](RunOptions& options, const OptionValue& value, std::string_view /*name*/) {
                const auto named = std::ranges::find(names, std::get<std::string>(value));
                if (named == names.end()) invariant_broken("an option's value is one of its choices");
                field.in(options) = static_cast<Enum>(named - names.begin());
              },
          .choices = names};
}

}  // namespace whittle
