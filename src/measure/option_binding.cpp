#include "measure/option_binding.h"

#include "base/error.h"
#include "measure/cache_geometry.h"

namespace whittle {
namespace {

using Texts = std::vector<std::string>;

/// For a field that holds the value just as it is given.
template <typename Value>
OptionBinding bind_plainly(ValueKind kind, OptionField<Value> field) {
  const auto read = [=](const RunOptions& options) { return OptionValue(field.in(options)); };
  const auto write = [=](RunOptions& options, const OptionValue& value, std::string_view /*name*/) {
    field.in(options) = std::get<Value>(value);
  };
  return {kind, read, write};
}

}  // namespace

OptionBinding bind_flag(OptionField<bool> field) { return bind_plainly(ValueKind::flag, field); }

OptionBinding bind_number(OptionField<uint64_t> field, uint64_t least) {
  OptionBinding binding = bind_plainly(ValueKind::number, field);
  binding.least = least;
  return binding;
}

OptionBinding bind_number_in_range(OptionField<uint32_t> field, uint32_t least, uint32_t most) {
  const auto read = [=](const RunOptions& options) { return OptionValue(uint64_t{field.in(options)}); };
  const auto write = [=](RunOptions& options, const OptionValue& value, std::string_view name) {
    const uint64_t number = std::get<uint64_t>(value);
    if (number < least || number > most) throw bad_input("{} takes a number from {} to {}", name, least, most);
    field.in(options) = static_cast<uint32_t>(number);
  };
  return {ValueKind::number, read, write};
}

OptionBinding bind_text(OptionField<std::string> field) {
  OptionBinding binding = bind_plainly(ValueKind::text, field);
  binding.write = [=](RunOptions& options, const OptionValue& value, std::string_view /*name*/) {
    if (const auto& text = std::get<std::string>(value); !text.empty()) field.in(options) = text;
  };
  return binding;
}

OptionBinding bind_texts(OptionField<Texts> field) { return bind_plainly(ValueKind::texts, field); }

OptionBinding bind_variables(OptionField<Texts> field) {
  OptionBinding binding = bind_plainly(ValueKind::variables, field);
  binding.write = [=](RunOptions& options, const OptionValue& value, std::string_view /*name*/) {
    for (const std::string& variable : std::get<Texts>(value)) field.in(options).push_back(variable);
  };
  return binding;
}

OptionBinding bind_cache(OptionField<protocol::CacheGeometry> field) {
  const auto read = [=](const RunOptions& options) { return OptionValue(geometry_text(field.in(options))); };
  const auto write = [=](RunOptions& options, const OptionValue& value, std::string_view name) {
    field.in(options) = parse_cache_geometry(std::get<std::string>(value), name);
  };
  return {ValueKind::text, read, write};
}

}  // namespace whittle
