#include "project/gate/code_changes.h"

#include <algorithm>

#include "analysis/pairing/stable_name.h"
#include "analysis/rollup/own_code.h"

namespace whittle {

CostsByCode::CostsByCode(const Profile& profile, Grain grain) : profile_(profile), own_frames_(own_frames(profile)) {
  for (Index file = 0; grain == Grain::line && file < profile.files.size(); ++file) lines_.emplace_back(profile, file);
}

CodePlace CostsByCode::code_of(Index own_frame) const {
  if (own_frame == no_index) return {};
  const Frame& frame = profile_.frames[own_frame];
  CodePlace code{stable_name(profile_, frame.function)};
  if (frame.file >= lines_.size()) return code;
  const SourceLines& lines = lines_[frame.file];
  code.line = lines.has(frame.line) ? without_blanks(lines[frame.line]) : std::to_string(frame.line);
  return code;
}

CodeCosts CostsByCode::in(const Part& part, const std::vector<std::string>& events) const {
  std::map<Index, Count> by_frame;
  for (const std::string& event : events) {
    const size_t column = profile_.find_event(event).value();
    const auto add = [&](Index site, Count cost) {
      if (cost != 0) by_frame[own_frames_[profile_.sites[site].frame]] += cost;
    };
    const auto add_case = [&](const std::string& name, Count sign) {
      const Case* const each = find_case(profile_, name);
      if (each == nullptr) return;
      const Count iterations = part.case_name.empty() ? each->iterations : part.iterations;
      for (size_t row = 0; row < each->sites.size(); ++row) {
        add(each->sites[row], sign * for_iterations(each->costs[row][column], each->iterations, iterations));
      }
    };
    if (!part.case_name.empty()) {
      add_case(part.case_name, 1);
      for (const std::string& name : part.inner_cases) add_case(name, 1);
      continue;
    }
    for (Index site = 0; site < profile_.sites.size(); ++site) add(site, profile_.site_costs[site][column]);
    for (const std::string& name : part.cases_left_out) add_case(name, -1);
  }
  CodeCosts costs;
  for (const auto& [frame, cost] : by_frame) {
    if (cost != 0) costs[code_of(frame)] += cost;
  }
  return costs;
}

CodeCosts change_between(const CodeCosts& before, const CodeCosts& after) {
  CodeCosts changes;
  const auto add = [&](const CodeCosts& side, const CodeCosts& other, Count sign) {
    for (const auto& [code, cost] : side) {
      const auto next = other.lower_bound({code.function});
      const bool has_function = next != other.end() && next->first.function == code.function;
      const bool is_paired = code.function.empty() || other.contains(code);
      changes[is_paired ? code : CodePlace{has_function ? code.function : "", "on one side only"}] += sign * cost;
    }
  };
  add(before, after, -1);
  add(after, before, 1);
  std::erase_if(changes, [](const auto& entry) { return entry.second == 0; });
  return changes;
}

}  // namespace whittle
