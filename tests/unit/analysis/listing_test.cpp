#include "analysis/annotate/listing.h"

#include <elf.h>
#include <gmock/gmock.h>

#include "base/error.h"

namespace whittle {
namespace {

using testing::HasSubstr;

/// `caller` is one instruction at 0x1000, and `callee` one at 0x1040.
Profile profile_with(const std::vector<uint8_t>& instruction, uint16_t machine = EM_X86_64) {
  Profile profile{.architecture = Architecture{machine},
                  .events = {"Ir"},
                  .functions = {{"caller"}, {"callee"}},
                  .frames = {{0}, {1}},
                  .sites = {{FileAddress{0x1000}, no_index, 0, static_cast<uint8_t>(instruction.size())},
                            {FileAddress{0x1040}, no_index, 1, 1, {0xc3}}},
                  .site_costs = CostTable(1, 2)};
  std::ranges::copy(instruction, profile.sites[0].bytes.begin());
  return profile;
}

std::string listed(const std::vector<uint8_t>& bytes) {
  const Profile profile = profile_with(bytes);
  const ListedInstruction instruction = list_instructions(profile, {}).at(0).instructions.at(0);
  return instruction.text + (instruction.target == no_index ? "" : " > " + profile.functions[instruction.target].name);
}

TEST(InstructionListing, DirectTransfersNameTheirTarget) {
  EXPECT_EQ(listed({0xe8, 0x3b, 0, 0, 0}), "call 0x1040 > callee");
  EXPECT_EQ(listed({0x74, 0x3e}), "jz 0x1040 > callee");
  EXPECT_EQ(listed({0xeb, 0xfe}), "jmp 0x1000");
  EXPECT_EQ(listed({0xeb, 0x10}), "jmp 0x1012");
}

TEST(InstructionListing, ANumberThatEqualsAnAddressIsNoTarget) {
  EXPECT_EQ(listed({0xc2, 0x40, 0x10}), "ret 0x1040");
  EXPECT_EQ(listed({0x68, 0x40, 0x10, 0, 0}), "push 0x1040");
  EXPECT_EQ(listed({0xff, 0x25, 0x3a, 0, 0, 0}), "jmp [0x1040]");
}

TEST(InstructionListing, BytesThatAreNoInstructionAreMarked) { EXPECT_EQ(listed({0xe8, 0}), "(bad)"); }

TEST(InstructionListing, AnotherArchitectureIsNeverDecodedAsOurs) {
  const Profile profile = profile_with({0xc0, 0x03, 0x5f, 0xd6}, EM_AARCH64);
  EXPECT_THAT([&] { list_instructions(profile, {}); }, testing::ThrowsMessage<Error>(HasSubstr("AARCH64")));
  EXPECT_EQ(list_all_instructions(profile).at(0).instructions.at(0).text, "");
  EXPECT_THAT(disassembly_problem(profile_with({0}, 0xabcd)).value(), HasSubstr("ELF machine 43981"));
}

TEST(InstructionListing, AddressesAloneNeedNoArchitecture) {
  Profile profile = profile_with({}, EM_NONE);
  profile.sites[1].length = 0;
  EXPECT_THAT(list_instructions(profile, {}), testing::SizeIs(2));
}

}  // namespace
}  // namespace whittle
