#include "cli/project_arguments.h"

#include <memory>

#include "base/text.h"
#include "output/progress.h"

namespace whittle::cli {

std::vector<Option> ProjectArguments::after(std::vector<Option> own) {
  own.insert(own.end(),
             {{"--benchmark", &benchmarks, "Only this benchmark; may be repeated", "NAME"},
              {"--event", &event, "What to compare (default Ir); revisions get the simulation it needs", "NAME"},
              engine.describe(),
              {"--json", &json, "Print one JSON object"}});
  return own;
}

Config ProjectArguments::applied_to(Config config) const {
  config.select(benchmarks);
  for (Benchmark& benchmark : config.benchmarks) {
    if (event) benchmark.require_event(*event);
    engine.lay_over(benchmark.run);
  }
  return config;
}

ActivityObserver show_activity() {
  return [line = std::make_shared<ProgressLine>()](const std::string& activity) {
    if (*line) {
      line->show(activity);
    } else {
      print_text(stderr, fmt::format("whittle: {}\n", printable(activity)));
    }
  };
}

Limit limit_argument(const std::string& text, std::string_view option) {
  if (const auto limit = Limit::parse(text)) return *limit;
  throw bad_input("{} takes a percentage such as 0.1%, or a whole number; {} is neither", option, text);
}

}  // namespace whittle::cli
