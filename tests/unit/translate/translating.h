#pragma once

#include <cstdlib>
#include <memory>
#include <vector>

#include "engine/translate/translator.h"

namespace whittle::engine {

/// A translator with a cache of its own, whose code is only ever read.
class Translating {
 public:
  static constexpr Address program_start{0x1000};
  static constexpr CacheAddress hot_start{0x5000'0000};
  static constexpr CacheAddress cold_start{0x6000'0000};
  static constexpr Glue glue{
      .enter_runtime = CacheAddress{0x4000'0010},
      .code_changed = CacheAddress{0x4000'0020},
      .stack_switched = CacheAddress{0x4000'0030},
      .missed_landing = {CacheAddress{0x4000'0040}, CacheAddress{0x4000'0050}, CacheAddress{0x4000'0060}},
      .missed_data = CacheAddress{0x4000'0070},
      .missed_code = CacheAddress{0x4000'0080},
      .call_event = CacheAddress{0x4000'0090},
      .landing_tables = CacheAddress{0x4100'0000},
      .vector_state_masks = CacheAddress{0x4000'0100}};

  explicit Translating(std::vector<uint8_t> program, const protocol::Settings& settings = {})
      : program_(std::move(program)), options_(Flavour(settings), glue) {
    translator_ = new (zeroed_.get()) Translator(options_, index_);
    translator_->restart({hot_.get(), hot_start}, {cold_.get(), cold_start});
  }
  ~Translating() { std::destroy_at(translator_); }

  /// As a clearing does in the runtime. It must come before the first translation.
  void start_running_total() {
    options_.keeps_running_total = true;
    translator_->restart({hot_.get(), hot_start}, {cold_.get(), cold_start});
  }

  /// Translates and publishes, as the runtime does. Valid until the next call.
  const Translation& translate(Address address, Arrival arrival, bool stable = true, std::span<const Hook> hooks = {}) {
    const CodeView code{program_start, program_start + program_.size(), program_.data(), stable, hooks};
    const Translation& translation = *translator_->translate({address, arrival, code, blocks_, counters_, &places_});
    blocks_ += translation.blocks.size();
    counters_ += translation.counters.size();
    for (const EntryPoint& entry : translation.entries) index_.add(entry);
    return translation;
  }

  [[nodiscard]] const Translator& translator() const { return *translator_; }
  [[nodiscard]] const CodeIndex& index() const { return index_; }
  /// From `begin` to the end of what has been emitted.
  [[nodiscard]] std::span<uint8_t> hot_code(CacheAddress begin = hot_start) const {
    return {hot_.get() + (begin - hot_start), static_cast<size_t>(translator_->code_end() - begin)};
  }

 private:
  struct : PlaceNumbers {
    uint32_t number_of(Address address) override { return value(address) & 0xff; }
  } places_;

  template <typename Element>
  using Zeros = std::unique_ptr<Element, void (*)(void*)>;

  /// Memory from calloc costs nothing until it is touched.
  template <typename Element>
  static Zeros<Element> zeros(size_t count) {
    return {static_cast<Element*>(std::calloc(count, sizeof(Element))), &std::free};
  }

  std::vector<uint8_t> program_;
  TranslatorOptions options_;
  Zeros<uint8_t> hot_ = zeros<uint8_t>(Translator::most_bytes_at_once);
  Zeros<uint8_t> cold_ = zeros<uint8_t>(Translator::most_bytes_at_once);
  Zeros<uint32_t> chains_ = zeros<uint32_t>(INDEX_CHAINS);
  Zeros<EntryPoint> pool_ = zeros<EntryPoint>(10'000);
  Zeros<uint8_t> zeroed_ = zeros<uint8_t>(sizeof(Translator));
  CodeIndex index_{chains_.get(), pool_.get()};
  Translator* translator_;
  uint32_t blocks_ = 0;
  uint32_t counters_ = 0;
};

}  // namespace whittle::engine
