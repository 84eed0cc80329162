#include "symbols/elf/demangle.h"

#include <gtest/gtest.h>

#include "base/function_name.h"

namespace whittle {
namespace {

TEST(Demangle, KnowsConstrainedTemplates) {
  EXPECT_EQ(demangled("_Z4growITk5SmallsEvT_"), "void grow<short>(short)");
  EXPECT_EQ(demangled("_Z4growIsEvT_Q5SmallIS0_E"), "void grow<short>(short)");
  EXPECT_EQ(demangled("_Z4growITk5SmallsEvT_@plt"), "void grow<short>(short)@plt");
}

TEST(Demangle, APieceOfAConstrainedTemplateAnswersToItsName) {
  const std::string name = demangled("_Z4growITk5SmallsEvT_.cold.1");
  EXPECT_TRUE(is_split_piece(name)) << name;
  EXPECT_TRUE(names_function("grow<short>", name)) << name;
}

TEST(Demangle, LeavesAVeryLongSymbolAsItIs) {
  const std::string symbol = "_Z3000" + std::string(3000, 'w') + "i";
  EXPECT_TRUE(demangled(symbol) == symbol);
}

TEST(Demangle, LeavesASymbolThatWouldExpandWithoutEnd) {
  const std::string with_billions_of_lifetimes = "_RINvCs1234_3app4workFGhapeEL_Kb1_E";
  EXPECT_TRUE(demangled(with_billions_of_lifetimes) == with_billions_of_lifetimes);
}

TEST(Demangle, KeepsTheSpellingOfStoredProfiles) {
  EXPECT_EQ(demangled("_ZZ4mainENKUliE_clEi"), "main::{lambda(int)#1}::operator()(int) const");
}

TEST(Demangle, LeavesNonsenseAsItIs) {
  for (const std::string& symbol : {std::string("_Z"), std::string("_Zq.1"), "_Z1f" + std::string(1 << 20, 'P')}) {
    EXPECT_TRUE(demangled(symbol) == symbol);
  }
}

}  // namespace
}  // namespace whittle
