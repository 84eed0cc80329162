#include "base/text.h"

#include <gtest/gtest.h>

namespace whittle {

TEST(Text, GroupsDigits) {
  EXPECT_EQ(with_commas(0), "0");
  EXPECT_EQ(with_commas(-999), "-999");
  EXPECT_EQ(with_commas(1000), "1,000");
  EXPECT_EQ(with_commas(INT64_MIN), "-9,223,372,036,854,775,808");
}

TEST(Text, EscapesWhatIsNotText) {
  EXPECT_EQ(valid_utf8("é\xff\n\xed\xa0\x80"), "é\\xff\n\\xed\\xa0\\x80");
  EXPECT_EQ(printable("a\t\x1b[1m\xc2\x9b"), "a\t\\x1b[1m\\xc2\\x9b");
}

TEST(Text, QuotesForTheShell) { EXPECT_EQ(shell_quoted({"ls", "", "it's $x"}), R"(ls '' 'it'\''s $x')"); }

TEST(Text, HashesAsSha1) { EXPECT_EQ(content_hash("abc"), "a9993e364706816aba3e25717850c26c9cd0d89d"); }

}  // namespace whittle
