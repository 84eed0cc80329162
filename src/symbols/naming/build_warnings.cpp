#include "symbols/naming/build_warnings.h"

#include <fmt/core.h>

#include <set>
#include <utility>

namespace whittle {
namespace {

/// More than the C library's start-up code takes, which has no lines even in a program built with -g.
constexpr Count start_up_instructions = 1'000'000;

/// In the words of the program's own tool chain.
struct Advice {
  std::string_view stripped;
  std::string_view debug;
  std::string_view optimised;
};

Advice advice_for(const ElfFile& file) {
  if (file.section(".go.buildinfo") != nullptr) {
    return {"it has no files or lines; to get them, use `go build` or `go test -c`, without -ldflags=-s",
            "build it without -ldflags=-w", "one without -gcflags=-N"};
  }
  const ElfSection* comment = file.section(".comment");
  if (comment != nullptr && comment->bytes().find("rustc version") != std::string_view::npos) {
    return {"its functions have no names; to get them, set `strip = false` and `debug = true` in its Cargo profile",
            "set `debug = true` in its Cargo profile", "`cargo build --release`"};
  }
  return {"some functions have no names; to get them, install its debug package (-dbgsym or -dbg) or link without -s",
          "build it with -g, which does not change the code", "-O2 -g"};
}

/// Whether the instruction is a move or sum with an operand below rbp, where unoptimised code keeps every variable.
bool uses_frame_variable(const Site& site) {
  const uint8_t* code = site.bytes.data() + ((site.bytes[0] & 0xf1) == 0x40 ? 1 : 0);  // After a REX prefix.
  const bool moves_or_sums =
      code[0] < 0x40 ? (code[0] & 7) < 4 : (code[0] >= 0x80 && code[0] <= 0x8b) || code[0] == 0xc7;
  return moves_or_sums && (code[1] & 0xc7) == 0x45 && code[2] >= 0x80;
}

/// For code whose compiler recorded no flags.
bool looks_unoptimised(const Profile& profile, std::span<const Site> sites, const CodeShares& shares) {
  Count frame_variables = 0;
  Index last_function = no_index;
  for (const Site& site : sites) {
    if (uses_frame_variable(site)) frame_variables += profile.site_costs[&site - profile.sites.data()][0];
    const Frame& frame = profile.frames[site.frame];
    if (frame.inlined_into != no_index || std::exchange(last_function, frame.function) == frame.function) continue;
    // An optimised Rust program never calls these.
    const std::string& name = profile.functions[frame.function].name;
    if (name.find("core::") != std::string::npos &&
        (name.ends_with("::precondition_check") || name.ends_with("::forward_unchecked") ||
         name.ends_with("for core::ops::range::Range<A>>::next"))) {
      return true;
    }
  }
  return shares.with_lines == 0 && frame_variables > shares.total / 5 * 2;
}

/// A line counts as the program's if it is in the main source file of one of its units.
CodeShares shares_by_line(const Profile& profile, ObjectSymbols& symbols, std::set<std::string>& producers) {
  std::map<Path, Count> costs;
  std::vector<Count> by_row(profile.files.size());
  for (size_t site = 0; site < profile.sites.size(); ++site) {
    const Index file = profile.frames[profile.sites[site].frame].file;
    if (file != no_index) by_row[file] += profile.site_costs[site][0];
  }
  for (size_t row = 0; row < by_row.size(); ++row)
    costs[Path(profile.files[row].path).lexically_normal()] += by_row[row];

  CodeShares shares;
  for (uint32_t row = 0; row < symbols.units().offsets.size(); ++row) {
    const UnitTable& unit = symbols.unit(row);
    const auto cost = costs.extract(Path(unit.text(unit.facts[0].source)).lexically_normal());
    if (!cost) continue;
    shares.with_lines = shares.total += cost.mapped();
    if (unit.facts[0].optimised == Optimised::no) shares.unoptimised += cost.mapped();
    producers.emplace(unit.text(unit.facts[0].producer));
  }
  return shares;
}

}  // namespace

void describe_program(Profile& profile, const Path& executable) {
  std::error_code error;
  std::optional<ElfFile> file = ElfFile::open(std::filesystem::canonical(executable, error));
  if (!file || !profile.objects.empty()) return;
  ObjectSymbols symbols(std::move(*file));
  std::set<std::string> producers;
  const CodeShares shares = shares_by_line(profile, symbols, producers);
  symbols.save();
  const ElfFile& program = symbols.file();
  profile.objects.push_back({program.path(),
                             program.build_id(),
                             ObjectKind::program,
                             loaded_sizes(program.sections()),
                             {producers.begin(), producers.end()}});
  warn_about_build(profile, 0, {}, symbols, shares, shares.total);
}

void warn_about_build(Profile& profile, Index object, std::span<const Site> sites, ObjectSymbols& symbols,
                      const CodeShares& shares, Count total) {
  const auto warn = [&](std::string_view text) {
    profile.warnings.push_back(fmt::format("{} {}", object_name(profile.objects[object]), text));
  };
  if (symbols.problem() == DebugProblem::damaged) {
    warn("has damaged debug information, so some lines and inlined functions are missing; rebuild or reinstall it");
  } else if (symbols.problem() == DebugProblem::missing_part) {
    warn(
        "keeps debug information in .dwo or dwz files that were not found (a .dwp is not read), so inlined functions "
        "are missing; put them where the build left them");
  }

  const SymbolTable& table = symbols.symbols();
  const Advice advice = advice_for(symbols.file());
  // Nobody rebuilds the system's programs, or cares about one that cost next to nothing.
  const bool is_own = !is_packaged(profile.objects[object].path) && (object == 0 || shares.total > total / 20);
  if (table.stripped() && shares.with_lines == 0) {
    if (is_own || shares.unnamed > total / 5) warn(fmt::format("is stripped, so {}", advice.stripped));
  } else if (is_own && symbols.problem() == DebugProblem::none) {
    const bool none = symbols.units().offsets.empty();
    if (none || (shares.total > start_up_instructions && shares.with_lines < shares.total / 4)) {
      warn(fmt::format("has no debug information{}; for files and lines, {}",
                       none ? "" : " for most of the code that ran", advice.debug));
    }
  }
  if (!is_own || profile.objects[object].kind == ObjectKind::system) return;

  if (!table.instrumentation().empty()) {
    warn(fmt::format("is instrumented ({}), which adds instructions; measure the build that you ship",
                     table.instrumentation()));
  }
  const bool known = shares.unoptimised > shares.total / 10;
  if (known || looks_unoptimised(profile, sites, shares)) {
    warn(fmt::format("{} built without optimisation (-O0); measure the build that you ship, such as {}",
                     known ? "was" : "seems to be", advice.optimised));
  }
}

}  // namespace whittle
