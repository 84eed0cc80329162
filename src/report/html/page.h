#pragma once

// One self-contained HTML page: a script, a style sheet and the data that they show.
//
// The data is cut into parts, each compressed on its own, so that the browser unpacks only what is looked at. They are
// written in base64, and the script makes text nodes of them: no byte of a user's ever meets the HTML parser.
// Most parts are numbered, and reached from the main one. Look-up tables are packed alike, but found by their names.

#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>

#include "analysis/pairing/source_lines.h"
#include "output/json_writer.h"
#include "report/html/short_names.h"

namespace whittle::html {

/// A page's script and styles, bundled from web/ by the build.
struct Assets {
  std::string_view name;
  std::string_view script;
  std::string_view styles;
};
extern const Assets profile_assets;
extern const Assets diff_assets;
extern const Assets history_assets;
extern const Assets growth_assets;

class Page {
 public:
  using Part = uint32_t;

  /// Equal content is stored once, since several benchmarks often share their source.
  Part add_part(std::string_view content);
  /// Adds a part with the lines made printable and joined with line feeds.
  Part add_source(const SourceLines& lines);
  Part add_object(const auto& write_fields) {
    JsonWriter json;
    json.object([&] { write_fields(json); });
    return add_part(json.take());
  }

  /// `name` holds none of the user's text.
  void add_table(std::string_view name, const auto& write_value) {
    JsonWriter json;
    write_value(json);
    add_element("table-" + std::string(name), json.take());
  }

  /// Every function that the page names is to be added here.
  ShortNames& short_names() { return short_names_; }
  /// Tells the page of a source file that it shows, so that it can tell the user's own code from a library's.
  void classify_source(std::string_view path);

  /// Finishes the page. The script starts from the part `main`.
  [[nodiscard]] std::string render(const Assets& assets, Part main);

 private:
  void add_element(std::string_view id, std::string_view content);

  ShortNames short_names_;
  std::set<std::string> library_sources_;
  std::map<std::string, Part> part_of_hash_;
  std::string elements_;
};

/// A number, or a string of digits where JavaScript's numbers would round it.
void write_count(JsonWriter& json, Count count);
void write_counts(JsonWriter& json, std::span<const Count> counts);

/// An index as the scripts want it, with -1 for `no_index`.
inline int64_t position(Index index) { return index == no_index ? -1 : int64_t{index}; }

/// One field of all `items`. Long tables are written by column, which is smaller and quicker to parse.
void write_column(JsonWriter& json, std::string_view name, const auto& items, const auto& value_of) {
  json.key(name).array([&] {
    for (const auto& item : items) json.value(value_of(item));
  });
}

/// For each of `columns`, an array with that count of all `items`.
void write_cost_columns(JsonWriter& json, std::string_view name, size_t columns, const auto& items,
                        const auto& costs_of) {
  json.key(name).array([&] {
    for (size_t column = 0; column < columns; ++column) {
      json.array([&] {
        for (const auto& item : items) write_count(json, costs_of(item)[column]);
      });
    }
  });
}

}  // namespace whittle::html
