#include <fmt/core.h>
#include <zstd.h>

#include <random>

#include "symbols/cache/name_cache.h"
#include "symbols/cache/source_cache.h"
#include "symbols/elf/demangle.h"
#include "symbols/naming/object_symbols.h"
#include "unit/symbols/built_program.h"

namespace whittle {
namespace {

using testing::Contains;
using testing::Field;
using testing::HasSubstr;

class Caches : public BuiltProgram {
 protected:
  int cache_files() { return std::stoi(shell("ls cache/whittle/symbols | wc -l")); }
  std::string inodes() { return shell("ls -i cache/whittle/symbols"); }
  void damage_every_file() {
    for (const auto& entry : std::filesystem::directory_iterator(folder_ / "cache/whittle/symbols")) {
      std::string content = read_file(entry);
      content[content.size() - 20] ^= 1;
      write_file_atomically(entry, content);
    }
  }
};

TEST_F(Caches, ASettledFileIsKnownByItsIdentityUntilItChanges) {
  shell("gcc -O2 -g -static inlining.c -o app; cp -p app copy");
  const auto now = std::filesystem::file_time_type::clock::now();
  const auto later = now + std::chrono::hours(1);
  if (!ElfFile::open(folder_ / "app")->is_settled(later)) GTEST_SKIP() << "this file system's times are not trusted";
  const auto finds_table = [&](std::filesystem::file_time_type time) {
    const std::optional<ElfFile> file = ElfFile::open(folder_ / "app");
    SymbolCache cache({&*file}, time);
    if (cache.find(0) == "table") return true;
    cache.add(0, "table", true);
    cache.save();
    return false;
  };
  EXPECT_FALSE(finds_table(now));
  EXPECT_EQ(cache_files(), 1) << "a fresh file was noted";
  EXPECT_TRUE(finds_table(later));
  EXPECT_EQ(cache_files(), 2);
  const std::string before = inodes();
  EXPECT_TRUE(finds_table(later));
  EXPECT_EQ(inodes(), before) << "the note was not found";

  // The same inode, size, time of modification and build ID.
  shell("LC_ALL=C sed s/checked/chucked/g copy 1<> app; touch -r copy app");
  EXPECT_FALSE(finds_table(later));
}

TEST_F(Caches, AMissingSupplementIsRememberedUntilItIsBack) {
  shell("gcc -O2 -g inlining.c -o app; cp app twin; dwz -m shared -M shared app twin; mv shared away");
  const Profile cold = named(unnamed());
  EXPECT_THAT(cold.warnings, Contains(HasSubstr("dwz files that were not found")));
  EXPECT_TRUE(ObjectSymbols(std::move(*ElfFile::open(folder_ / "app"))).is_unit_ready(0));
  EXPECT_TRUE(named(unnamed()) == cold);
  EXPECT_THAT(build("mv away shared").warnings, testing::IsEmpty());
}

TEST_F(Caches, NamesAreTheSameFromTheCache) {
  const auto demangle = [](int first, int end) {
    NameCache names("/app");
    for (int number = first; number < end; ++number) {
      const std::string symbol = fmt::format("_ZN1A5f{}Ei", 1000 + number);
      ASSERT_EQ(names.demangled(symbol), demangled(symbol));
      ASSERT_EQ(names.demangled(symbol), fmt::format("A::f{}(int)", 1000 + number));
    }
    names.save();
  };
  demangle(0, 300);
  demangle(200, 700);
  const std::string before = inodes();
  demangle(0, 700);
  EXPECT_EQ(inodes(), before) << "names were demangled again";
  damage_every_file();
  const std::string damaged = inodes();
  demangle(0, 700);
  EXPECT_NE(inodes(), damaged) << "the damage went unseen";
}

TEST_F(Caches, AnEditCompressesLittleOfALargeTextAgain) {
  std::mt19937 random(1);
  std::string text;
  while (text.size() < 4'000'000) text += fmt::format("int variable_{} = {};\n", random(), random() % 100);
  const auto check = [&] {
    const std::string frames = compress_with_cache(text);
    std::string plain(text.size(), '\0');
    EXPECT_EQ(ZSTD_decompress(plain.data(), plain.size(), frames.data(), frames.size()), text.size());
    EXPECT_TRUE(plain == text);
    return frames;
  };
  const std::string cold = check();
  const int pieces = cache_files();
  EXPECT_GE(pieces, 6);
  EXPECT_TRUE(check() == cold);
  damage_every_file();
  EXPECT_TRUE(check() == cold);
  EXPECT_EQ(md5_with_cache(text), md5_of(text));
  text.insert(1000, "int one_more;\n");
  check();
  EXPECT_EQ(cache_files(), pieces + 2);
  for (int round = 0; round < 2; ++round) EXPECT_EQ(md5_with_cache(text), md5_of(text));
}

TEST_F(Caches, FoldedFunctionsAreNotTakenForVariantsOfAConstructor) {
  write_file_atomically(folder_ / "twins.cpp", R"(
    namespace n {
    __attribute__((noinline)) int stepC1(int x) { return x * 7 + 3; }
    __attribute__((noinline)) int stepC2(int x) { return x * 7 + 3; }
    }
    int main(int count, char**) { return n::stepC1(count) + n::stepC2(count + 1); })");
  const Profile profile = build("g++ -O1 -g -ffunction-sections -fuse-ld=gold -Wl,--icf=all twins.cpp -o app");
  EXPECT_THAT(profile.aliases, Contains(Field(&Alias::name, "n::stepC2(int)")));
}

}  // namespace
}  // namespace whittle
