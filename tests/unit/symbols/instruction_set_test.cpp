#include "symbols/elf/instruction_set.h"

#include <elf.h>
#include <gmock/gmock.h>

#include <random>

namespace whittle {
namespace {

using namespace std::string_view_literals;

const InstructionSet& x86_64() { return *find_instruction_set(Architecture{EM_X86_64}); }

TEST(InstructionSet, FindsTheSlotOfEachLinkersStub) {
  const auto slot = [](std::string_view code) { return x86_64().plt_stub_slot(code, FileAddress{0x1000}); };
  EXPECT_EQ(slot("\xff\x25\x10\0\0\0"sv), FileAddress{0x1016});
  EXPECT_EQ(slot("\xf3\x0f\x1e\xfa\xf2\xff\x25\xf0\xff\xff\xff"sv), FileAddress{0xffb});
  EXPECT_EQ(slot("\xf3\x0f\x1e\xfa\x41\xbb\1\0\0\0\xff\x25\x10\0\0\0"sv), FileAddress{0x1020});
  EXPECT_EQ(slot("\xff\x25\x10\0\0"sv), std::nullopt);
  EXPECT_EQ(slot("\xff\x35\x10\0\0\0"sv), std::nullopt);
}

TEST(InstructionSet, AFrameVariableIsBelowRbpToTheDisassemblerToo) {
  std::mt19937 random(1);
  int found = 0;
  for (int round = 0; round < 50'000; ++round) {
    std::array<uint8_t, 15> bytes{};
    std::ranges::generate(bytes, std::ref(random));
    if (round % 2 == 0) bytes[0] = 0x40 + (bytes[0] & 15);  // A REX prefix.
    if (!x86_64().uses_frame_variable(bytes)) continue;
    const std::string text = x86_64().decode(bytes, FileAddress{0}).text;
    if (text == "(bad)") continue;
    ASSERT_THAT(text, testing::HasSubstr("[rbp-0x"));
    ++found;
  }
  EXPECT_GT(found, 50);
}

}  // namespace
}  // namespace whittle
