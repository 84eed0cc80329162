#pragma once

// How a runtime is started, by the launcher or by the runtime before an exec:
//
//   whittle-runtime HANDOVER PATH ARGUMENT...
//
// Its environment is the program's, with a mark before each entry so that LD_PRELOAD and the like mean nothing to it.
// Among the arguments, other users could read it.

#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/protocol/arena.h"
#include "engine/protocol/records.h"
#include "engine/protocol/vdso.h"

namespace whittle::protocol {

constexpr char variable_mark = '=';

/// What a descriptor is to the program, where a hermetic run must know.
enum class DescriptorRole : uint8_t { ordinary, standard_stream, random_device, timer, signal_queue };
constexpr size_t inherited_roles = 32;

struct Handover {
  int32_t arena = -1;
  int32_t runtime = -1;
  int32_t executable = -1;  ///< Open already, with any `#!` lines followed; else PATH is the command's.
  uint32_t padding = 0;
  uint32_t space = 0;
  uint32_t previous_space = no_number;  ///< That the exec ends.
  uint32_t previous_process = no_number;
  uint32_t region_choice = no_number;
  uint64_t random_state = 0;
  int32_t virtual_id = 0;
  uint32_t started = 0;
  std::array<DescriptorRole, inherited_roles> roles{};

  [[nodiscard]] std::string to_text() const {
    std::string text;
    for (const uint8_t byte : std::bit_cast<std::array<uint8_t, sizeof *this>>(*this)) {
      text += {static_cast<char>('a' + (byte >> 4)), static_cast<char>('a' + (byte & 15))};
    }
    return text;
  }

  static std::optional<Handover> from_text(std::string_view text) {
    std::array<uint8_t, sizeof(Handover)> bytes{};
    if (text.size() != 2 * bytes.size()) return std::nullopt;
    for (size_t index = 0; index < bytes.size(); ++index)
      bytes[index] = (text[2 * index] - 'a') << 4 | (text[(2 * index) + 1] - 'a');
    return std::bit_cast<Handover>(bytes);
  }
};

/// What comes before the program's own arguments, for the first runtime of a run. That runtime finds the arena at the
/// descriptor `arena`, and its own executable at the next one.
inline std::vector<std::string> runtime_arguments(int arena, uint32_t space, const std::string& path) {
  using enum DescriptorRole;
  const Handover handover{.arena = arena,
                          .runtime = arena + 1,
                          .space = space,
                          .roles = {standard_stream, standard_stream, standard_stream}};
  return {"whittle-runtime", handover.to_text(), path};
}

}  // namespace whittle::protocol
