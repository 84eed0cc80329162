#include "formats/llvm_sample_writer.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>

namespace whittle {
namespace {

/// Takes one number off the low end. A set bit stands for 0. Otherwise five bits follow, then one that says whether
/// seven more do.
uint32_t take_component(uint32_t& packed) {
  const uint32_t bits = packed;
  if ((bits & 1) != 0) {
    packed >>= 1;
    return 0;
  }
  const bool is_long = (bits & 0x40) != 0;
  packed >>= is_long ? 14 : 7;
  return ((bits >> 1) & 0x1f) | (is_long ? ((bits >> 7) & 0x7f) << 5 : 0);
}

/// The format has no escapes. A name that it cannot hold is changed, so that clang passes over that function alone.
std::string field(std::string_view name) {
  std::string text(name);
  for (size_t at = 0; at < text.size(); ++at) {
    const bool seems_a_count = text[at] == ':' && absl::ascii_isdigit(text[at + 1]);
    if (seems_a_count || absl::ascii_iscntrl(text[at])) text[at] = '?';
  }
  const bool is_misread = text.empty() || text.find_first_of("0123456789 :[#!") == 0;
  return is_misread ? '?' + text : text;
}

std::string start_of_line(size_t depth, SamplePlace place) {
  const std::string block = place.discriminator == 0 ? "" : fmt::format(".{}", place.discriminator);
  return fmt::format("{:{}}{}{}: ", "", depth, place.line_offset, block);
}

void write_body(std::string& text, const SampleProfile& profile, Index row, size_t depth) {
  for (const auto& [place, line] : profile.bodies[row].lines) {
    text += start_of_line(depth, place) + std::to_string(line.runs);
    for (const auto& [callee, calls] : line.calls) text += fmt::format(" {}:{}", field(callee), calls);
    text += '\n';
  }
  for (const auto& [call, inlined] : profile.bodies[row].inlined) {
    text +=
        start_of_line(depth, call.first) + fmt::format("{}:{}\n", field(call.second), profile.bodies[inlined].weight);
    write_body(text, profile, inlined, depth + 1);
  }
}

}  // namespace

Discriminator unpack_discriminator(uint32_t packed) {
  const uint32_t base = take_component(packed);
  return {base, std::max(take_component(packed), 1U)};
}

std::string llvm_sample_text(const SampleProfile& profile) {
  std::vector<std::pair<std::string, Index>> functions(profile.functions.begin(), profile.functions.end());
  std::ranges::stable_sort(functions, std::greater(),
                           [&](const auto& function) { return profile.bodies[function.second].weight; });
  std::string text;
  for (const auto& [name, row] : functions) {
    text += fmt::format("{}:{}:{}\n", field(name), profile.bodies[row].weight, profile.bodies[row].entries);
    write_body(text, profile, row, 1);
  }
  return text;
}

}  // namespace whittle
