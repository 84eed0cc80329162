#include <gtest/gtest.h>

#include <random>

#include "base/function_name.h"
#include "output/terminal.h"

namespace whittle {
namespace {

TEST(ShortenedFunction, LosesItsOwnNameLast) {
  const std::string name = "unsigned int app::(anonymous namespace)::sort<app::Item, 2>(app::Item*, int) const";
  const std::pair<size_t, std::string> forms[] = {{name.size(), name},
                                                  {60, "app::(anonymous namespace)::sort<app::Item, 2>"},
                                                  {40, "sort<app::Item, 2>"},
                                                  {16, "sort"}};
  for (const auto& [width, form] : forms) {
    EXPECT_EQ(shortened_function(name, width), form);
    EXPECT_TRUE(names_function(form, name)) << form;
  }
}

TEST(ShortenedFunction, KeepsWhatTellsFunctionsApart) {
  EXPECT_EQ(shortened_function("app::parse(std::string const&) [clone .cold]", 20), "parse [clone .cold]");
  EXPECT_EQ(shortened_function("app::Table<int>::operator<<(std::string const&)", 20), "Table::operator<<");
  EXPECT_EQ(shortened_function("app::run()::{lambda(int)#1}::operator()(int) const", 36),
            "run()::{lambda(int)#1}::operator()");
  EXPECT_EQ(shortened_function("<alloc::vec::Vec<T,A> as core::ops::drop::Drop>::drop", 16), "vec::Vec::drop");
  EXPECT_EQ(shortened_function("sqlite3VdbeRecordCompareWithSkip", 18), "sqlite3Vdb...hSkip");
  EXPECT_EQ(shortened_function("(below main)", 9), "(bel...n)");
  EXPECT_EQ(shortened_function("java::(interpreted methods)", 22), "(interpreted methods)");
}

TEST(ShortenedFunction, AComparisonInTheReturnTypeIsNoBracket) {
  for (const std::string condition : {"is_trivial<int>::value&&((sizeof (int))<=(sizeof (int*)))", "(4)<(8)",
                                      "((4)>(8))", "(4)>=(8)", "(1)<<(3)", "A::size<B::size"}) {
    const std::string name = "std::enable_if<" + condition + ", void>::type benchmark::DoNotOptimize<int>(int&)";
    EXPECT_EQ(shortened_function(name, 30), "benchmark::DoNotOptimize<int>") << name;
    EXPECT_EQ(template_name(name), "benchmark::DoNotOptimize") << name;
    EXPECT_TRUE(names_function("DoNotOptimize", name)) << name;
  }
}

TEST(ShortenedRenaming, KeepsBothNamesUnlessOnlyWhatWasLeftOutDiffers) {
  EXPECT_EQ(shortened_renaming("app::scan(char const*)", "app::lex(char const*)", 20), "scan (was lex)");
  EXPECT_EQ(shortened_renaming("void app::sort<Small>(Small*)", "void app::sort<Wide>(Wide*)", 12), "app::sort");
}

TEST(ShortenedPath, LosesOuterFoldersFirst) {
  EXPECT_EQ(shortened_path("lib/parser/lexer.cpp:12", 23), "lib/parser/lexer.cpp:12");
  EXPECT_EQ(shortened_path("/home/lib/parser/lexer.cpp:12", 23), ".../parser/lexer.cpp:12");
  EXPECT_EQ(shortened_path("/home/lib/parser/lexer.cpp:12", 22), ".../lexer.cpp:12");
  EXPECT_EQ(shortened_path("/home/lib/parser/lexer.cpp:12", 12), "lexer.cpp:12");
  EXPECT_EQ(shortened_path("/home/lib/parser/lexer.cpp:12", 9), "lexe...12");
}

TEST(Shortening, AnyTextFitsAnyWidth) {
  constexpr std::string_view pieces[] = {"a", "é", "::", " ", "<", ">", "(", ")", "{", "[", "/", "operator", ".cold"};
  std::mt19937 random(1);
  for (int round = 0; round < 20'000; ++round) {
    std::string text;
    for (size_t count = random() % 20; count > 0; --count) text += pieces[random() % std::size(pieces)];
    const size_t width = random() % 20;
    ASSERT_LE(display_width(shortened_function(text, width)), width) << text;
    ASSERT_LE(display_width(shortened_path(text, width)), width) << text;
  }
}

}  // namespace
}  // namespace whittle
