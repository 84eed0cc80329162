#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace whittle::harnesses {

enum class Pass : uint8_t { warm_up, counted, surplus };

/// How far one process has come through its benchmarks and their passes. harness.h explains those.
class Suite {
 public:
  /// What the runtime must act on.
  struct News {
    enum class Kind : uint8_t {
      begun,      ///< A benchmark's first pass has.
      counted,    ///< What has been counted since the last news is a case.
      discarded,  ///< It is to be dropped.
      skipped,    ///< The benchmark will have no case.
    };
    Kind kind;
    std::string name;
    std::string reason;  ///< For skipping it, as a clause: "it reported an error".
    int64_t iterations = 0;
    bool operator==(const News&) const = default;
  };

  /// Returns whether no process of the run has claimed this name before.
  using ClaimName = bool (*)(std::string_view name);

  /// With `only_case`, every other benchmark runs just as it would without, but is not counted.
  Suite(uint32_t iterations, std::string only_case, ClaimName claim_name)
      : iterations_(iterations), only_case_(std::move(only_case)), claim_name_(claim_name) {}

  /// The passes that follow are this benchmark's. With an `identity` that has been given before, it is that one again.
  /// Otherwise it is new, and gets " #2" and so on after a name that has been used. Within a pass this does nothing.
  void select(std::string name, uint64_t identity = 0);

  /// The pass that is open, or else the one that would be next. With no benchmark selected that is surplus.
  [[nodiscard]] Pass pass() const;
  /// How many iterations that pass should have, where the harness has `asked` for some number.
  [[nodiscard]] uint64_t iterations_for(uint64_t asked) const;
  [[nodiscard]] uint32_t iterations() const { return iterations_; }

  /// The selected benchmark is sure to run, so it is an error if it gets no case. Its first pass says so too.
  void announce();
  /// Does nothing within a pass.
  void begin_pass();
  /// Does nothing outside one. `iterations` are those of all threads together.
  void end_pass(uint64_t iterations);
  /// Drops what the open pass has counted so far.
  void reset_timer();
  /// Closes any open pass, and makes the benchmark's later ones surplus. It gets no case, even if it has been counted.
  void skip(std::string reason);

  [[nodiscard]] bool is_in_pass() const { return is_in_pass_; }
  /// Whether a running timer should make threads count.
  [[nodiscard]] bool is_counting() const { return is_in_pass_ && pass() == Pass::counted && is_wanted(); }
  /// Of the selected benchmark. It gets its number when its first pass begins.
  [[nodiscard]] const std::string& name() const { return selected().name; }

  std::vector<News> take_news() { return std::exchange(news_, {}); }

 private:
  struct Benchmark {
    std::string name;
    Pass pass = Pass::warm_up;
    bool has_begun = false;
    bool is_skipped = false;
  };

  Benchmark& selected() { return benchmarks_[identity_]; }
  [[nodiscard]] const Benchmark& selected() const { return benchmarks_.find(identity_)->second; }
  [[nodiscard]] bool is_wanted() const { return only_case_.empty() || only_case_ == name(); }

  uint32_t iterations_;
  std::string only_case_;
  ClaimName claim_name_;
  std::map<uint64_t, Benchmark> benchmarks_{
      {0, {.pass = Pass::surplus, .has_begun = true, .is_skipped = true}}};  ///< By identity.
  uint64_t identity_ = 0;
  std::map<std::string, uint32_t> uses_of_names_;
  bool is_in_pass_ = false;
  std::vector<News> news_;
};

}  // namespace whittle::harnesses
