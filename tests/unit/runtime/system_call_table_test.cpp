#include <gtest/gtest.h>

#include <sstream>

#include "base/process.h"
#include "engine/runtime/syscalls/description.h"

namespace whittle::engine {
namespace {

// With newer kernel headers than the table's, this names the calls that nobody has described yet.
TEST(SystemCallTable, HasEveryCallOfTheKernelsHeadersUnderItsName) {
  const ProcessResult macros = run_process({"cc", "-E", "-dM", "-include", "asm/unistd_64.h", "-x", "c", "/dev/null"});
  std::istringstream lines(macros.output);
  int calls = 0;
  for (std::string line; std::getline(lines, line);) {
    std::array<char, 64> name{};
    long number = 0;
    if (std::sscanf(line.c_str(), "#define __NR_%63s %ld", name.data(), &number) != 2) continue;
    EXPECT_EQ(describe_call(number).name, name.data());
    ++calls;
  }
  EXPECT_GT(calls, 330);
}

TEST(SystemCallTable, AnUnknownNumberGoesToTheKernelAsItIs) {
  for (const long number : {400L, 511L, 512L, -1L}) {
    const CallDescription description = describe_call(number);
    EXPECT_TRUE(description.name.empty() && description.handler == nullptr && description.hermetic == nullptr)
        << number;
  }
}

TEST(SystemCallTable, ACallOfTheX32InterfaceDoesNot) { EXPECT_NE(describe_call(0x4000'0009).handler, nullptr); }

}  // namespace
}  // namespace whittle::engine
