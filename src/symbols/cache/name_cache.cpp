#include "symbols/cache/name_cache.h"

#include "base/hasher.h"
#include "symbols/elf/demangle.h"

namespace whittle {
namespace {

constexpr uint32_t names_table = 0;

constexpr size_t min_new_names = 256;
/// The stored names are dropped if a run needs fewer than one in so many, since they are then mostly of older builds.
constexpr size_t max_stored_for_each_used = 8;
constexpr size_t max_text_size = size_t{64} << 20;

}  // namespace

std::string NameCache::demangled(std::string_view symbol) {
  if (!is_mangled(symbol)) return std::string(symbol);
  if (!cache_) {
    if (const auto block = cache_.emplace(subject_).find(names_table)) unpack(*block, stored_, stored_text_);
  }
  const auto [high, low] = digest_of(symbol);
  const auto stored = std::ranges::lower_bound(stored_, high, {}, &Entry::hash_high);
  if (stored != stored_.end() && stored->hash_high == high && stored->hash_low == low) {
    ++hits_;
    return {stored_text_.data() + stored->offset, stored->size};
  }
  const std::pair<uint64_t, uint64_t> key(high, low);
  if (const auto added = added_.find(key); added != added_.end()) {
    return added_text_.substr(added->second.offset, added->second.size);
  }
  std::string name = whittle::demangled(symbol);
  if (added_text_.size() < max_text_size) {
    added_[key] = {high, low, static_cast<uint32_t>(added_text_.size()), static_cast<uint32_t>(name.size())};
    added_text_ += name;
  }
  return name;
}

void NameCache::save() {
  if (!cache_ || added_.size() < min_new_names) return;
  std::vector<Entry> entries;
  entries.reserve(added_.size() + stored_.size());
  for (const auto& [key, entry] : added_) entries.push_back(entry);
  std::string text = std::exchange(added_text_, {});
  if (stored_.size() <= max_stored_for_each_used * (hits_ + added_.size()) && stored_text_.size() < max_text_size) {
    for (Entry entry : stored_) {
      entry.offset += text.size();
      entries.push_back(entry);
    }
    text.append(stored_text_.begin(), stored_text_.end());
  }
  added_.clear();
  std::ranges::sort(entries, {}, &Entry::hash_high);
  unpack(cache_->add(names_table, pack(entries, text), true), stored_, stored_text_);
  cache_->save();
}

}  // namespace whittle
