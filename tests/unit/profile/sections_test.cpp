#include "profile/sections.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <random>

#include "base/bytes.h"
#include "profile/validate.h"
#include "support/random_profile.h"
#include "unit/profile/sample_profile.h"

namespace whittle {
namespace {

using testing::HasSubstr;

struct RawSection {
  std::string name;
  bool essential = false;
  std::string body;
};

std::string content_of(const Profile& profile) {
  std::string content = encode_sections(profile);
  for (const SourceFile& file : profile.files) content += file.text.value_or("");
  return content;
}

std::vector<RawSection> sections_of(const Profile& profile) {
  const std::string content = content_of(profile);
  std::vector<RawSection> sections;
  for (ByteReader reader(content); reader.left() != 0;) {
    RawSection& section = sections.emplace_back();
    section.name = reader.take(reader.leb128());
    section.essential = reader.leb128() != 0;
    section.body = reader.take(reader.fixed<uint64_t>());
  }
  return sections;
}

std::string joined(const std::vector<RawSection>& sections) {
  std::string content;
  for (const RawSection& section : sections) {
    append_leb128(content, section.name.size());
    content += section.name;
    append_leb128(content, section.essential ? 1 : 0);
    append_fixed(content, uint64_t{section.body.size()});
    content += section.body;
  }
  return content;
}

std::string refusal_of(const std::vector<RawSection>& sections) {
  try {
    decode_sections(joined(sections));
  } catch (const MalformedBytes& error) {
    return error.what();
  }
  return "accepted";
}

std::vector<RawSection> sample_without(const std::vector<std::string>& names) {
  std::vector<RawSection> sections = sections_of(sample_profile());
  std::erase_if(sections, [&](const RawSection& section) { return std::ranges::count(names, section.name) != 0; });
  return sections;
}

TEST(Sections, OrderAndUnknownSectionsChangeNothing) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    RandomProfiles profiles(seed);
    const Profile profile = seed == 0 ? sample_profile() : profiles.next();
    std::vector<RawSection> sections = sections_of(profile);
    sections.push_back({"from_the_future", false, profiles.text()});
    sections.push_back({"site_targets", false, ""});
    std::ranges::shuffle(sections, std::mt19937(seed));
    ASSERT_TRUE(decode_sections(joined(sections)) == profile) << seed;
  }
}

TEST(Sections, AnUnknownEssentialSectionIsNamed) {
  std::vector<RawSection> sections = sections_of(sample_profile());
  sections.push_back({"scale\x1b", true, "?"});
  EXPECT_THAT([&] { decode_sections(joined(sections)); }, testing::ThrowsMessage<UnknownSection>("scale\\x1b"));
}

TEST(Sections, NoneMayBeRepeatedLengthenedOrShortened) {
  const std::vector<RawSection> intact = sections_of(sample_profile());
  for (size_t at = 0; at < intact.size(); ++at) {
    std::vector<RawSection> sections = intact;
    sections.push_back(intact[at]);
    EXPECT_THAT(refusal_of(sections), HasSubstr(intact[at].name + " twice"));
    sections = intact;
    sections[at].body += '\0';
    EXPECT_THAT(refusal_of(sections), HasSubstr(intact[at].name + " is longer"));
    sections = intact;
    sections[at].body.pop_back();
    EXPECT_NE(refusal_of(sections), "accepted") << intact[at].name;
  }
}

TEST(Sections, AnEssentialOneMayNotBeMissing) {
  for (const char* name : {"run", "events", "objects", "files", "functions", "frames", "sites", "site_costs"}) {
    EXPECT_EQ(refusal_of(sample_without({name})), std::string("it lacks the section ") + name);
  }
}

TEST(Sections, AnyOtherThatIsMissingIsEmpty) {
  Profile expected = sample_profile();
  expected.architecture = Architecture::unknown;
  expected.regions.clear();
  expected.call_nodes.clear();
  expected.call_node_costs = {};
  EXPECT_TRUE(decode_sections(joined(sample_without(
                  {"architecture", "regions", "call_nodes", "call_node_costs", "call_sites"}))) == expected);
}

TEST(Sections, NoneMayBeMissingThatAnotherDependsOn) {
  for (const char* name : {"processes", "call_nodes", "call_node_costs", "source"}) {
    EXPECT_NE(refusal_of(sample_without({name})), "accepted") << name;
  }
}

TEST(Sections, ARunIsRepeatableOrNotOrDoesNotSay) {
  Profile profile = sample_profile();
  for (const bool repeatable : {false, true}) {
    profile.repeatable = repeatable;
    EXPECT_EQ(decode_sections(content_of(profile)).repeatable, repeatable);
  }
  EXPECT_EQ(decode_sections(joined(sample_without({"repeatable"}))).repeatable, std::nullopt);
}

TEST(Sections, AliasesAreKeptAndChecked) {
  Profile profile = sample_profile();
  profile.aliases = {{1, "stride", 1, 9}, {2, "now", no_index, 0, true}};
  EXPECT_TRUE(decode_sections(content_of(profile)) == profile);
  for (const Alias& wrong : {Alias{0, "out of order"}, Alias{3, "no such function"}, Alias{2, "no such file", 2}}) {
    profile.aliases.back() = wrong;
    EXPECT_EQ(refusal_of(sections_of(profile)), "bad alias") << wrong.name;
  }
}

TEST(Sections, LongTablesOfExtremeValuesAreKept) {
  std::mt19937_64 random(1);
  Profile profile = sample_profile();
  for (int row = 0; row < 3000; ++row) {
    Site site{FileAddress{random()}, no_index, 0, static_cast<uint8_t>(random() % 16)};
    std::generate_n(site.bytes.begin(), site.length, std::ref(random));
    profile.sites.push_back(site);
    for (Count& count : profile.site_costs.add_row()) count = static_cast<Count>(random()) >> (14 + random() % 50);
  }
  validate(profile);
  EXPECT_TRUE(decode_sections(content_of(profile)) == profile);
}

/// The bodies of format 1 follow each other without headers.
std::string as_format_1(const Profile& profile) {
  std::string content;
  for (const RawSection& section : sections_of(profile)) {
    if (std::ranges::count(sections_since_format_1, section.name) == 0) content += section.body;
  }
  return content;
}

TEST(Sections, Format1HasAnArchitectureOnlyWithInstructions) {
  EXPECT_EQ(decode_format_1(as_format_1(sample_profile())).architecture, sample_profile().architecture);
  EXPECT_EQ(decode_format_1(as_format_1(RandomProfiles(1).next())).architecture, Architecture::unknown);
}

TEST(Sections, MutatedContentIsRefusedOrUsable) {
  for (const auto& [content, decode] : {std::pair(content_of(sample_profile()), &decode_sections),
                                        std::pair(as_format_1(sample_profile()), &decode_format_1)}) {
    std::mt19937 random(1);
    int refused = 0;
    for (int round = 0; round < 10000; ++round) {
      std::string mutated = content;
      mutated[random() % mutated.size()] = static_cast<char>(random());
      try {
        const Profile profile = decode(mutated);
        ASSERT_TRUE(decode_sections(content_of(profile)) == profile) << round;
        for (const Site& site : profile.sites) {
          ASSERT_LT(profile.outermost(site.frame).function, profile.functions.size());
        }
      } catch (const MalformedBytes&) {
        ++refused;
      } catch (const UnknownSection&) {
        ++refused;
      }
    }
    EXPECT_GT(refused, 500);
  }
}

}  // namespace
}  // namespace whittle
