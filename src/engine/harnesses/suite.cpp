#include "engine/harnesses/suite.h"

#include <algorithm>

namespace whittle::harnesses {

using Kind = Suite::News::Kind;

void Suite::select(std::string name, uint64_t identity) {
  if (is_in_pass_) return;
  identity_ = identity;
  if (identity != 0 && benchmarks_.contains(identity)) return;
  std::ranges::replace(name, '\0', ' ');
  benchmarks_[identity] = {name.empty() ? "unnamed" : std::move(name)};
}

Pass Suite::pass() const { return selected().pass; }

uint64_t Suite::iterations_for(uint64_t asked) const {
  if (pass() == Pass::surplus) return asked;
  return pass() == Pass::counted ? iterations_ : 1;
}

void Suite::announce() {
  Benchmark& benchmark = selected();
  if (std::exchange(benchmark.has_begun, true)) return;
  const std::string given = benchmark.name;
  uint32_t& uses = uses_of_names_[given];
  do {
    if (++uses > 1) benchmark.name = given + " #" + std::to_string(uses);
  } while (!claim_name_(benchmark.name));
  if (is_wanted()) news_.push_back({Kind::begun, benchmark.name});
}

void Suite::begin_pass() {
  announce();
  is_in_pass_ = true;
}

void Suite::end_pass(uint64_t iterations) {
  if (!is_in_pass_) return;
  if (iterations == 0 && pass() == Pass::counted) return skip("it ran no iteration");
  if (is_counting())
    news_.push_back({.kind = Kind::counted, .name = name(), .iterations = static_cast<int64_t>(iterations)});
  selected().pass = pass() == Pass::warm_up ? Pass::counted : Pass::surplus;
  is_in_pass_ = false;
}

void Suite::reset_timer() {
  if (is_counting()) news_.push_back({Kind::discarded});
}

void Suite::skip(std::string reason) {
  announce();
  reset_timer();
  if (!std::exchange(selected().is_skipped, true) && is_wanted())
    news_.push_back({Kind::skipped, name(), std::move(reason)});
  selected().pass = Pass::surplus;
  is_in_pass_ = false;
}

}  // namespace whittle::harnesses
