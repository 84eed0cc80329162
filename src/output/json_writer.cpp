#include "output/json_writer.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"

namespace whittle {

JsonWriter& JsonWriter::key(std::string_view name) {
  value(name);
  text_ += ':';
  needs_comma_ = false;
  return *this;
}

void JsonWriter::value(std::string_view text) {
  const auto is_plain = [](unsigned char byte) { return byte >= 0x20 && byte < 0x7f && byte != '"' && byte != '\\'; };
  raw("\"");
  if (std::ranges::all_of(text, is_plain)) {
    text_ += text;
  } else {
    for (const char byte : valid_utf8(text)) {
      if (byte == '"' || byte == '\\') {
        text_ += {'\\', byte};
      } else if (byte == '\n' || byte == '\t') {
        text_ += byte == '\n' ? "\\n" : "\\t";
      } else if (static_cast<unsigned char>(byte) < 0x20 || byte == 0x7f) {
        text_ += fmt::format("\\u{:04x}", static_cast<int>(byte));
      } else {
        text_ += byte;
      }
    }
  }
  text_ += '"';
}

void JsonWriter::value(double number) { raw(std::isfinite(number) ? fmt::format("{}", number) : "null"); }

void JsonWriter::costs(std::span<const std::string> events, std::span<const Count> counts) {
  object([&] {
    for (size_t event = 0; event < events.size(); ++event) field(events[event], counts[event]);
  });
}

void JsonWriter::raw(std::string_view json) {
  if (needs_comma_) text_ += ',';
  text_ += json;
  needs_comma_ = true;
}

void JsonWriter::open(char bracket) {
  raw({&bracket, 1});
  needs_comma_ = false;
}

void JsonWriter::close(char bracket) {
  text_ += bracket;
  needs_comma_ = true;
}

}  // namespace whittle
