#pragma once

#include "analysis/rollup/cases.h"
#include "cli/command.h"

namespace whittle::cli {

struct CaseOption {
  std::optional<std::string> name;

  Option option() { return {"--case", &name, "Only this named region or dump of the run", "NAME"}; }

  [[nodiscard]] Profile applied_to(Profile profile) const {
    return name ? case_profile(profile, *name) : std::move(profile);
  }

  void refuse_beside_scripts(bool is_given) const {
    if (!name || !is_given) return;
    throw bad_input(
        "--by script needs the call graph, which a case lacks; leave out --case, and count that part alone "
        "with `run --only-case` or `run --region`");
  }

  /// For the options that need what only a whole run has.
  void refuse_beside(bool is_given, std::string_view what) const {
    if (!name || !is_given) return;
    throw bad_input("{} is known only for a whole run; leave out --case, or count that part alone with `run --region`",
                    what);
  }
};

}  // namespace whittle::cli
