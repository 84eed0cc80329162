#include "base/files.h"

#include <gtest/gtest.h>

#include "base/descriptor.h"
#include "base/error.h"

namespace whittle {
namespace {

TEST(Files, ADescriptorThatIsAFileIsWrittenInPlace) {
  std::string path = std::filesystem::temp_directory_path() / "whittle-test-XXXXXX";
  Descriptor log(mkstemp(path.data()));
  const Path name = fmt::format("/dev/fd/{}", log.get());
  write_all(log.get(), "before ");
  check_writable(name);
  write_file_atomically(name, "report");
  write_all(log.get(), " after");
  EXPECT_EQ(read_file(path), "before report after");
  std::filesystem::remove(path);
  log.close();
  EXPECT_THROW(check_writable(name), Error);
}

}  // namespace
}  // namespace whittle
