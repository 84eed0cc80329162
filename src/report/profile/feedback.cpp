#include "report/profile/feedback.h"

#include <fmt/ranges.h>

#include <set>

#include "analysis/feedback/line_samples.h"
#include "base/error.h"
#include "base/suggestion.h"
#include "base/text.h"
#include "report/profile/bolt_profile.h"
#include "symbols/elf/demangle.h"
#include "symbols/elf/elf_symbols.h"
#include "symbols/naming/object_symbols.h"

namespace whittle {
namespace {

using Runs = std::span<const Profile* const>;

std::vector<std::string> object_names(Runs runs) {
  std::set<std::string> names;
  for (const Profile* run : runs) {
    for (const Object& object : run->objects) {
      if (object.path.starts_with('/')) names.emplace(object_name(object));
    }
  }
  return {names.begin(), names.end()};
}

/// Empty unless other code of the user's ran more than the command's own.
std::string hint_of_busier_object(const Profile& run) {
  const std::vector<Index> own = own_objects(run);
  if (own.empty() || own.front() == 0) return "";
  const std::string busier(object_name(run.objects[own.front()]));
  return fmt::format("more ran in {} than in {}; for that, add --object {}", busier, object_name(run.objects.front()),
                     shell_quoted({busier}));
}

ObjectCounts counts_of(Runs runs, const std::optional<std::string>& name) {
  ObjectCounts counts;
  for (const Profile* run : runs) {
    require_branch_counts(*run);
    const std::optional<Index> index = name ? find_object(*run, *name) : 0;
    if (!index) continue;
    const Object& object = run->objects[*index];
    if (!counts.object.path.empty() &&
        (counts.object.path != object.path || counts.object.build_id != object.build_id)) {
      throw bad_input("the benchmarks run both {} and {}; choose one with --object", counts.object.path, object.path);
    }
    counts.add(*run, *index);
  }
  if (counts.object.path.empty()) {
    throw bad_input("no program or library called {} ran; {}", name.value_or(""),
                    suggestion(name.value_or(""), object_names(runs)));
  }
  if (!counts.object.path.starts_with('/'))
    throw bad_input("{} is not a file; give --object a program or library", counts.object.path);
  return counts;
}

/// What both formats start from.
struct CountedCode {
  CountedCode(Runs runs, const std::optional<std::string>& name)
      : counts(counts_of(runs, name)),
        hint(name ? "" : hint_of_busier_object(*runs.front())),
        symbols(open_counted_file(counts)) {
    if (counts.instructions.empty()) throw refusal("ran no instruction that was counted", "check --case or --region");
    if (symbols.file().section(".go.buildinfo") != nullptr) {
      throw refusal("is a Go program, which clang does not compile and which crashes once BOLT has rewritten it",
                    "Go's own way is `go build -pgo`");
    }
  }

  [[nodiscard]] Error refusal(std::string_view cause, std::string_view next_step) const {
    return bad_input("{} {}; {}", counts.object.path, cause, hint.empty() ? next_step : hint);
  }

  void find_transfers() {
    map = map_counted_code(counts, symbols.file(), symbols.symbols());
    transfers = transfers_of(counts, map, symbols.file().architecture());
  }

  [[nodiscard]] std::vector<std::string> warnings() const {
    std::vector<std::string> all;
    if (!hint.empty()) all.push_back(hint);
    // The start-up code of every program makes a few indirect calls.
    constexpr Count calls_worth_knowing = 10;
    Count blind = 0;
    Count inferred = 0;
    for (const Transfer& transfer : transfers) {
      const Count unplaced = transfer.count - counts.calls_elsewhere_at(transfer.from);
      if (transfer.to == FileAddress::unknown && unplaced >= calls_worth_knowing) blind += unplaced;
      if (transfer.is_inferred) inferred += transfer.count;
    }
    if (blind > 0 && counts.lacks_calls) {
      all.emplace_back("the targets of indirect calls are missing; for those, export the whole of a run with --calls");
    } else if (blind > 0) {
      all.push_back(fmt::format("the targets of {} indirect jumps could not be found, and are exported as unknown",
                                with_commas(blind)));
    }
    if (inferred > 0) {
      all.push_back(fmt::format(
          "the targets of {} indirect calls in cycles of tail calls are inferred; the total of each call and each "
          "function is exact, but not always which went where",
          with_commas(inferred)));
    }
    return all;
  }

  ObjectCounts counts;
  std::string hint;
  ObjectSymbols symbols;
  CodeMap map;
  std::vector<Transfer> transfers;
};

/// These options give discriminators another meaning.
void refuse_other_discriminators(const CountedCode& code) {
  const ElfFile& file = code.symbols.file();
  if (file.section(".pseudo_probe") != nullptr)
    throw code.refusal("has pseudo-probes", "build it without -fpseudo-probe-for-profiling");
  const std::vector<ElfSymbol> symbols = best_elf_symbols(file, code.symbols.debug_file());
  if (std::ranges::count(symbols, "__llvm_fs_discriminator__", &ElfSymbol::name) != 0)
    throw code.refusal("has flow-sensitive discriminators", "build it without -enable-fs-discriminator");
}

void add_sample_warnings(std::vector<std::string>& warnings, const SampledObject& sampled, std::string_view path) {
  constexpr std::string_view build = "build it with clang -g -fdebug-info-for-profiling";
  if (const Count percent = 100 * static_cast<__int128>(sampled.undescribed) / sampled.instructions; percent > 0) {
    warnings.push_back(
        fmt::format("{}% of what ran in {} is left out for lack of debug information; {}", percent, path, build));
  }
  if (!sampled.has_discriminators) {
    warnings.push_back(
        fmt::format("nothing in {} tells the blocks of one line apart, so clang will gain less; {}", path, build));
  }
  if (const size_t shared = sampled.shared_names.size(); shared != 0) {
    warnings.push_back(fmt::format(
        "several functions are called {}{}, and clang cannot tell their counts apart; add "
        "-funique-internal-linkage-names to both builds",
        demangled(sampled.shared_names.front()), shared == 1 ? "" : fmt::format(" (one of {} such names)", shared)));
  }
}

}  // namespace

Feedback llvm_sample_feedback(Runs runs, const std::optional<std::string>& object) {
  CountedCode code(runs, object);
  refuse_other_discriminators(code);
  code.find_transfers();
  CodePositions positions(code.symbols.file());
  const SampledObject sampled = sample_lines(code.counts, code.map, code.transfers, positions);
  if (positions.problem() == DebugProblem::damaged)
    throw code.refusal("has damaged debug information", "build it again");
  if (positions.problem() == DebugProblem::missing_part)
    throw code.refusal("lacks part of its debug information", "put its .dwo, .dwp or dwz file back");
  if (sampled.profile.functions.empty())
    throw code.refusal("does not say where its functions are defined", "build it with -g -fdebug-info-for-profiling");
  Feedback feedback{llvm_sample_text(sampled.profile), code.warnings()};
  add_sample_warnings(feedback.warnings, sampled, code.counts.object.path);
  return feedback;
}

Feedback bolt_feedback(Runs runs, const std::optional<std::string>& object) {
  CountedCode code(runs, object);
  const ElfFile& file = code.symbols.file();
  if (code.symbols.symbols().stripped()) throw code.refusal("is stripped", "run the file as it was before that");
  if (file.section(".note.bolt_info") != nullptr)
    throw code.refusal("has been through BOLT already", "run the file that BOLT was given");
  code.find_transfers();
  Feedback feedback{bolt_text(code.transfers, file, code.symbols.debug_file(), code.symbols.symbols()),
                    code.warnings()};
  if (feedback.text.empty()) throw code.refusal("ran no jump or call that was counted", "count more of the run");
  if (file.section(".rela.text") == nullptr && file.section_of_type(SHT_SYMTAB) != nullptr) {
    feedback.warnings.push_back(
        fmt::format("{} has no relocations, so BOLT cannot move its functions; link it with -Wl,--emit-relocs",
                    code.counts.object.path));
  }
  return feedback;
}

}  // namespace whittle
