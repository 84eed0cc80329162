#pragma once

#include <string>
#include <vector>

#include "clock/clock_verdict.h"
#include "output/terminal.h"

namespace whittle::clock {

struct ClockTextOptions {
  std::vector<std::string> histograms;  ///< The clocks whose histogram is shown in full; "all" names every one.
  double cutoff_percent = 100;
};

std::string clock_text(const ClockCheck& check, const ClockJudgement& judgement, const ClockTextOptions& options,
                       const Terminal& terminal);

std::string clock_json(const ClockCheck& check, const ClockJudgement& judgement, double cutoff_percent);

}  // namespace whittle::clock
