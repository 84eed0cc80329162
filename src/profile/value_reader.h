#pragma once

// Reads what `ValueWriter` writes, member for member. Every member throws `MalformedBytes` for bytes that do not fit,
// and none allocates more rows than there are bytes left to fill them.

#include <cstring>
#include <type_traits>

#include "base/bytes.h"
#include "profile/profile.h"

namespace whittle {

class ValueReader {
 public:
  /// Goes on with other bytes. The sizes of source files that were read so far are kept.
  void read_from(std::string_view bytes) { reader_ = ByteReader(bytes); }
  [[nodiscard]] bool at_end() const { return reader_.left() == 0; }

  template <typename... Values>
  void operator()(Values&... values) {
    (get(values), ...);
  }

  void index(Index& index) { index = next<Index>() - 1; }

  void delta(uint32_t& number, uint32_t& previous) {
    previous += static_cast<uint32_t>(next<int32_t>());
    number = previous;
  }
  void delta(FileAddress& address, FileAddress& previous) {
    previous += next<int64_t>();
    address = previous;
  }

  template <typename Item>
  void list(std::vector<Item>& items, auto transfer_item) {
    const auto size = next<size_t>();
    if (size > reader_.left()) throw MalformedBytes("a table is longer than the file");
    items.reserve(size);
    for (size_t row = 0; row < size; ++row) transfer_item(items.emplace_back());
  }

  template <typename Item>
  void short_rows(std::vector<Item>& items, auto transfer_row) {
    list(items, [&](Item& item) { transfer_row(*this, item); });
  }

  template <typename Item>
  void maybe(std::optional<Item>& item, auto transfer_item) {
    if (next<bool>()) transfer_item(item.emplace());
  }

  void instruction(Site& site) {
    get(site.length);
    if (site.length > site.bytes.size()) throw MalformedBytes("an instruction is too long");
    std::memcpy(site.bytes.data(), reader_.take(site.length).data(), site.length);
  }

  void costs(CostTable& table, size_t events, size_t rows) {
    if (events != 0 && rows > reader_.left() / events) throw MalformedBytes("costs are missing");
    if (rows != 0) table = CostTable(events, rows);
    const std::span<Count> counts = table.counts();
    for (size_t event = 0; event < events; ++event) {
      uint64_t count = 0;  // Unsigned, because the differences of a damaged file may overflow.
      for (size_t at = event; at < counts.size(); at += events) {
        count += static_cast<uint64_t>(next<Count>());
        counts[at] = static_cast<Count>(count);
      }
    }
  }

  void source_size(std::string& /*text*/) { source_sizes_.push_back(next<size_t>()); }

  /// Reads the text of each file for which `source_size` was called.
  void source_texts(std::vector<SourceFile>& files) {
    auto size = source_sizes_.begin();
    for (SourceFile& file : files) {
      if (file.text) file.text = reader_.take(*size++);
    }
  }

 private:
  template <typename Number>
  Number next() {
    uint64_t bits = reader_.leb128();
    if constexpr (std::is_signed_v<Number>) bits = (bits >> 1) ^ (0 - (bits & 1));  // Undoes the zigzag.
    const auto number = static_cast<Number>(bits);
    if (static_cast<uint64_t>(number) != bits) throw MalformedBytes("a number is out of range");
    return number;
  }

  template <typename Number>
  void get(Number& number) {
    number = next<Number>();
  }
  void get(std::string& text) { text = reader_.take(next<size_t>()); }
  template <typename Item>
  void get(std::vector<Item>& items) {
    list(items, [this](Item& item) { get(item); });
  }

  ByteReader reader_{{}};
  std::vector<size_t> source_sizes_;
};

}  // namespace whittle
