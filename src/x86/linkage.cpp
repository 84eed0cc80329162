#include "x86/linkage.h"

#include "base/bytes.h"

namespace whittle::x86 {

std::optional<FileAddress> plt_stub_slot(std::string_view code, FileAddress address) {
  constexpr std::string_view endbr64 = "\xf3\x0f\x1e\xfa";
  constexpr std::string_view move_to_r11d = "\x41\xbb";
  constexpr std::string_view bnd_prefix = "\xf2";
  constexpr std::string_view jump_through_rip = "\xff\x25";
  constexpr size_t operand_bytes = sizeof(int32_t);

  size_t length = 0;
  const auto skip = [&](std::string_view opcode, size_t bytes_after_opcode) {
    const size_t end = length + opcode.size() + bytes_after_opcode;
    const bool matches = end <= code.size() && code.substr(length).starts_with(opcode);
    if (matches) length = end;
    return matches;
  };
  skip(endbr64, 0);
  skip(move_to_r11d, operand_bytes);
  skip(bnd_prefix, 0);
  if (!skip(jump_through_rip, operand_bytes)) return std::nullopt;
  const auto displacement = reader_at(code, length - operand_bytes).fixed<int32_t>();
  return address + length + displacement;
}

}  // namespace whittle::x86
