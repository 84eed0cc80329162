#include <gtest/gtest.h>

#include "formats/llvm_sample_writer.h"

namespace whittle {
namespace {

TEST(LlvmSample, DiscriminatorsOfEachLength) {
  EXPECT_EQ(unpack_discriminator(0), (Discriminator{0, 1}));
  EXPECT_EQ(unpack_discriminator(3 << 1), (Discriminator{3, 1}));
  EXPECT_EQ(unpack_discriminator(1 | (8 << 2)), (Discriminator{0, 8}));
  EXPECT_EQ(unpack_discriminator((31 << 1) | (4 << 8)), (Discriminator{31, 4}));
  constexpr uint32_t thirty_three = 0b1'1'00001'0;
  EXPECT_EQ(unpack_discriminator(thirty_three | (thirty_three << 14)), (Discriminator{33, 33}));
}

TEST(LlvmSample, TheHeaviestComesFirstWithItsInlinedCalls) {
  const SampleProfile profile{
      .bodies = {{.weight = 5, .entries = 1, .lines = {{{1, 0}, {1}}}},
                 {.weight = 90, .entries = 2, .lines = {{{3, 2}, {7, {{"a", 7}}}}}, .inlined = {{{{4, 1}, "c"}, 2}}},
                 {.weight = 40, .lines = {{{1, 0}, {0}}}}},
      .functions = {{"a", 0}, {"b", 1}}};
  EXPECT_EQ(llvm_sample_text(profile), "b:90:2\n 3.2: 7 a:7\n 4.1: c:40\n  1: 0\na:5:1\n 1: 1\n");
}

TEST(LlvmSample, NoNameBreaksTheFormat) {
  const auto written = [](const std::string& name) {
    return llvm_sample_text({.bodies = {{}}, .functions = {{name, 0}}});
  };
  EXPECT_EQ(written("two\nlines"), "two?lines:0:0\n");
  EXPECT_EQ(written("f:1 g"), "f?1 g:0:0\n");
  EXPECT_EQ(written("ns::f<int, 2>"), "ns::f<int, 2>:0:0\n");
  for (const std::string name : {"", "9lives", " f", "#f", "[f]", "!f"})
    EXPECT_EQ(written(name), '?' + name + ":0:0\n");
}

}  // namespace
}  // namespace whittle
