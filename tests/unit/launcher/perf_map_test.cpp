#include "engine/launcher/perf_map.h"

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include "base/files.h"

namespace whittle {
namespace {

using testing::_;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::IsEmpty;
using testing::SizeIs;

TEST(PerfMap, ReadsWhatNodeJavaAndPeopleWrite) {
  EXPECT_THAT(parse_perf_map("\xef\xbb\xbf"
                             "7f00a0 1c JS:*fib /app/fib.js:1:13\n"
                             "0x00007F01 0x0000000000000020 int Main.fib(int)\r\n"
                             "  10\t2   last one ",
                             7),
              ElementsAre(FieldsAre(7, FileAddress{0x7f00a0}, 0x1c, "JS:*fib /app/fib.js:1:13", _),
                          FieldsAre(7, FileAddress{0x7f01}, 0x20, "int Main.fib(int)", _),
                          FieldsAre(7, FileAddress{0x10}, 2, "last one", _)));
}

TEST(PerfMap, SkipsOtherLines) {
  EXPECT_THAT(parse_perf_map("\n# title\n10\n10 20\n10 20 \n10 2g name\n-1 2 name\nffffffffffffffff 2 wraps\n"
                             "10000000000000000 1 long\n0x",
                             0),
              IsEmpty());
}

TEST(PerfMap, IgnoresTheFileOfAnEarlierProcess) {
  const auto started = std::chrono::system_clock::now();
  const Path path = fmt::format("/tmp/perf-{}.map", getpid());
  write_file_atomically(path, "10 20 name\n");
  EXPECT_THAT(read_perf_map(getpid(), 0, started), SizeIs(1));
  EXPECT_THAT(read_perf_map(getpid(), 0, started + std::chrono::hours(1)), IsEmpty());
  std::filesystem::remove(path);
  EXPECT_THAT(read_perf_map(getpid(), 0, started), IsEmpty());
}

}  // namespace
}  // namespace whittle
