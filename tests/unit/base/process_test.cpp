#include "base/process.h"

#include <gtest/gtest.h>

#include "base/error.h"

namespace whittle {
namespace {

ProcessResult shell(const std::string& script, const ProcessOptions& options = {}) {
  return run_process({"sh", "-c", script}, options);
}

TEST(Process, CapturesStreamsAndStatus) {
  const ProcessResult result = shell("echo out; echo err >&2; exit 3");
  EXPECT_EQ(result.output, "out\n");
  EXPECT_EQ(result.errors, "err\n");
  EXPECT_EQ(result.ending.status, 3);
  EXPECT_EQ(shell("echo 1; echo 2 >&2; echo 3", {.errors = same_as_output}).output, "1\n2\n3\n");
  EXPECT_EQ(shell("kill -TERM $$").ending.status, 143);
}

TEST(Process, KeepsOutputWhenTheChildReopensItsStream) {
  EXPECT_EQ(shell("echo 1; echo 2 >/dev/stdout; echo 3").output, "1\n2\n3\n");
}

TEST(Process, PassesInputDirectoryAndEnvironment) {
  const std::string large(1 << 20, 'x');
  EXPECT_EQ(run_process({"cat"}, {.input_text = large}).output, large);
  const auto environment = with_variables({"A=1", "B=2", "AB=3"}, {"A=4", "B"});
  EXPECT_EQ(shell("pwd; echo $A-$B-$AB", {.directory = "/usr", .environment = environment}).output, "/usr\n4--3\n");
}

TEST(Process, KillsWhatRunsPastItsTimeout) {
  const ProcessResult result = shell("sleep 600", {.timeout = std::chrono::milliseconds(20)});
  EXPECT_TRUE(result.ending.timed_out());
  EXPECT_FALSE(result.succeeded());
}

TEST(Process, SaysWhyACommandCannotStart) {
  EXPECT_THROW(run_process({"no-such-program"}), Error);
  EXPECT_THROW(run_process({"/etc/passwd"}), Error);
  EXPECT_THROW(run_process({"true"}, {.directory = "/no/such/folder"}), Error);
}

}  // namespace
}  // namespace whittle
