#include "valgrind/arguments.h"

#include <gmock/gmock.h>

#include <cstdlib>

#include "base/error.h"
#include "base/text.h"
#include "valgrind/file_name.h"

namespace whittle::valgrind {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Arguments parsed(std::string_view line, std::string_view standing = "") {
  return parse_arguments(pieces(line, ' '), pieces(standing, ' '));
}

std::string complaint_of(const auto& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.kind() == ErrorKind::bad_input ? error.what() : "another kind of error";
  }
  return "accepted";
}

std::string refusal(std::string_view line, std::string_view standing = "") {
  return complaint_of([&] { parsed(line, standing); });
}

TEST(ValgrindArguments, EachToolHasItsDefaults) {
  const Arguments cachegrind = parsed("--tool=cachegrind app");
  EXPECT_TRUE(cachegrind.cache_sim);
  EXPECT_EQ(cachegrind.output_file, "cachegrind.out.%p");
  const Arguments callgrind = parsed("--tool=callgrind app");
  EXPECT_FALSE(callgrind.cache_sim);
  EXPECT_FALSE(callgrind.traces_children);
  EXPECT_EQ(callgrind.output_file, "callgrind.out.%p");
}

TEST(ValgrindArguments, TheProgramKeepsItsOwnOptions) {
  EXPECT_THAT(parsed("-q --tool=callgrind app --version -- x").command, ElementsAre("app", "--version", "--", "x"));
  EXPECT_THAT(parsed("--tool callgrind -- -app -q").command, ElementsAre("-app", "-q"));
}

TEST(ValgrindArguments, LaterOptionsWin) {
  EXPECT_FALSE(parsed("--toggle-collect=f --tool=callgrind app").collects_at_start);
  EXPECT_TRUE(parsed("--tool=callgrind --toggle-collect=f --collect-atstart=yes app").collects_at_start);
  EXPECT_FALSE(parsed("--tool=callgrind --collect-atstart=yes --toggle-collect=f app").collects_at_start);
  EXPECT_TRUE(parsed("--tool=callgrind --D1=4096,2,64 app").cache_sim);
  EXPECT_FALSE(parsed("--tool=callgrind --D1=4096,2,64 --cache-sim=no app").cache_sim);
  EXPECT_FALSE(parsed("--tool=cachegrind --cache-sim=no --D1=4096,2,64 app").cache_sim);
  EXPECT_EQ(parsed("--tool=callgrind --log-file=a --log-fd=3 app").log_file, "");
}

TEST(ValgrindArguments, StandingOptionsComeFirst) {
  EXPECT_TRUE(parsed("--tool=callgrind app", "-q").quiet);
  EXPECT_FALSE(parsed("--tool=callgrind --branch-sim=no app", "--branch-sim=yes").branch_sim);
  EXPECT_FALSE(parsed("--tool=callgrind --command-line-only=yes app", "-q --leak-check=full").quiet);
  EXPECT_TRUE(parsed("--tool=callgrind app", "--memcheck:leak-check=full --callgrind:dump-instr=yes").dumps_addresses);
  EXPECT_THAT(refusal("--tool=callgrind app", "--leak-check=full"), HasSubstr("--leak-check"));
}

TEST(ValgrindArguments, WhatCannotBeHonouredIsRefusedByName) {
  EXPECT_THAT(refusal("app"), HasSubstr("memcheck"));
  EXPECT_THAT(refusal("--leak-check=full --tool=massif app"), HasSubstr("--tool=massif"));
  EXPECT_THAT(refusal("--tool=cachegrind --toggle-collect=f app"), HasSubstr("--toggle-collect is an option of"));
  EXPECT_THAT(refusal("--tool=callgrind"), HasSubstr("no program"));
  for (const std::string option : {"--vex-guest-chase=yes", "--collect-jumps=yes", "--cache-sim=maybe", "-v"}) {
    EXPECT_THAT(refusal("--tool=callgrind " + option + " app"), HasSubstr(option));
  }
  for (const std::string option :
       {"--log-fd=x", "--log-fd=-1", "--log-fd=99999999999", "--log-file=", "--quiet=1", "--LL=1", "--dump-before=f"}) {
    EXPECT_THAT(refusal("--tool=callgrind " + option + " app"), HasSubstr(option.substr(0, option.find('='))));
  }
}

TEST(ValgrindArguments, TheVersionNeedsNoTool) {
  EXPECT_EQ(parsed("--version", "--leak-check=full").request, Arguments::Request::version);
}

TEST(ValgrindFileName, Expands) {
  setenv("WHITTLE_TEST_NAME", "a%p", 1);
  EXPECT_EQ(expanded_file_name("%q{WHITTLE_TEST_NAME}.%p.%%p", 12), "a%p.12.%p");
  for (const char* const bad : {"%", "%n", "%q", "%q{WHITTLE_TEST_NAME", "%q{WHITTLE_UNSET}", "~/out"}) {
    EXPECT_THAT(complaint_of([&] { expanded_file_name(bad, 1); }), HasSubstr(bad));
  }
}

}  // namespace
}  // namespace whittle::valgrind
