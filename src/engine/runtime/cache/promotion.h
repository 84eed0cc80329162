#pragma once

#include "engine/runtime/cache/code_cache.h"
#include "engine/runtime/cache/second_tier.h"
#include "engine/translate/hot/paths.h"
#include "engine/translate/translator.h"

namespace whittle::engine {

/// One round of translating hot code again: it makes units, and leads the older translations' threads into them. It is
/// also the translator's view of the program meanwhile.
class Promotion final : ProgramView {
 public:
  explicit Promotion(CodeCache& cache) : cache_(cache), tier_(*cache.second_tier_), index_(cache.published_.index) {}

  /// Every other thread must be paused. Returns how many instructions it has translated.
  size_t promote(std::span<const Address> seeds);
  /// Makes a unit in place of a first translation, and changes no older code. False if the code there is not fit.
  bool promote_at_once(Address address, Arrival arrival);

 private:
  const CodeView* code_at(Address address) override;
  const EntryPoint* entry_at(Address address, EntryPoint::Kind kind) override;
  bool is_promoted(Address address) override;
  std::optional<Pointer> pointer_at(Address place) override;
  bool may_guess(Address target) override;

  void depend_on(Mapping& mapping);
  [[nodiscard]] bool has_room() const;
  Fragment& start(Address address, Arrival arrival);
  /// Returns the unit's entry points, which are yet to be published.
  const Translation& make_unit(Fragment& fragment, const Body& body);
  void record(const Translation& translation, const Fragment& fragment, CacheAddress begin);
  void publish(const Translation& translation);
  void divert_older_code(const EntryPoint& door);
  void relink_calls();

  CodeCache& cache_;
  SecondTier& tier_;
  CodeIndex& index_;
  const CodeCache::Decoding decoding_{cache_};
  std::map<Address, CodeView> views_;  ///< By their ends.
  const CodeView* latest_view_ = nullptr;
  std::vector<Hook> hooks_;  ///< Those of all the views, in order.
  size_t views_in_hooks_ = 0;
};

}  // namespace whittle::engine
