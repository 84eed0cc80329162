#pragma once

// What differed between runs of one command, and what could have made it differ.

#include <map>
#include <string>
#include <vector>

#include "profile/profile.h"

namespace whittle {

/// A varying input, summed over the places that asked for it.
struct VaryingCause {
  InputKind kind = InputKind::clock;
  std::string what;
  std::string function;  ///< The function that asked most often; empty if unknown.
  Count times = 0;
};

/// The profile's varying inputs in order of kind, leaving out those that cannot change a count.
std::vector<VaryingCause> varying_causes(const Profile& profile);

/// Whether the run's threads and processes ran one at a time, under any schedule but `free`.
bool took_turns(const Profile& profile);

struct Spread {
  Count least = 0;
  Count most = 0;
  [[nodiscard]] Count width() const { return most - least; }
};

struct VariedFunction {
  std::string name;
  std::string object;
  Spread cost;
};

struct Variation {
  size_t runs = 0;
  std::vector<std::string> events;
  std::vector<Spread> totals;
  std::vector<VariedFunction> functions;  ///< Those whose count of the default event varied, the widest spread first.
  std::vector<Costs> totals_by_run;

  [[nodiscard]] bool identical() const;
  /// Of two in the middle it is the lower, so that some run had this very count.
  [[nodiscard]] Count median(size_t event) const;
};

/// What differed between runs under consecutive seeds.
struct SeedVariation {
  Variation variation;
  uint64_t first_seed = 0;
  uint64_t median_seed = 0;  ///< That of the run with the median count of the default event.
};

/// Takes the runs one by one, so that only one profile is in memory at a time.
class VariationTally {
 public:
  void add(const Profile& profile);
  [[nodiscard]] Variation result() const;

 private:
  struct Seen {
    Spread cost;
    size_t runs = 0;
  };

  Variation variation_;
  std::map<std::pair<std::string, std::string>, Seen> functions_;
};

}  // namespace whittle
