// Each shortcut of naming must give what the plain way gives.

#include <gtest/gtest.h>

#include <random>

#include "base/files.h"
#include "symbols/elf/packed.h"
#include "symbols/naming/frame_index.h"
#include "symbols/naming/tidy_path.h"

namespace whittle {
namespace {

TEST(Shortcuts, ATidyPathIsLexicallyNormal) {
  constexpr std::array parts{"a", "bc", ".", "..", "", "...", ".d"};
  std::mt19937 random(1);
  for (int round = 0; round < 20'000; ++round) {
    std::string path = parts[random() % parts.size()];
    for (size_t more = random() % 7; more > 0; --more) path.append("/").append(parts[random() % parts.size()]);
    if (path.starts_with('/') && path.find("/../") != std::string::npos) path.insert(0, "/no-such-folder");
    ASSERT_EQ(tidy_path(path), Path(path).lexically_normal().native()) << path;
  }
}

TEST(Shortcuts, ASpanIsFoundFromAnyPosition) {
  std::mt19937 random(2);
  size_t next = 0;
  for (int round = 0; round < 500; ++round) {
    std::vector<AddressSpan> spans(random() % 80);
    FileAddress start{2};
    for (uint32_t row = 0; row < spans.size(); ++row) spans[row] = {start += random() % 3, row};
    for (int step = 0; step < 40; ++step) {
      const FileAddress address{random() % 100};
      FileAddress limit = highest_address;
      FileAddress plain_limit = highest_address;
      ASSERT_EQ(span_from(spans, address, limit, next).row, span_at(spans, address, plain_limit).row);
      ASSERT_TRUE(limit == plain_limit);
    }
  }
}

TEST(Shortcuts, AFrameIsAddedOnceUntilARestart) {
  std::mt19937 random(3);
  const auto below = [&](uint32_t limit) { return static_cast<uint32_t>(random() % limit); };
  std::vector<Frame> frames;
  std::vector<Frame> expected;
  FrameIndex index(frames);
  for (int round = 0; round < 20; ++round) {
    const auto first = std::ssize(expected);
    index.restart(below(100));
    for (int step = 0; step < 1000; ++step) {
      const Frame frame{below(4), below(3), below(20), below(3) - 1, below(2)};
      const auto row = std::find(expected.begin() + first, expected.end(), frame) - expected.begin();
      if (row == std::ssize(expected)) expected.push_back(frame);
      ASSERT_EQ(index.find_or_add(frame), row);
    }
  }
  EXPECT_TRUE(frames == expected);
}

}  // namespace
}  // namespace whittle
