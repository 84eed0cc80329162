#include "report/html/page.h"

#include <absl/strings/escaping.h>
#include <fmt/core.h>
#include <zlib.h>

#include "analysis/rollup/own_code.h"
#include "base/error.h"
#include "base/text.h"
#include "profile/events.h"

namespace whittle::html {
namespace {

/// A browser's strings can be only about twice this long.
constexpr size_t largest_part_bytes = size_t{256} << 20;

/// The content security policy keeps the page self-contained: whatever is in it, it can fetch nothing.
constexpr std::string_view skeleton = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
<title>whittle {name}</title>
<style>{styles}</style>
<body data-main="{main}">
<p class="notice">This report needs JavaScript. If this text stays, save the file and open it from disk.</p>
<script type="application/json" id="events">{events}</script>
{parts}<script>{script}</script>
</html>
)";

std::string deflated(std::string_view content) {
  uLongf size = compressBound(content.size());
  std::string packed(size, '\0');
  const int status = compress2(reinterpret_cast<Bytef*>(packed.data()), &size,
                               reinterpret_cast<const Bytef*>(content.data()), content.size(), Z_DEFAULT_COMPRESSION);
  if (status != Z_OK) throw std::bad_alloc();  // With room for the worst case, nothing else can fail.
  packed.resize(size);
  return packed;
}

/// The table of events, for web/ui/events.js. It holds none of the user's text, so it can stand in the page as it is.
std::string events_json() {
  JsonWriter json;
  json.objects(event_table, [&](const EventRow& event) {
    json.field("name", event.name);
    json.field("label", event.short_label.empty() ? event.label : event.short_label);
    json.field("alwaysCounted", is_always_counted(event.name));
  });
  return json.take();
}

}  // namespace

void Page::add_element(std::string_view id, std::string_view content) {
  if (content.size() > largest_part_bytes) {
    throw bad_input("a table or source file of {} MiB is more than a page can hold ({} MiB); use --json instead",
                    content.size() >> 20, largest_part_bytes >> 20);
  }
  elements_ +=
      fmt::format("<script type=\"text/plain\" id=\"{}\">{}</script>\n", id, absl::Base64Escape(deflated(content)));
}

Page::Part Page::add_part(std::string_view content) {
  const auto [entry, added] = part_of_hash_.try_emplace(content_hash(content), part_of_hash_.size());
  if (added) add_element(fmt::format("part-{}", entry->second), content);
  return entry->second;
}

Page::Part Page::add_source(const SourceLines& lines) {
  std::string text;
  for (uint32_t line = 1; line <= lines.size(); ++line) {
    if (line > 1) text += '\n';
    text += printable(lines[line]);
  }
  return add_part(text);
}

void Page::classify_source(std::string_view path) {
  if (is_library_source(path)) library_sources_.insert(printable(path));
}

std::string Page::render(const Assets& assets, Part main) {
  add_table("names", [&](JsonWriter& json) { short_names_.write(json); });
  add_table("library-sources",
            [&](JsonWriter& json) { json.value(std::vector(library_sources_.begin(), library_sources_.end())); });
  return fmt::format(skeleton, fmt::arg("name", assets.name), fmt::arg("styles", assets.styles), fmt::arg("main", main),
                     fmt::arg("events", events_json()), fmt::arg("parts", elements_),
                     fmt::arg("script", assets.script));
}

void write_count(JsonWriter& json, Count count) {
  constexpr Count exact_below = Count{1} << 53;
  const bool is_exact = -exact_below < count && count < exact_below;
  if (is_exact) {
    json.value(count);
  } else {
    json.value(std::to_string(count));
  }
}

void write_counts(JsonWriter& json, std::span<const Count> counts) {
  json.array([&] {
    for (const Count count : counts) write_count(json, count);
  });
}

}  // namespace whittle::html
