#pragma once

#include <concepts>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "profile/cost_table.h"

namespace whittle {

/// Writes JSON as it goes, since a report can have a million rows. Strings may hold any bytes.
///
///     const std::string text = json_report(warnings, [&](JsonWriter& json) {
///       json.field("event", "Ir");
///       json.key("rows").objects(rows, [&](const Row& row) { json.field("name", row.name); });
///     });
class JsonWriter {
 public:
  JsonWriter& key(std::string_view name);

  void value(std::string_view text);
  void value(const char* text) { value(std::string_view(text)); }
  void value(bool truth) { raw(truth ? "true" : "false"); }
  void value(std::nullptr_t) { raw("null"); }
  /// Writes null for a number that is not finite, which JSON cannot express.
  void value(double number);
  void value(std::integral auto number) { raw(std::to_string(number)); }
  template <typename Item>
  void value(const std::optional<Item>& item) {
    if (item) {
      value(*item);
    } else {
      value(nullptr);
    }
  }
  template <typename Item>
  void value(const std::vector<Item>& items) {
    array([&] {
      for (const Item& item : items) value(item);
    });
  }

  void field(std::string_view name, const auto& content) { key(name).value(content); }

  void object(const auto& write_fields) {
    open('{');
    write_fields();
    close('}');
  }
  void array(const auto& write_items) {
    open('[');
    write_items();
    close(']');
  }
  /// An array with an object for each of `items`.
  void objects(const auto& items, const auto& write_fields) {
    array([&] {
      for (const auto& item : items) object([&] { write_fields(item); });
    });
  }
  /// Writes an object such as {"Ir": 1200, "Rep": 0}.
  void costs(std::span<const std::string> events, std::span<const Count> counts);

  /// A value that is JSON already.
  void raw(std::string_view json);

  std::string take() { return std::move(text_); }

 private:
  void open(char bracket);
  void close(char bracket);

  std::string text_;
  bool needs_comma_ = false;
};

/// The one object of a `--json` report, ending in a newline: "schema", the fields, then "warnings".
std::string json_report(const std::vector<std::string>& warnings, const auto& write_fields) {
  JsonWriter json;
  json.object([&] {
    json.field("schema", 1);
    write_fields(json);
    json.field("warnings", warnings);
  });
  return json.take() + '\n';
}

}  // namespace whittle
