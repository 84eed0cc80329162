#include "engine/protocol/script_names.h"

#include <gmock/gmock.h>

namespace whittle::protocol {
namespace {

std::string described(std::string_view name_in_map) {
  const std::optional<ScriptFunction> function = script_function_of(name_in_map);
  return function ? function->name + '|' + function->file + '|' + std::to_string(function->line) : "none";
}

TEST(ScriptNames, LeaveOutWhatDiffersBetweenRuns) {
  EXPECT_EQ(described("py::A.m.<locals>.<lambda>:/a:b/c.py"), "py::A.m.<locals>.<lambda>|/a:b/c.py|0");
  EXPECT_EQ(described("py::_load:<frozen importlib._bootstrap>"), "py::_load|<frozen importlib._bootstrap>|0");
  for (const char* tag : {"JS:~", "JS:^", "JS:+", "JS:*", "JS:*'", "JS:o+", "LazyCompile:"}) {
    EXPECT_EQ(described(std::string(tag) + "get x /my app/a.js:2:38"), "js::get x|/my app/a.js|2");
  }
  EXPECT_EQ(described("Script:~ file:///my%20app/a.mjs?v=2:1:1"), "js::<module>|/my app/a.mjs|1");
  EXPECT_EQ(described("JS:~ node:internal/util:68:10"), "js::(anonymous)|node:internal/util|68");
  EXPECT_EQ(described("void M$$Lambda$14/0x00007efcf4000a08.run()"), "java::M$$Lambda.run()||0");
  EXPECT_EQ(described("int[] a.B.c(java.lang.Object, long)"), "java::a.B.c(java.lang.Object, long)||0");
}

TEST(ScriptNames, StubsAreNoFunctions) {
  for (const char* name : {"Builtin:BitwiseAnd", "RegExp:a b.(c)", "JS:wasm-function[3]-3-liftoff", "flush_icache_stub",
                           "I2C/C2I adapters(0xab)", "void [app] A.B::C()", "", "JS:", ")("}) {
    EXPECT_EQ(described(name), "none") << name;
  }
}

TEST(ScriptNames, ARegionMayLeaveOutOuterParts) {
  const ScriptFunction method = script_function_of("py::Parser.feed:/src/app/parse.py").value();
  for (const char* typed : {"feed", "Parser.feed", "py::feed", "parse.py:feed", "app/*.py:Parser.*", "f??d"}) {
    EXPECT_TRUE(is_named_by(method, typed)) << typed;
  }
  for (const char* typed : {"eed", "Parser", "js::feed", "arse.py:feed", "std::feed", "py::", "parse.py:0"}) {
    EXPECT_FALSE(is_named_by(method, typed)) << typed;
  }
  const ScriptFunction arrow = script_function_of("JS:~ /src/a.js:12:3").value();
  EXPECT_TRUE(is_named_by(arrow, "a.js:12"));
  EXPECT_FALSE(is_named_by(arrow, "a.js:1"));
}

}  // namespace
}  // namespace whittle::protocol
