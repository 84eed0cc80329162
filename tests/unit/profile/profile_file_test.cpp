#include "profile/profile_file.h"

#include <gmock/gmock.h>

#include <random>

#include "base/bytes.h"
#include "base/error.h"
#include "profile/tables.h"
#include "unit/profile/sample_profile.h"

namespace whittle {
namespace {

using testing::HasSubstr;

std::string refusal_of(std::string_view bytes) {
  try {
    decode_profile(bytes, "p");
  } catch (const Error& error) {
    return error.what();
  }
  return "accepted";
}

TEST(ProfileFile, KeepsEveryField) {
  EXPECT_TRUE(decode_profile(encode_profile(sample_profile()), "p") == sample_profile());
}

TEST(ProfileFile, KeepsALargeSnapshot) {
  Profile profile = sample_profile();
  std::mt19937 random(1);
  profile.files[1].text.emplace();
  for (int byte = 0; byte < 3'000'000; ++byte) *profile.files[1].text += static_cast<char>(random());
  EXPECT_TRUE(decode_profile(encode_profile(profile), "p") == profile);
}

TEST(ProfileFile, TakesTextsCompressedAheadOfTime) {
  Profile profile = sample_profile();
  profile.files.push_back({.path = "middle.c", .text = "middle"});
  profile.files.push_back({.path = "last.c", .text = ""});
  for (const std::vector<Index>& rows : {std::vector<Index>{0}, {2}, {3}, {0, 2, 3}}) {
    CompressedTexts ready;
    for (const Index row : rows) ready[row] = compress_text(*profile.files[row].text);
    EXPECT_NE(encode_profile(profile, ready), encode_profile(profile));
    EXPECT_TRUE(decode_profile(encode_profile(profile, ready), "p") == profile);
  }
}

TEST(ProfileFile, ReadsFormat1) { EXPECT_TRUE(read_profile("tests/samples/profile-v1.whittle") == sample_profile()); }

TEST(ProfileFile, NamesTruncationAtEveryLength) {
  const std::string file = encode_profile(sample_profile());
  for (size_t size = 1; size < file.size(); ++size)
    EXPECT_THAT(refusal_of(file.substr(0, size)), HasSubstr("truncated"));
}

TEST(ProfileFile, NamesANewerFormat) {
  std::string file = encode_profile(sample_profile());
  file[8] = 2;
  EXPECT_THAT(refusal_of(file), HasSubstr("newer whittle"));
}

TEST(ProfileFile, NamesDamage) {
  std::string file = encode_profile(sample_profile());
  file[file.size() / 2] ^= 1;
  EXPECT_THAT(refusal_of(file), HasSubstr("damaged"));
}

TEST(ProfileFile, RefusesIndexesOutOfRangeAndCycles) {
  const std::vector<void (*)(Profile&)> mistakes{
      [](Profile& p) { p.sites[0].frame = 3; },          [](Profile& p) { p.sites[0].frame = no_index; },
      [](Profile& p) { p.sites[0].object = 2; },         [](Profile& p) { p.frames[1].inlined_into = 1; },
      [](Profile& p) { p.frames[0].function = 3; },      [](Profile& p) { p.frames[0].file = 2; },
      [](Profile& p) { p.functions[0].file = 2; },       [](Profile& p) { p.functions[0].object = 2; },
      [](Profile& p) { p.processes[0].parent = 1; },     [](Profile& p) { p.threads[0].process = 1; },
      [](Profile& p) { p.threads[0].costs.pop_back(); }, [](Profile& p) { p.varying_inputs[0].site = 3; },
      [](Profile& p) { p.call_nodes[0].parent = 1; },    [](Profile& p) { p.call_nodes[0].function = 3; },
      [](Profile& p) { p.call_edges[0].callee = 3; },    [](Profile& p) { p.site_costs[0][0] = INT64_MAX; },
  };
  for (size_t index = 0; index < mistakes.size(); ++index) {
    Profile profile = sample_profile();
    mistakes[index](profile);
    EXPECT_THAT(refusal_of(encode_profile(profile)), HasSubstr("damaged")) << index;
  }
}

TEST(ProfileFile, MutatedTablesAreRefusedOrUsable) {
  const std::string content = encode_tables(sample_profile()) + *sample_profile().files[0].text;
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 20000; ++round) {
    std::string mutated = content;
    mutated[random() % mutated.size()] = static_cast<char>(random());
    try {
      const Profile profile = decode_tables(mutated);
      for (const Site& site : profile.sites)
        ASSERT_LT(profile.outermost(site.frame).function, profile.functions.size());
    } catch (const MalformedBytes&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 1000);
}

}  // namespace
}  // namespace whittle
