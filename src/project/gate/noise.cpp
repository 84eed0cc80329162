#include "project/gate/noise.h"

#include <fmt/core.h>

#include <algorithm>
#include <list>
#include <ranges>

#include "analysis/diff/layout_noise.h"
#include "base/error.h"
#include "base/text.h"
#include "project/gate/allocator_noise.h"
#include "project/gate/sampling.h"

namespace whittle {
namespace {

/// Where data lies does change the misses of a cache, so only instructions are excused for it.
bool is_about_instructions(const Question& question) { return question.events.front() == name_of("Ir"_event); }

bool has_string_work(const Profile* profile) { return profile->find_event("StrWork"_event).has_value(); }

bool is_excused_by_heap(const Question& question) {
  return question.noise.source == allocator_noise_source &&
         question.change - question.noise.amount <= question.most_allowed;
}

/// The part that a question is about, in two runs.
class TwoParts {
 public:
  TwoParts(const Profile& first, const Profile& second, const Question& question)
      : question_(question),
        first_(first, *question.part, SourceText::left_out),
        second_(second, *question.part, SourceText::left_out) {}

  [[nodiscard]] Count change() const { return sum(*second_) - sum(*first_); }
  [[nodiscard]] LayoutDoubt doubt() const {
    return is_about_instructions(question_) ? layout_doubt(*first_, *second_, question_.events) : LayoutDoubt();
  }
  [[nodiscard]] LayoutNoise noise() const {
    return is_about_instructions(question_) ? layout_noise(*first_, *second_, question_.events) : LayoutNoise();
  }
  [[nodiscard]] Count change_outside_routines() const {
    const LayoutDoubt routines = doubt();
    return change() - routines.may_have_added + routines.may_have_hidden;
  }

 private:
  [[nodiscard]] Count sum(const Profile& profile) const {
    const Costs totals = profile.totals();
    Count sum = 0;
    for (const std::string& event : question_.events) sum += totals[profile.find_event(event).value()];
    return sum;
  }

  const Question& question_;
  PartOfProfile first_;
  PartOfProfile second_;
};

Sides<CostsByCode> costs_by(CostsByCode::Grain grain, const Profile& before, const Profile& after) {
  return {CostsByCode(before, grain), CostsByCode(after, grain)};
}

/// The string routines are taken apart from the other library code, and without their own noise.
Sample sample_of(const Question& question, const Sides<const Profile*>& first, const Sides<Profile>& again,
                 const Sides<CostsByCode>& lines) {
  Sample sample{change_between(lines[old_side].in(*question.part, question.events),
                               lines[new_side].in(*question.part, question.events))};
  const TwoParts parts(again[old_side], again[new_side], question);
  const Count in_routines = parts.change() - parts.change_outside_routines();
  sample.changes[{}] -= in_routines;
  sample.changes[{.line = "string routines"}] = in_routines - parts.noise().amount;
  for (const Side side : both_sides) {
    const Count moved = TwoParts(*first[side], again[side], question).change_outside_routines();
    sample.wander = std::max(sample.wander, std::abs(moved));
  }
  return sample;
}

void settle(Question& question, Weighing weighing, size_t seeds, std::vector<std::string>& warnings) {
  if (weighing.finding == SeedFinding::stands) return;
  if (weighing.finding != SeedFinding::over && weighing.mean > question.most_allowed) {
    const std::string& name = question.part->case_name;
    const auto each = [&](Count cost) { return with_commas(for_iterations(cost, question.part->iterations)); };
    warnings.push_back(fmt::format(
        "{} varies too much with the seed to be held to a budget of {}: over {} seeds it changes by {} ± {}; give it "
        "more work, or a wider budget",
        name.empty() ? "the count" : "the case " + name, each(question.most_allowed), seeds, each(weighing.mean),
        each(weighing.margin)));
  }
  question.noise = {question.change - weighing.change, fmt::format("the seed (as {} other seeds show)", seeds),
                    std::move(weighing.unsteady_functions)};
}

}  // namespace

bool NoiseFinder::layout_could_decide(const Question& question) const {
  if (question.change == 0) return false;
  const LayoutDoubt doubt = TwoParts(*profiles_[old_side], *profiles_[new_side], question).doubt();
  return question.change - doubt.may_have_added <= question.most_allowed &&
         question.most_allowed < question.change + doubt.may_have_hidden;
}

// A benchmark with seeds of its own is judged under each of those.
bool NoiseFinder::can_vary_seed() const { return benchmark_.run.settings.hermetic && benchmark_.run.seeds == 1; }

bool NoiseFinder::seed_could_decide(const Question& question) const {
  if (!can_vary_seed() || question.change == 0) return false;
  if (question.change - question.noise.amount > question.most_allowed) return true;
  if (!functions_)
    functions_.emplace(costs_by(CostsByCode::Grain::function, *profiles_[old_side], *profiles_[new_side]));
  const auto costs_on = [&](Side side) { return (*functions_)[side].in(*question.part, question.events); };
  CodeCosts changes = change_between(costs_on(old_side), costs_on(new_side));
  changes[{}] -= question.noise.amount;
  Count rises = 0;
  for (const Count change : changes | std::views::values) rises += std::max<Count>(change, 0);
  return rises > question.most_allowed;
}

bool NoiseFinder::is_in_doubt(const Question& question) const {
  const auto is_ours = [&](const Profile* profile) {
    return profile->conditions.engine == "native" && question.events.front() != peak_name;
  };
  if (!std::ranges::all_of(profiles_, is_ours)) return false;
  return seed_could_decide(question) || layout_could_decide(question);
}

// A few equal counts say less of a program whose order of threads or whose random numbers may matter now and then.
// The C library draws one such number in every process.
size_t NoiseFinder::least_seeds() const {
  const Profile& profile = *profiles_[new_side];
  const auto draws = std::ranges::find(profile.system_calls, "getrandom", &SystemCall::name);
  const bool draws_more = draws != profile.system_calls.end() && draws->calls > std::ssize(profile.processes);
  return draws_more || profile.threads.size() > profile.processes.size() ? 4 : 2;
}

Benchmark NoiseFinder::with_string_work() const {
  Benchmark varied = benchmark_;
  varied.run.settings.string_work = true;
  return varied;
}

Benchmark NoiseFinder::under_further_seed(uint64_t number) const {
  Benchmark varied = benchmark_;
  varied.run.settings.seed += number;
  varied.run.settings.scatter = varied.run.settings.string_work = true;
  return varied;
}

std::vector<Benchmark> NoiseFinder::likely_reruns() const {
  std::vector<Benchmark> reruns;
  while (can_vary_seed() && reruns.size() < least_seeds()) reruns.push_back(under_further_seed(reruns.size() + 1));
  return reruns;
}

void NoiseFinder::discount_layout(std::span<Question> questions, const Reruns* reruns,
                                  std::vector<std::string>& warnings) const {
  Sides<const Profile*> charged = profiles_;
  Sides<Profile> again;
  for (Question& question : questions) {
    if (!layout_could_decide(question)) continue;
    if (!std::ranges::all_of(charged, has_string_work)) {
      if (reruns == nullptr) {
        warnings.emplace_back(
            "the verdict depends on the C library's string routines, whose cost moves with where "
            "data lies; make both runs with --string-work to take that out");
        return;
      }
      again = reruns->profiles(with_string_work());
      charged = {&again[old_side], &again[new_side]};
    }
    const LayoutNoise noise = TwoParts(*charged[old_side], *charged[new_side], question).noise();
    if (noise.amount != 0) question.noise = {noise.amount, "where data lies", noise.routines};
  }
}

void NoiseFinder::discount_allocator(std::span<Question> questions) const {
  for (Question& question : questions) {
    if (question.change - question.noise.amount <= question.most_allowed) continue;
    Noise noise = allocator_noise(profiles_, question);
    if (noise.amount <= 0) continue;
    noise.amount += question.noise.amount;
    question.noise = std::move(noise);
  }
}

void NoiseFinder::discount_seeds(std::span<Question> questions, const Reruns& reruns,
                                 std::vector<std::string>& warnings) const {
  std::list<std::pair<Question*, std::vector<Sample>>> open;
  for (Question& question : questions) {
    // Another seed moves the heap, but leaves the same holes in it.
    if (seed_could_decide(question) && !is_excused_by_heap(question)) open.push_back({&question, {}});
  }
  for (uint64_t seed = 1; !open.empty(); ++seed) {
    const Sides<Profile> again = reruns.profiles(under_further_seed(seed));
    const Sides<CostsByCode> lines = costs_by(CostsByCode::Grain::line, again[old_side], again[new_side]);
    for (auto next = open.begin(); next != open.end();) {
      auto& [question, samples] = *next;
      samples.push_back(sample_of(*question, profiles_, again, lines));
      const Count first = question->change - question->noise.amount;
      const Weighing weighing = weigh_seeds(first, samples, question->most_allowed, least_seeds());
      if (weighing.finding != SeedFinding::needs_more) settle(*question, weighing, samples.size(), warnings);
      next = weighing.finding == SeedFinding::needs_more ? std::next(next) : open.erase(next);
    }
  }
}

// A benchmark that leaves a file behind, and has less to do once that is there, would look as if its first seed had
// been unlucky. So the first seed is tried again before it is blamed.
void NoiseFinder::withdraw_what_does_not_repeat(std::span<Question> questions, const Reruns& reruns,
                                                std::vector<std::string>& warnings) const {
  if (profiles_[old_side]->repeatable != true || profiles_[new_side]->repeatable != true) return;
  std::optional<Sides<Profile>> again;
  for (Question& question : questions) {
    const bool is_excused =
        question.change > question.most_allowed && question.change - question.noise.amount <= question.most_allowed;
    if (!is_excused) continue;
    if (!again) again = reruns.profiles(with_string_work());
    const Count repeated = TwoParts(again->front(), again->back(), question).change();
    if (std::abs(repeated - question.change) <= question.noise.amount / 2) continue;
    question.noise = {};
    warnings.emplace_back(
        "a second run gave another count under the same seed, so the benchmark keeps something from "
        "one run to the next; remove that with `prepare`");
  }
}

void NoiseFinder::answer(std::span<Question> questions, const Reruns* reruns,
                         std::vector<std::string>& warnings) const {
  std::vector<std::string> found;
  try {
    discount_layout(questions, reruns, found);
    discount_allocator(questions);
    if (reruns != nullptr) {
      discount_seeds(questions, *reruns, found);
      withdraw_what_does_not_repeat(questions, *reruns, found);
    }
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::interrupted) throw;
    found.push_back(fmt::format("the change may be noise, but a run that was to tell failed: {}", error.what()));
  }
  // `Ir` and `Ir + Rep` mostly have the same to say.
  std::ranges::unique_copy(found, std::back_inserter(warnings));
}

}  // namespace whittle
