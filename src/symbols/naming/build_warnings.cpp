#include "symbols/naming/build_warnings.h"

#include <fmt/core.h>

#include <set>

#include "symbols/elf/instruction_set.h"

namespace whittle {
namespace {

/// This is more than the C library's start-up code takes, which has no lines even in a program built with -g.
constexpr Count start_up_instructions = 1'000'000;

/// What to tell the user about each problem, in the words of the program's own tool chain.
struct BuildAdvice {
  std::string_view stripped;
  std::string_view debug;
  std::string_view optimised;
};

BuildAdvice advice_for(const ElfFile& file) {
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

/// An optimised Rust program never calls these functions.
bool calls_rust_debug_helpers(const Profile& profile, std::span<const Site> sites) {
  Index last_function = no_index;
  for (const Site& site : sites) {
    const Frame& frame = profile.frames[site.frame];
    if (frame.inlined_into != no_index || frame.function == last_function) continue;
    last_function = frame.function;
    const std::string& name = profile.functions[frame.function].name;
    if (name.find("core::") != std::string::npos &&
        (name.ends_with("::precondition_check") || name.ends_with("::forward_unchecked") ||
         name.ends_with("for core::ops::range::Range<A>>::next"))) {
      return true;
    }
  }
  return false;
}

/// How many of the instructions that ran at `sites` used a variable in their stack frame.
Count frame_variable_uses(const Profile& profile, std::span<const Site> sites, Architecture architecture) {
  const InstructionSet* const instruction_set = find_instruction_set(architecture);
  if (instruction_set == nullptr) return 0;
  const size_t instructions = profile.column_of("Ir"_event);
  Count uses = 0;
  for (const Site& site : sites) {
    if (!instruction_set->uses_frame_variable({site.bytes.data(), site.length})) continue;
    uses += profile.site_costs[&site - profile.sites.data()][instructions];
  }
  return uses;
}

/// A guess from the code that ran, for an object whose compiler recorded no flags.
bool looks_unoptimised(const Profile& profile, std::span<const Site> sites, Architecture architecture,
                       const CodeShares& shares) {
  if (calls_rust_debug_helpers(profile, sites)) return true;
  return shares.with_lines == 0 && frame_variable_uses(profile, sites, architecture) > shares.total / 5 * 2;
}

/// A line counts as the program's if it is in the main source file of one of its units.
CodeShares shares_by_line(const Profile& profile, ObjectSymbols& symbols, std::set<std::string>& producers) {
  std::map<Path, Count> costs;
  std::vector<Count> by_row(profile.files.size());
  const size_t instructions = profile.column_of("Ir"_event);
  for (size_t site = 0; site < profile.sites.size(); ++site) {
    const Index file = profile.frames[profile.sites[site].frame].file;
    if (file != no_index) by_row[file] += profile.site_costs[site][instructions];
  }
  for (size_t row = 0; row < by_row.size(); ++row)
    costs[Path(profile.files[row].path).lexically_normal()] += by_row[row];

  CodeShares shares;
  for (uint32_t row = 0; row < symbols.units().offsets.size(); ++row) {
    const UnitTable& unit = symbols.unit(row);
    const auto cost = costs.extract(Path(unit.text(unit.facts[0].source)).lexically_normal());
    if (!cost) continue;
    shares.total += cost.mapped();
    shares.with_lines += cost.mapped();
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
  profile.architecture = program.architecture();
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
        "keeps debug information in .dwo, .o, .dwp or dwz files that were not found, or are damaged or of another "
        "build, "
        "so inlined functions are missing; put them where the build left them");
  }

  const SymbolTable& table = symbols.symbols();
  const BuildAdvice advice = advice_for(symbols.file());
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
  if (known || looks_unoptimised(profile, sites, symbols.file().architecture(), shares)) {
    warn(fmt::format("{} built without optimisation (-O0); measure the build that you ship, such as {}",
                     known ? "was" : "seems to be", advice.optimised));
  }
}

}  // namespace whittle
