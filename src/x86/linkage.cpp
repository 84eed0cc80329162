#include "x86/linkage.h"

#include "base/bytes.h"

namespace whittle::x86 {
namespace {

constexpr std::string_view endbr64 = "\xf3\x0f\x1e\xfa";

}  // namespace

std::optional<FileAddress> plt_stub_slot(std::string_view code, FileAddress address) {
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

std::optional<FileAddress> sole_jump_target(std::string_view code, FileAddress address) {
  constexpr char short_jump = '\xeb';
  constexpr char near_jump = '\xe9';
  const FileAddress end = address + code.size();
  if (code.starts_with(endbr64)) code.remove_prefix(endbr64.size());
  if (code.size() == 2 && code[0] == short_jump) return end + reader_at(code, 1).fixed<int8_t>();
  if (code.size() == 5 && code[0] == near_jump) return end + reader_at(code, 1).fixed<int32_t>();
  return std::nullopt;
}

// Looks at every offset, which is far quicker than decoding. A chance match hardly ever gives a function's address.
std::vector<FileAddress> addresses_taken(std::string_view code, FileAddress address) {
  std::vector<FileAddress> taken;
  for (size_t operand = 1; operand + sizeof(int32_t) <= code.size(); ++operand) {
    const auto before = static_cast<uint8_t>(code[operand - 1]);
    const bool is_rip_relative_lea = operand >= 2 && code[operand - 2] == '\x8d' && (before & 0xc7) == 0x05;
    const bool is_move_of_immediate = (before & 0xf8) == 0xb8;
    const auto number = reader_at(code, operand).fixed<int32_t>();
    if (is_rip_relative_lea) taken.push_back(address + operand + sizeof number + number);
    if (is_move_of_immediate) taken.push_back(static_cast<FileAddress>(number));
  }
  return taken;
}

}  // namespace whittle::x86
