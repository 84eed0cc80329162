// One description of the layout, `transfer`, serves both directions, so the reader and the writer cannot drift apart.

#include "profile/tables.h"

#include <type_traits>
#include <utility>

#include "base/bytes.h"

namespace whittle {
namespace {

class TableWriter {
 public:
  explicit TableWriter(size_t expected_size) { bytes_.reserve(expected_size); }

  template <typename... Values>
  void operator()(const Values&... values) {
    (put(values), ...);
  }
  /// Indexes are stored one higher, so that "none" takes one byte.
  void index(Index value) { put(Index{value + 1}); }
  template <typename Unsigned>
  void delta(Unsigned value, Unsigned& previous) {
    put(static_cast<std::make_signed_t<Unsigned>>(value - std::exchange(previous, value)));
  }
  void delta(FileAddress address, FileAddress& previous) {
    put(static_cast<int64_t>(address - std::exchange(previous, address)));
  }
  template <typename Item, typename Each>
  void list(const std::vector<Item>& items, Each each) {
    put(items.size());
    for (const Item& item : items) each(item);
  }
  template <typename Item, typename Each>
  void maybe(const std::optional<Item>& item, Each each) {
    put(item.has_value());
    if (item) each(*item);
  }
  void instruction(const Site& site) {
    put(site.length);
    std::memcpy(room(site.bytes.size()), site.bytes.data(), site.bytes.size());  // A fixed size is quicker to copy.
    staged_size_ += site.length;
  }
  /// Event by event, as differences: the instructions of a basic block share their counts.
  void costs(const CostTable& table, size_t events, size_t rows) {
    if (rows != 0 && (table.events() != events || table.size() != rows))
      throw std::logic_error("costs do not fit rows");
    for (size_t event = 0; event < events; ++event) {
      uint64_t previous = 0;
      for (size_t row = 0; row < rows; ++row) delta(static_cast<uint64_t>(table[row][event]), previous);
    }
  }
  void text_size(const std::string& text) { put(text.size()); }

  std::string finish() && {
    flush();
    return std::move(bytes_);
  }

 private:
  void flush() { bytes_.append(staged_.data(), std::exchange(staged_size_, 0)); }
  char* room(size_t size) {
    if (staged_size_ + size > staged_.size()) [[unlikely]]
      flush();
    return &staged_[staged_size_];
  }
  void put_leb128(uint64_t value) {
    char* next = room(10);
    for (; value >= 0x80; value >>= 7) *next++ = static_cast<char>(value | 0x80);
    *next = static_cast<char>(value);
    staged_size_ = next + 1 - staged_.data();
  }
  template <typename Value>
  void put(const Value& value) {
    if constexpr (std::is_signed_v<Value>) {
      put_leb128((static_cast<uint64_t>(value) << 1) ^ static_cast<uint64_t>(int64_t{value} >> 63));
    } else {
      put_leb128(static_cast<uint64_t>(value));
    }
  }
  void put(const std::string& text) {
    put(text.size());
    flush();
    bytes_ += text;
  }
  template <typename Item>
  void put(const std::vector<Item>& items) {
    list(items, [this](const Item& item) { put(item); });
  }

  std::string bytes_;
  /// Numbers gather here, since appending millions of single bytes to a string is slow.
  std::array<char, 4096> staged_{};
  size_t staged_size_ = 0;
};

class TableReader {
 public:
  explicit TableReader(std::string_view content) : reader_(content) {}

  template <typename... Values>
  void operator()(Values&... values) {
    (get(values), ...);
  }
  void index(Index& value) { value = next<Index>() - 1; }
  template <typename Unsigned>
  void delta(Unsigned& value, Unsigned& previous) {
    value = previous += static_cast<Unsigned>(next<std::make_signed_t<Unsigned>>());
  }
  void delta(FileAddress& address, FileAddress& previous) {
    previous += next<int64_t>();
    address = previous;
  }
  template <typename Item, typename Each>
  void list(std::vector<Item>& items, Each each) {
    const auto size = next<size_t>();
    if (size > reader_.left()) throw MalformedBytes("a table is longer than the file");
    items.reserve(size);
    for (size_t row = 0; row < size; ++row) each(items.emplace_back());
  }
  template <typename Item, typename Each>
  void maybe(std::optional<Item>& item, Each each) {
    if (next<bool>()) each(item.emplace());
  }
  void instruction(Site& site) {
    get(site.length);
    if (site.length > site.bytes.size()) throw MalformedBytes("an instruction is too long");
    std::memcpy(site.bytes.data(), reader_.take(site.length).data(), site.length);
  }
  void costs(CostTable& table, size_t events, size_t rows) {
    if (events != 0 && rows > reader_.left() / events) throw MalformedBytes("costs are missing");
    if (rows != 0) table = CostTable(events, rows);
    for (size_t event = 0; event < events; ++event) {
      uint64_t previous = 0;
      for (size_t row = 0; row < rows; ++row) {
        table[row][event] = static_cast<Count>(previous += static_cast<uint64_t>(next<Count>()));
      }
    }
  }
  void text_size(std::string& /*text*/) { text_sizes_.push_back(next<size_t>()); }

  void read_texts(std::vector<SourceFile>& files) {
    auto size = text_sizes_.begin();
    for (SourceFile& file : files) {
      if (file.text) file.text = reader_.take(*size++);
    }
    if (reader_.left() != 0) throw MalformedBytes("other data follows its tables");
  }

 private:
  template <typename Value>
  Value next() {
    const uint64_t stored = reader_.leb128();
    const uint64_t bits = std::is_signed_v<Value> ? (stored >> 1) ^ (0 - (stored & 1)) : stored;
    const auto value = static_cast<Value>(bits);
    if (static_cast<uint64_t>(value) != bits) throw MalformedBytes("a number is out of range");
    return value;
  }
  template <typename Value>
  void get(Value& value) {
    value = next<Value>();
  }
  void get(std::string& text) { text = reader_.take(next<size_t>()); }
  template <typename Item>
  void get(std::vector<Item>& items) {
    list(items, [this](Item& item) { get(item); });
  }

  ByteReader reader_;
  std::vector<size_t> text_sizes_;
};

void transfer_code(auto& io, auto& profile) {
  io.list(profile.objects, [&](auto& object) {
    io(object.path, object.build_id, object.kind, object.producers);
    io.maybe(object.sizes, [&](auto& sizes) { io(sizes.text, sizes.data, sizes.bss); });
  });
  io.list(profile.files, [&](auto& file) {
    io(file.path, file.build_directory, file.stale);
    io.maybe(file.text, [&](auto& text) { io.text_size(text); });
  });
  io.list(profile.functions, [&](auto& function) {
    io(function.name, function.line);
    io.index(function.file);
    io.index(function.object);
  });
  io.list(profile.frames, [&io, last = Frame{0, 0, 0, 0}](auto& frame) mutable {
    io.delta(frame.function, last.function);
    io.delta(frame.file, last.file);
    io.delta(frame.line, last.line);
    io.delta(frame.inlined_into, last.inlined_into);
  });
  io.list(profile.sites, [&io, last = Site{.object = 0, .frame = 0}](auto& site) mutable {
    io.delta(site.address, last.address);
    io.instruction(site);
    last.address += site.length;  // Most sites start where the last one ended.
    io.delta(site.object, last.object);
    io.delta(site.frame, last.frame);
  });
  io.costs(profile.site_costs, profile.events.size(), profile.sites.size());
}

void transfer_execution(auto& io, auto& profile) {
  io.list(profile.processes, [&](auto& process) {
    io(process.name, process.command, process.pid);
    io.index(process.parent);
  });
  io.list(profile.threads, [&](auto& thread) {
    io(thread.name, thread.number, thread.costs);
    io.index(thread.process);
  });
  io.list(profile.regions, [&](auto& region) { io(region.name, region.entries, region.costs); });
  io.list(profile.system_calls, [&](auto& call) { io(call.name, call.calls); });
  io.list(profile.varying_inputs, [&](auto& input) {
    io(input.kind, input.what, input.times);
    io.index(input.site);
  });
  io.list(profile.call_nodes, [&io, last_parent = Index{0}](auto& node) mutable {
    io.delta(node.parent, last_parent);
    io.index(node.site);
    io.index(node.function);
    io(node.calls);
  });
  io.costs(profile.call_node_costs, profile.events.size(), profile.call_nodes.size());
  io.list(profile.call_edges, [&](auto& edge) {
    io.index(edge.caller);
    io.index(edge.callee);
    io(edge.calls, edge.inclusive);
  });
}

void transfer(auto& io, auto& profile) {
  auto& conditions = profile.conditions;
  io(profile.command, profile.directory, profile.started_unix_seconds);
  io(conditions.engine, conditions.cpu, conditions.environment_hash, conditions.options);
  io(profile.exit_status, profile.signal, profile.complete, profile.warnings, profile.events);
  transfer_code(io, profile);
  transfer_execution(io, profile);
}

}  // namespace

std::string encode_tables(const Profile& profile) {
  TableWriter writer(profile.sites.size() * (12 + profile.events.size()));
  transfer(writer, profile);
  return std::move(writer).finish();
}

Profile decode_tables(std::string_view content) {
  Profile profile;
  TableReader reader(content);
  transfer(reader, profile);
  reader.read_texts(profile.files);
  validate(profile);
  return profile;
}

}  // namespace whittle
