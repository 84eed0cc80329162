#include "symbols/dwarf/line_table.h"

#include <gtest/gtest.h>

namespace whittle {
namespace {

using namespace std::string_literals;

// Only a sanitizer would see the sum overflow.
TEST(LineProgram, TheGreatestStepInLinesWraps) {
  const std::string header = "\1\1\0\1\4\0\1\1\0\0"s;  // It has three standard opcodes, and no files.
  const std::string advance_line = "\3" + std::string(9, '\xff') + '\0';
  std::string unit = "\2\0"s;
  append_fixed(unit, static_cast<uint32_t>(header.size()));
  unit += header + advance_line;
  std::string section;
  append_fixed(section, static_cast<uint32_t>(unit.size()));
  section += unit;
  EXPECT_TRUE(LineProgram({section, "", ""}, 0, "").rows(ElfFile::open("/proc/self/exe").value()).empty());
}

}  // namespace
}  // namespace whittle
