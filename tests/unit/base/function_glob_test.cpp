#include "base/function_glob.h"

#include <gtest/gtest.h>

namespace whittle {

TEST(FunctionGlob, MatchesFromAnyScope) {
  for (const char* const glob : {"parse_*", "json::*", "*::parse_list", "parse_l?st", "app::*::parse*", "*"}) {
    EXPECT_TRUE(glob_names_function(glob, "app::json::parse_list(char const*) const [clone .isra.0]")) << glob;
  }
  for (const char* const glob : {"arse_*", "son::*", "parse_list?", "*isra*"}) {
    EXPECT_FALSE(glob_names_function(glob, "app::json::parse_list(char const*) const [clone .isra.0]")) << glob;
  }
}

TEST(FunctionGlob, LooksIntoTypesOnlyWhenAsked) {
  constexpr std::string_view name = "Result draw<ui::Widget>(ui::Canvas&, int)";
  for (const char* const glob : {"*Widget*", "*Canvas*", "Res*", "ui::*", "draw(*, long)", "draw<int*>"}) {
    EXPECT_FALSE(glob_names_function(glob, name)) << glob;
  }
  for (const char* const glob : {"dr?w", "draw<*Widget>", "draw(*,int)", "*<*>(*Canvas*)"}) {
    EXPECT_TRUE(glob_names_function(glob, name)) << glob;
  }
}

TEST(FunctionGlob, KnowsRustAndOperators) {
  EXPECT_TRUE(glob_names_function("Parser::*", "<app::Parser as core::iter::Iterator>::next"));
  EXPECT_TRUE(glob_names_function("Matrix::operator*", "Matrix::operator<<(int)"));
  EXPECT_TRUE(glob_names_function("help*", "(anonymous namespace)::helper(int)"));
}

}  // namespace whittle
