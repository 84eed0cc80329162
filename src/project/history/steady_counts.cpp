#include "project/history/steady_counts.h"

namespace whittle {

SteadyChange steady_change(Measurer& measurer, const Sides<std::string>& commits, const Part& part,
                           const std::string& event, Count observed, Count threshold,
                           std::vector<std::string>& warnings) {
  const Benchmark& benchmark = measurer.config().benchmarks.front();
  // A fall is a rise from the later commit to the earlier.
  const auto look = [&](Count sign) {
    const Side from = sign > 0 ? old_side : new_side;
    const Reruns reruns(
        {{{&measurer, Revision::of_commit(commits[from])}, {&measurer, Revision::of_commit(commits[opposite(from)])}}});
    const Sides<Profile> profiles = reruns.profiles(benchmark);
    const NoiseFinder finder(benchmark, {&profiles[old_side], &profiles[new_side]});
    Part whole_pass = part;
    if (const Case* found = find_case(profiles[new_side], part.case_name)) whole_pass.iterations = found->iterations;
    Question question{&whole_pass, {event}, sign * observed * whole_pass.iterations, threshold * whole_pass.iterations};
    if (finder.is_in_doubt(question)) finder.answer({&question, 1}, &reruns, warnings);
    question.noise.amount = sign * for_iterations(question.noise.amount, whole_pass.iterations);
    return SteadyChange{observed - question.noise.amount, question.noise};
  };
  const Count sign = observed < 0 ? -1 : 1;
  SteadyChange likelier = look(sign);
  if (sign * likelier.amount > threshold) return likelier;
  SteadyChange other = look(-sign);
  return -sign * other.amount > threshold ? other : likelier;
}

}  // namespace whittle
