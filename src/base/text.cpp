#include "base/text.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>

// Debian ships libiberty without sha1.h.
extern "C" void* sha1_buffer(const char* bytes, size_t length, void* digest);

namespace whittle {
namespace {

/// Debian builds Abseil with a string view of its own.
absl::string_view for_abseil(std::string_view text) { return {text.data(), text.size()}; }

/// The length of the well-formed UTF-8 character at the start of `text`, or 0.
size_t character_length(std::string_view text) {
  const auto byte = [&](size_t index) { return static_cast<unsigned char>(text[index]); };
  const unsigned lead = byte(0);
  if (lead < 0x80) return 1;
  if (lead < 0xc2 || lead > 0xf4) return 0;
  const size_t length = 2 + (lead >= 0xe0 ? 1 : 0) + (lead >= 0xf0 ? 1 : 0);
  if (text.size() < length) return 0;
  for (size_t index = 1; index < length; ++index) {
    if ((byte(index) & 0xc0) != 0x80) return 0;
  }
  const bool overlong = (lead == 0xe0 && byte(1) < 0xa0) || (lead == 0xf0 && byte(1) < 0x90);
  const bool not_a_character = (lead == 0xed && byte(1) >= 0xa0) || (lead == 0xf4 && byte(1) >= 0x90);
  return overlong || not_a_character ? 0 : length;
}

bool is_control(std::string_view character) {
  const auto first = static_cast<unsigned char>(character.front());
  if (character.size() == 1) return (first < 0x20 && first != '\t') || first == 0x7f;
  return first == 0xc2 && static_cast<unsigned char>(character[1]) < 0xa0;
}

std::string escape_bytes(std::string_view text, bool controls_too) {
  std::string result;
  result.reserve(text.size());
  while (!text.empty()) {
    const size_t length = character_length(text);
    if (length == 0 || (controls_too && is_control(text.substr(0, length)))) {
      result += fmt::format("\\x{:02x}", static_cast<unsigned char>(text.front()));
      text.remove_prefix(1);
    } else {
      result += text.substr(0, length);
      text.remove_prefix(length);
    }
  }
  return result;
}

bool needs_no_quotes(char character) {
  return absl::ascii_isalnum(character) || std::string_view("_-+=/.,:@%").find(character) != std::string_view::npos;
}

}  // namespace

std::string with_commas(int64_t number) {
  std::string text = std::to_string(number);
  const size_t sign_width = number < 0 ? 1 : 0;
  for (size_t end = text.size(); end > sign_width + 3; end -= 3) text.insert(end - 3, 1, ',');
  return text;
}

std::string valid_utf8(std::string_view text) { return escape_bytes(text, false); }

std::string printable(std::string_view text) { return escape_bytes(text, true); }

std::string with_replaced(std::string_view text, std::string_view from, std::string_view to) {
  return absl::StrReplaceAll(for_abseil(text), {{for_abseil(from), for_abseil(to)}});
}

std::vector<std::string> pieces(std::string_view text, char separator) {
  return absl::StrSplit(for_abseil(text), separator, absl::SkipEmpty());
}

std::string shell_quoted(const std::vector<std::string>& words) {
  std::string line;
  for (const std::string& word : words) {
    if (!line.empty()) line += ' ';
    if (!word.empty() && std::ranges::all_of(word, needs_no_quotes)) {
      line += word;
      continue;
    }
    line += '\'' + with_replaced(word, "'", R"('\'')") + '\'';
  }
  return line;
}

std::string content_hash(std::string_view bytes) {
  alignas(4) std::array<char, 20> digest{};
  sha1_buffer(bytes.data(), bytes.size(), digest.data());
  return absl::BytesToHexString({digest.data(), digest.size()});
}

}  // namespace whittle
