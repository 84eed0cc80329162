#include <fmt/core.h>

#include <random>

#include "symbols/elf/elf_file.h"
#include "symbols/naming/find_function.h"
#include "unit/symbols/built_program.h"

namespace whittle {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::IsSupersetOf;
using testing::Not;
using testing::SizeIs;
using testing::StartsWith;

class Symbols : public BuiltProgram {
 protected:
  /// "file:line" of each frame, from the innermost; a line of 0 is "?".
  static std::string chain_of(const Profile& profile, const Site& site) {
    std::string chain;
    for (Index at = site.frame; at != no_index; at = profile.frames[at].inlined_into) {
      const Frame& frame = profile.frames[at];
      chain += frame.line == 0
                   ? "? "
                   : fmt::format("{}:{} ", Path(profile.files[frame.file].path).filename().c_str(), frame.line);
    }
    return chain;
  }

  /// LLVM's, because that of binutils 2.40 misreads DWARF 5.
  void expect_as_addr2line(const Profile& profile, const std::string& reference = "app") {
    std::string addresses;
    for (const Site& site : profile.sites) addresses += fmt::format("{:x}\n", value(site.address));
    shell("objcopy --decompress-debug-sections " + reference + " plain");
    std::istringstream expected(shell(R"(llvm-addr2line -ais -e plain | sed -E 's/ \(disc.*//; s/.*:[?0]$/?/' | )"
                                      R"(tr '\n' ' ' | sed -E 's/0x[0-9a-f]+ /\n/g' | tail -n +2)",
                                      addresses));
    size_t inlined = 0;
    for (const Site& site : profile.sites) {
      std::string chain;
      std::getline(expected, chain);
      ASSERT_EQ(chain_of(profile, site), chain) << std::hex << value(site.address);
      inlined += profile.frames[site.frame].inlined_into != no_index ? 1 : 0;
    }
    EXPECT_GT(inlined, 0);
  }

  FoundFunction find(std::string_view name) { return find_function(folder_ / "app", name); }
};

class CompilerFlags : public Symbols, public testing::WithParamInterface<const char*> {};

TEST_P(CompilerFlags, NameAsLlvmDoes) {
  const Profile profile = build(fmt::format("{} -O2 inlining.c -o app", GetParam()));
  expect_as_addr2line(profile);
  EXPECT_THAT(function_names(profile),
              IsSupersetOf({"main", "checked", "square", "sum_of_squares", "printf@plt", "_start"}));
  EXPECT_THAT(profile.warnings, IsEmpty());
  const Function& square = *std::ranges::find(profile.functions, "square", &Function::name);
  EXPECT_EQ(square.line, 7);
  EXPECT_EQ(profile.files.at(square.file).text, read_file(folder_ / "inlining.c"));
  EXPECT_THAT(profile.objects[0].producers, Not(IsEmpty()));
}

INSTANTIATE_TEST_SUITE_P(Symbols, CompilerFlags,
                         testing::Values("gcc -gdwarf-5", "gcc -gdwarf-4 -no-pie", "gcc -g -gz", "gcc -g -gz=zlib-gnu",
                                         "gcc -g -Wl,--compress-debug-sections=zstd", "gcc -g -flto",
                                         "gcc -g -fcf-protection -Wl,-z,ibtplt", "gcc -g -fuse-ld=gold",
                                         "clang -gdwarf-4", "clang -gdwarf-5"));

TEST_F(Symbols, SplitDebugInformationSaysTheSame) {
  for (const char* compiler : {"gcc -gdwarf-5", "gcc -gdwarf-4", "clang -gdwarf-5"}) {
    shell(fmt::format("{} -O2 inlining.c -o whole", compiler));
    expect_as_addr2line(build(fmt::format("{0} -O2 -gsplit-dwarf -c inlining.c; {0} inlining.o -o app", compiler)),
                        "whole");
    EXPECT_THAT(build("rm inlining.dwo").warnings, ElementsAre(HasSubstr(".dwo")));
  }
}

TEST_F(Symbols, DiscardedCodeLendsNoLinesToTheRest) {
  const Profile profile = build("gcc -O2 -g -ffunction-sections -Wl,--gc-sections inlining.c -o app");
  for (const Frame& frame : profile.frames) EXPECT_NE(frame.line, 23) << "the line of never_called";
  EXPECT_THAT(function_names(profile), Not(Contains("never_called")));
}

TEST_F(Symbols, FindsSeparateDebugFilesAndNoOthers) {
  const Profile whole = build("gcc -O2 -g inlining.c -o app");
  EXPECT_THAT(build("objcopy --only-keep-debug app kept; strip app").files, IsEmpty());
  setenv("WHITTLE_DEBUG_PATH", (folder_ / "debug").c_str(), 1);
  const std::string& id = whole.objects[0].build_id;
  EXPECT_THAT(shell("readelf -n app"), HasSubstr("Build ID: " + id + '\n'));
  EXPECT_TRUE(build(fmt::format("install -D kept debug/.build-id/{}/{}.debug", id.substr(0, 2), id.substr(2))) ==
              whole);

  const std::string linked =
      "gcc -O2 -g -Wl,--build-id=none inlining.c -o app; objcopy --only-keep-debug app kept; "
      "objcopy -S --add-gnu-debuglink=kept app";
  EXPECT_TRUE(build(linked).frames == whole.frames);
  EXPECT_THAT(build("gcc -O1 -g inlining.c -o kept").files, IsEmpty());
}

TEST_F(Symbols, NamesCxx) {
  for (const char* compiler : {"g++", "clang++ -gdwarf-4"}) {
    const Profile profile = build(fmt::format("{} -O2 -g inlining.cpp -o app", compiler));
    expect_as_addr2line(profile);
    EXPECT_THAT(function_names(profile), Contains(StartsWith("shapes::Box::area(double) const")));
    EXPECT_THAT(function_names(profile), Contains(StartsWith("(anonymous namespace)::hidden")));
    EXPECT_THAT(function_names(profile), Contains("operator new(unsigned long)@plt"));
    EXPECT_THAT(find("area").entries, SizeIs(2));
    EXPECT_THAT(find("Box::area(int)").entries, SizeIs(1));
    EXPECT_THAT(find("shapes::twice").entries, SizeIs(2));
    EXPECT_THAT(find("twice<long>").entries, SizeIs(1));
    EXPECT_THAT(find("rea").entries, IsEmpty());
    EXPECT_THAT(find("hidden(int)").inlined_into, ElementsAre("shapes::Box::area(int) const"));
  }
}

TEST_F(Symbols, NamesAnInlinedLambdaAfterItsFunction) {
  write_file_atomically(folder_ / "lambdas.cpp", R"(volatile int sink;
    namespace ns {
    static void local(int n) { [&] { sink = n; [&] { sink = 2; }(); }(); [](auto v) { sink = v; }(n); }
    void exported(int n) { [&] { sink = 3; }(); local(n); }
    }
    int main() { [] { sink = 4; }(); })");
  EXPECT_THAT(function_names(build("g++ -O2 -g lambdas.cpp -o app")),
              IsSupersetOf({"main::{lambda#1}::operator()", "ns::exported(int)::{lambda#1}::operator()",
                            "ns::local::{lambda#1}::operator()", "ns::local::{lambda#2}::operator()<int>",
                            "ns::local::{lambda#1}::operator()::{lambda#1}::operator()"}));
}

TEST_F(Symbols, NamesRust) {
  if (!find_program("rustc")) GTEST_SKIP() << "rustc is not installed";
  for (const char* mangling : {"", "-C symbol-mangling-version=v0"}) {
    shell(fmt::format("rustc -O -g {} inlining.rs -o app", mangling));
    const Profile profile = named(unnamed("--disassemble=$(nm app | grep -o '_.*sum_of_squares.*')"));
    expect_as_addr2line(profile);
    EXPECT_THAT(function_names(profile), IsSupersetOf({"inlining::sum_of_squares", "inlining::square"}));
    EXPECT_THAT(profile.warnings, IsEmpty());
    EXPECT_THAT(find("inlining::sum_of_squares").entries, SizeIs(1));
    EXPECT_THAT(find("sum_of_squares::h0123456789abcdef").entries, SizeIs(1));
    EXPECT_THAT(find("inlining::square").inlined_into, ElementsAre("inlining::sum_of_squares"));
  }
  shell("rustc -g inlining.rs -o app");
  EXPECT_THAT(named(unnamed("--disassemble=$(nm app | grep -om1 '_.*forward_unchecked.*')")).warnings,
              ElementsAre(HasSubstr("without optimisation")));
}

TEST_F(Symbols, NamesGo) {
  shell("XDG_CACHE_HOME= go build -o app inlining.go");
  const Profile profile = named(unnamed("--disassemble=main.sumOfSquares"));
  expect_as_addr2line(profile);
  EXPECT_THAT(function_names(profile), ElementsAre("main.sumOfSquares", "main.square"));
  for (const Function& function : profile.functions)
    EXPECT_EQ(profile.files.at(function.file).path, folder_ / "inlining.go");
  EXPECT_THAT(find("main.square").inlined_into, ElementsAre("main.sumOfSquares"));
}

TEST_F(Symbols, NamesStrippedGo) {
  shell("XDG_CACHE_HOME= go build -o app inlining.go");
  const Profile counts = unnamed("--disassemble=main.sumOfSquares");
  shell("strip app");
  const Profile profile = named(counts);
  EXPECT_THAT(function_names(profile), ElementsAre("main.sumOfSquares"));
  EXPECT_THAT(profile.warnings, ElementsAre(HasSubstr("go build")));
  EXPECT_THAT(find("main.sumOfSquares").entries, ElementsAre(counts.sites[0].address));
}

TEST_F(Symbols, FindsWhereGoStartsAmongCWithoutTheTablesHelp) {
  shell("XDG_CACHE_HOME= CGO_ENABLED=1 go build -o app with_c.go");
  const std::vector<FileAddress> entries = find("main.mix").entries;
  ASSERT_THAT(entries, SizeIs(1));
  shell("strip app");
  // From Go 1.26 on this field of the table is 0. Clearing it makes any version's program like that.
  constexpr size_t text_start_offset = 24;
  const size_t table = ElfFile::open(folder_ / "app")->section(".gopclntab")->header.sh_offset;
  write_file_atomically(folder_ / "app", read_file(folder_ / "app").replace(table + text_start_offset, 8, 8, '\0'));
  EXPECT_EQ(find("main.mix").entries, entries);
}

TEST_F(Symbols, ClonesAreEntriesAndColdPiecesAreNot) {
  EXPECT_THAT(function_names(build("gcc -O2 -g inlining.c -o app")),
              IsSupersetOf({"scaled.constprop.0", "checked.cold"}));
  const auto address = [&](const char* name) {
    return FileAddress{std::stoull(shell(fmt::format("nm app | grep ' {}$'", name)), nullptr, 16)};
  };
  EXPECT_THAT(find("scaled").entries, ElementsAre(address("scaled.constprop.0")));
  EXPECT_THAT(find("checked").entries, ElementsAre(address("checked")));
  EXPECT_THAT(find("checked").inlined_into, IsEmpty());
  EXPECT_THAT(find("square").inlined_into, ElementsAre("scaled"));
  EXPECT_THAT(find("sink").entries, IsEmpty());
}

TEST_F(Symbols, ListsEntriesWithAndWithoutSymbols) {
  shell("gcc -O2 -no-pie inlining.c -o app");
  const auto entry = [&](std::string_view name) {
    const std::string line = shell(fmt::format("objdump -d app | grep '^0.* <{}>:'", name));
    return FunctionEntry{FileAddress{std::stoull(line, nullptr, 16)}, name.ends_with("@plt")};
  };
  const std::vector expected{entry("main"), entry("checked"), entry("scaled.constprop.0"), entry("printf@plt")};
  const FunctionEntry cold = entry("checked.cold");
  for (const char* step : {"true", "strip app"}) {
    shell(step);
    std::vector<FunctionEntry> entries = function_entries(folder_ / "app");
    for (FunctionEntry& each : entries) EXPECT_TRUE(std::exchange(each.end, {}) > each.address) << step;
    EXPECT_THAT(entries, IsSupersetOf(expected)) << step;
    EXPECT_THAT(entries, Not(Contains(cold))) << step;
    EXPECT_TRUE(std::ranges::is_sorted(entries, {}, &FunctionEntry::address));
  }
  EXPECT_THAT(function_entries(folder_ / "inlining.c"), IsEmpty());
}

TEST_F(Symbols, InlinedCopiesAreKnownOnlyFromAFunctionsOwnDebugInformation) {
  shell("echo 'int other(void) { return 1; }' > other.c; gcc -O2 -g -c other.c; gcc -O2 inlining.c other.o -o app");
  EXPECT_TRUE(find("other").has_debug_information);
  EXPECT_FALSE(find("checked").has_debug_information);
  shell("gcc -O2 -g -gsplit-dwarf inlining.c -o app");
  EXPECT_TRUE(find("checked").has_debug_information);
  shell("rm *.dwo");
  EXPECT_FALSE(find("checked").has_debug_information);
}

TEST_F(Symbols, AStrippedProgramHasItsUnwindTable) {
  shell("gcc -O2 inlining.c -o app");
  const std::string checked = fmt::format("fn_{:#x}", value(find("checked").entries.at(0)));
  const Profile profile = build("strip app");
  EXPECT_THAT(function_names(profile), IsSupersetOf({checked.c_str(), "printf@plt"}));
  EXPECT_THAT(profile.warnings, ElementsAre(HasSubstr("is stripped")));
  const LoadedSizes sizes = profile.objects[0].sizes.value();
  EXPECT_EQ(fmt::format("{} {} {}\n", sizes.text, sizes.data, sizes.bss),
            shell("size app | awk 'NR == 2 {print $1, $2, $3}'"));
}

TEST_F(Symbols, WarnsOfBuildsThatNobodyShips) {
  for (const auto& [flags, warning] :
       std::vector<std::pair<const char*, const char*>>{{"gcc -g", "-O0"},
                                                        {"gcc -g -O2 -O0", "-O0"},
                                                        {"clang -g", "-O0"},
                                                        {"gcc -O2", "with -g"},
                                                        {"gcc -g -O2 -pg", "-pg"},
                                                        {"gcc -g -O2 --coverage", "--coverage"},
                                                        {"gcc -g -O2 -fsanitize=address", "address"},
                                                        {"gcc -g -O2 -fsanitize=undefined", "undefined"}}) {
    EXPECT_THAT(build(fmt::format("{} inlining.c -o app", flags)).warnings, ElementsAre(HasSubstr(warning))) << flags;
  }
}

TEST_F(Symbols, TellsStaleSourceByTimeOrChecksum) {
  EXPECT_FALSE(build("gcc -O2 -g inlining.c -o app").files[0].stale);
  EXPECT_THAT(build("touch -d tomorrow inlining.c").warnings, ElementsAre(HasSubstr("inlining.c changed")));
  EXPECT_THAT(build("clang -O2 -gdwarf-5 inlining.c -o app").warnings, IsEmpty());
  EXPECT_THAT(build("echo >> inlining.c; touch -d yesterday inlining.c").warnings,
              ElementsAre(HasSubstr("inlining.c changed")));
}

TEST_F(Symbols, ALargeSourceFileIsKeptAsItWasAtTheEnd) {
  shell("seq 100000 > large.c");
  for (const bool edited : {false, true}) {
    Snapshot snapshot(folder_);
    snapshot.prepare("./large.c", false);
    if (edited) shell("sleep 0.02; echo >> large.c");
    Profile profile{.events = {"Ir"}, .files = {{"inlining.c"}, {"large.c"}}};
    const CompressedTexts texts = snapshot.take(profile, std::vector<SourceOrigin>(2));
    EXPECT_THAT(texts, SizeIs(1));
    EXPECT_TRUE(decode_profile(encode_profile(profile, texts), "p").files[1].text == read_file(folder_ / "large.c"));
  }
}

TEST_F(Symbols, AFileThatChangedOrVanishedNamesNothing) {
  for (const char* meanwhile : {"gcc -O1 -g inlining.c -o app", "rm app"}) {
    shell("gcc -O2 -g inlining.c -o app");
    const Profile profile = named(unnamed(), {}, meanwhile);
    EXPECT_THAT(function_names(profile), ElementsAre("(unknown)"));
    EXPECT_THAT(profile.warnings, ElementsAre(HasSubstr("counted but not named")));
  }
}

TEST_F(Symbols, LaterGeneratedSymbolsReplaceEarlierOnes) {
  const Profile profile =
      named({.events = {"Ir"},
             .objects = {{.path = "[jit]", .kind = ObjectKind::generated}},
             .sites = {{FileAddress{10}, 0}, {FileAddress{20}, 0}, {FileAddress{30}, 0}, {FileAddress{99}, 0}},
             .site_costs = CostTable(1, 4),
             .call_nodes = {{.site = 1}},
             .call_node_costs = CostTable(1, 1)},
            {{0, FileAddress{18}, 4, "replaced"}, {0, FileAddress{0}, 40, "old"}, {0, FileAddress{15}, 10, "new"}});
  EXPECT_THAT(function_names(profile), ElementsAre("old", "new", "(generated code)"));
  EXPECT_EQ(profile.sites[0].frame, profile.sites[2].frame);
  EXPECT_EQ(profile.call_nodes[0].function, 1);
}

TEST_F(Symbols, DamagedDebugInformationOnlyLowersTheDetail) {
  shell("gcc -O2 -g inlining.c -o app");
  const Profile counts = unnamed();
  const std::string intact = read_file(folder_ / "app");
  const auto offset = [&](const char* name) {
    return std::stoull(shell(fmt::format("objdump -h app | awk '$2 == \"{}\" {{print $6}}'", name)), nullptr, 16);
  };
  const size_t start = offset(".debug_info");
  const size_t length = offset(".debug_str") - start;
  std::mt19937 random(1);
  int warned = 0;
  for (int round = 0; round < 200; ++round) {
    std::string damaged = intact;
    for (int hit = 0; hit < 8; ++hit) damaged[start + (random() % length)] = static_cast<char>(random());
    write_file_atomically(folder_ / "app", damaged);
    const Profile profile = named(counts);
    EXPECT_TRUE(profile.site_costs == counts.site_costs);
    EXPECT_THAT(function_names(profile), Contains("main"));
    warned += testing::Matches(Contains(HasSubstr("damaged")))(profile.warnings) ? 1 : 0;
  }
  EXPECT_GT(warned, 20);
}

TEST_F(Symbols, TheCacheNeverChangesAResult) {
  setenv("WHITTLE_NO_CACHE", "1", 1);
  const Profile expected = build("gcc -O2 -g inlining.c -o app");
  EXPECT_FALSE(std::filesystem::exists(folder_ / "cache"));
  unsetenv("WHITTLE_NO_CACHE");
  const Profile counts = unnamed();
  EXPECT_TRUE(named(counts) == expected);
  EXPECT_EQ(shell("stat -c %a cache/whittle/symbols"), "700\n");

  const Path entry = *std::filesystem::directory_iterator(folder_ / "cache/whittle/symbols");
  const std::string inode = shell("ls -i cache/whittle/symbols");
  EXPECT_TRUE(named(counts) == expected);
  EXPECT_EQ(shell("ls -i cache/whittle/symbols"), inode) << "a warm run rebuilt its tables";

  const std::string intact = read_file(entry);
  for (size_t at = 0; at < intact.size(); at += at < 100 ? 1 : 61) {
    std::string damaged = intact;
    damaged[at] ^= 0x44;
    for (const std::string& content : {damaged, intact.substr(0, at)}) {
      write_file_atomically(entry, content);
      ASSERT_TRUE(named(counts) == expected) << at;
    }
  }
}

TEST_F(Symbols, TheCacheGoesByContentAlone) {
  build("gcc -O2 -g inlining.c -o app");
  const std::string entries = shell("ls -i cache/whittle/symbols");
  shell("cp app copy; touch -d yesterday copy");
  EXPECT_THAT(find_function(folder_ / "copy", "checked").entries, SizeIs(1));
  EXPECT_EQ(shell("ls -i cache/whittle/symbols"), entries) << "a copy missed";

  // The same inode, size, time of modification and build ID.
  const Profile edited = build("touch -r app copy; LC_ALL=C sed s/checked/chucked/g copy 1<> app; touch -r copy app");
  EXPECT_THAT(function_names(edited), Contains("chucked"));
  EXPECT_THAT(function_names(edited), Not(Contains("checked")));
}

TEST_F(Symbols, TheCacheGoesByTheContentOfDebugFilesToo) {
  shell("gcc -O2 -g inlining.c -o app; cp app twin; dwz -m shared -M shared app twin");
  shell("objcopy --only-keep-debug app app.debug; objcopy --strip-all --add-gnu-debuglink=app.debug app");
  EXPECT_THAT(function_names(named(unnamed())), Contains("checked"));
  EXPECT_THAT(function_names(build("LC_ALL=C sed -i s/checked/chucked/g app.debug")), Contains("chucked"));
  EXPECT_THAT(build("rm shared").warnings, Contains(HasSubstr("dwz files that were not found")));
}

TEST_F(Symbols, TheCacheIsBounded) {
  shell(
      "mkdir -p -m 700 cache/whittle/symbols; cd cache/whittle/symbols; truncate -s 300M old new; touch -d yesterday "
      "old");
  build("gcc -O2 -g inlining.c -o app");
  EXPECT_EQ(shell("ls cache/whittle/symbols | grep -x 'old\\|new'"), "new\n");
  build("(cd cache/whittle/symbols; touch $(seq 1200)); gcc -O1 -g inlining.c -o app");
  EXPECT_EQ(shell("ls cache/whittle/symbols | wc -l"), "1000\n");
}

}  // namespace
}  // namespace whittle
