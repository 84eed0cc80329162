// The format is a state machine over lines:
//
//   positions: instr line     what the first columns of a cost line mean
//   events: Ir Dr             what the rest mean; missing counts are 0
//   fl=(1) a.c                names the current file, and calls it (1) from here on
//   fn=(1) main
//   0x1000 16 20 4            self cost of main at a.c:16
//   +3 * 5                    a position may be relative to the last, or the same
//   cfn=(2) parse             main calls parse 3 times; the cost line after calls= is
//   calls=3 0x2000 50         their inclusive cost, and no self cost of main
//   +2 +1 400 90
//
// A header may start again at any point: parts and appended runs add up.

#include "formats/callgrind/callgrind_reader.h"

#include <algorithm>
#include <charconv>
#include <limits>

#include "base/error.h"
#include "base/text.h"
#include "formats/callgrind/line_reader.h"
#include "formats/callgrind/profile_builder.h"

namespace whittle {
namespace {

constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
constexpr size_t most_events = 256;
/// While totals are below this, no sum or difference of the counts of two profiles can overflow.
constexpr uint64_t largest_total = uint64_t{1} << 62;

bool is_blank(char character) { return character == ' ' || character == '\t' || character == '\r'; }
bool is_digit(char character) { return character >= '0' && character <= '9'; }

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

/// Any line may have a byte order mark, since files get concatenated.
std::string_view content_of(std::string_view line) {
  return trimmed(line.starts_with(byte_order_mark) ? line.substr(byte_order_mark.size()) : line);
}

/// Removes the first word, and the blanks after it, from a trimmed `text`.
std::string_view take_word(std::string_view& text) {
  size_t end = 0;
  while (end < text.size() && !is_blank(text[end])) ++end;
  const std::string_view word = text.substr(0, end);
  while (end < text.size() && is_blank(text[end])) ++end;
  text.remove_prefix(end);
  return word;
}

std::string excerpt(std::string_view text) {
  return fmt::format("`{}{}`", printable(text.substr(0, 40)), text.size() > 40 ? "..." : "");
}

/// What each "(7)" stands for. Producers count up from 1, so nearly all fit a table.
class Aliases {
 public:
  std::optional<Index>& operator[](uint64_t alias) {
    if (alias >= largest_table) return sparse_[alias];
    if (alias >= table_.size()) table_.resize(alias + 1);
    return table_[alias];
  }

 private:
  static constexpr size_t largest_table = size_t{1} << 20;
  std::vector<std::optional<Index>> table_;
  absl::flat_hash_map<uint64_t, std::optional<Index>> sparse_;
};

class CallgrindParser {
 public:
  CallgrindParser(const Path& path, const CallgrindReading& reading)
      : lines_(path, reading.name.empty() ? path.string() : reading.name), reading_(reading) {}

  Profile parse() && {
    while (const auto line = lines_.next()) read_line(content_of(*line));
    if (columns_.empty()) {
      throw bad_input("{} is not a profile: {}; name a whittle, Cachegrind or Callgrind file", lines_.name(),
                      lines_.line_number() == 0 ? "it is empty" : "it has no `events:` line");
    }
    if (pending_calls_) lines_.fail("the file ends after `calls=`, before its cost; it seems to be cut short");
    if (!callgrind_dialect_) builder_.join_inlined_parts();
    Profile profile = std::move(builder_).finish();
    profile.command = std::move(command_);
    const char* const dialect = callgrind_dialect_ ? "callgrind" : "cachegrind";
    profile.conditions.engine = creator_.empty() ? dialect : creator_;
    check_stated_total(profile);
    return profile;
  }

 private:
  enum class PositionKind : uint8_t { line, address, other };
  struct PositionColumn {
    PositionKind kind;
    uint64_t last = 0;
  };

  void read_line(std::string_view line) {
    if (line.empty()) return;
    const char first = line.front();
    if (is_digit(first) || first == '+' || first == '-' || first == '*') return read_cost_line(line);
    if (columns_.empty() && line.find("\revents:") != line.npos) {
      lines_.fail("its lines end in a lone CR; convert them with `tr '\\r' '\\n'`");
    }
    if (first == '#' || line.starts_with("====")) return;  // Xdebug puts a banner between appended runs.
    if (pending_calls_) lines_.fail("`calls=` must be followed by a cost line, not " + excerpt(line));

    size_t end = 0;
    while (end < line.size() && line[end] >= 'a' && line[end] <= 'z') ++end;
    const std::string_view key = line.substr(0, end);
    const std::string_view rest = trimmed(line.substr(end));
    if (rest.starts_with('=') && read_record(key, trimmed(rest.substr(1)))) return;
    if (rest.starts_with(':') && !key.empty()) return read_header(key, trimmed(rest.substr(1)));
    reject(line, "a cost line, a header or a record such as `fn=`");
  }

  [[noreturn]] void reject(std::string_view found, std::string_view expected) const {
    if (columns_.empty()) {
      lines_.fail(
          fmt::format("not a profile: found {} before any `events:` line; name a whittle, Cachegrind or "
                      "Callgrind file",
                      excerpt(found)));
    }
    lines_.fail(fmt::format("expected {}, found {}; repair the line or make the profile again", expected,
                            found.empty() ? "nothing" : excerpt(found)));
  }

  void read_header(std::string_view key, std::string_view value) {
    if (key == "events") {
      read_events(value);
    } else if (key == "positions") {
      read_positions(value);
    } else if (key == "cmd" && command_.empty()) {
      while (!value.empty()) command_.emplace_back(take_word(value));
    } else if (key == "creator") {
      creator_ = value;
    } else if (key == "version" && !value.starts_with('0') && !value.starts_with('1')) {
      lines_.fail(fmt::format("format version {} is unknown; whittle reads version 1", excerpt(value)));
    } else if ((key == "totals" || (key == "summary" && !callgrind_dialect_)) && !columns_.empty()) {
      // Callgrind's and Xdebug's summaries include cost that no record has, so they prove nothing.
      stated_total_ += static_cast<uint64_t>(parse_count(take_word(value)));
      total_is_stated_ = true;
    }
    if (key == "version" || key == "creator" || key == "positions" || key == "event") callgrind_dialect_ = true;
  }

  void read_events(std::string_view names) {
    if (names.empty()) lines_.fail("`events:` names no event; make the profile again");
    columns_.clear();
    while (!names.empty()) {
      const std::string_view name = take_word(names);
      const Index event = builder_.event(name);
      if (event >= most_events) lines_.fail(fmt::format("more than {} events; record fewer", most_events));
      if (std::ranges::count(columns_, event) != 0)
        lines_.fail(fmt::format("the event {} is named twice", excerpt(name)));
      columns_.push_back(event);
    }
    total_is_stated_ = false;
  }

  void read_positions(std::string_view names) {
    positions_.clear();
    while (!names.empty()) {
      const std::string_view name = take_word(names);
      if (name == "line") {
        positions_.push_back({PositionKind::line});
      } else if (name == "instr" || name == "addr" || name == "bb") {
        positions_.push_back({name != "bb" ? PositionKind::address : PositionKind::other});
      } else {
        lines_.fail(fmt::format("unknown position {}; expected `instr`, `bb` or `line`", excerpt(name)));
      }
    }
  }

  /// Returns false for a key that the format does not have.
  bool read_record(std::string_view key, std::string_view value) {
    const auto file = [&] { return expand(value, file_aliases_, &ProfileBuilder::file); };
    const auto name = [&] { return expand(value, name_aliases_, &ProfileBuilder::function_name); };
    const auto object = [&] { return expand(value, object_aliases_, &ProfileBuilder::object); };
    if (key == "fn") {
      // Python's lsprofcalltree has no `fl=`, and gives each function's own file with `fi=`.
      if (!has_function_files_) function_file_ = file_;
      function_ = builder_.function(name(), function_file_, object_);
      file_ = function_file_;
      return true;
    }
    if (key == "fl") {
      has_function_files_ = true;
      function_file_ = file();
      file_ = function_file_;
      if (!callgrind_dialect_) function_ = no_index;
      return true;
    }
    if (key == "cfn") {
      callee_ = builder_.function(name(), callee_file_.value_or(file_), callee_object_.value_or(object_));
    } else if (key == "calls") {
      if (callee_ == no_index)
        lines_.fail("`calls=` has no `cfn=` before it; repair the line or make the profile again");
      pending_calls_ = parse_count(take_word(value));
      callee_file_.reset();
      callee_object_.reset();
    } else if (key == "fi" || key == "fe") {
      file_ = file();
    } else if (key == "cfi" || key == "cfl") {
      callee_file_ = file();
    } else if (key == "ob") {
      object_ = object();
    } else if (key == "cob") {
      callee_object_ = object();
    } else if (key == "jfi") {
      file();  // Jumps carry no cost, but may define an alias.
    } else if (key == "jfn" || key == "frfn") {
      name();
    } else if (key != "jump" && key != "jcnd" && key != "rec") {
      return false;
    }
    callgrind_dialect_ = true;
    return true;
  }

  /// "(7) name" defines an alias and "(7)" uses it. Anything else, such as "(below main)", is a plain name.
  Index expand(std::string_view text, Aliases& aliases, Index (ProfileBuilder::*add)(std::string_view)) {
    const char* const end = text.data() + text.size();
    uint64_t alias = 0;
    const auto parsed = std::from_chars(text.data() + (text.starts_with('(') ? 1 : text.size()), end, alias);
    if (parsed.ec != std::errc() || parsed.ptr == end || *parsed.ptr != ')') return (builder_.*add)(text);
    std::optional<Index>& known = aliases[alias];
    if (parsed.ptr + 1 != end) known = (builder_.*add)(trimmed({parsed.ptr + 1, end}));
    if (!known) {
      lines_.fail(fmt::format("the name {} is used before it is defined; is the start of the file missing?", text));
    }
    return *known;
  }

  void read_cost_line(std::string_view text) {
    if (columns_.empty()) reject(text, "an `events:` line");
    uint32_t line = 0;
    FileAddress address = FileAddress::unknown;
    for (PositionColumn& column : positions_) {
      column.last = parse_position(take_word(text), column.last);
      // Python's profilers give built-in functions line -1.
      if (column.kind == PositionKind::line && column.last <= UINT32_MAX) line = column.last;
      if (column.kind == PositionKind::address) address = FileAddress{column.last};
    }
    if (text.empty() && !pending_calls_) return;
    if (function_ == no_index) function_ = builder_.function(builder_.function_name("???"), file_, object_);
    if (pending_calls_) return read_call_costs(text);

    if (reading_.detail < SiteDetail::line) line = 0;
    if (reading_.detail < SiteDetail::instruction) address = FileAddress::unknown;
    const std::span<Count> costs = builder_.costs_at(function_, file_, line, address);
    for_each_count(text, [&](size_t column, Count count) {
      add_magnitude(self_magnitudes_[columns_[column]], count);
      costs[columns_[column]] += count;
      if (column == 0) summed_total_ += static_cast<uint64_t>(count);
    });
  }

  void read_call_costs(std::string_view text) {
    const Count calls = *std::exchange(pending_calls_, std::nullopt);
    add_magnitude(calls_magnitude_, calls);
    CallEdge* edge = reading_.keep_calls ? &builder_.call(function_, callee_) : nullptr;
    if (edge != nullptr) edge->calls += calls;
    for_each_count(text, [&](size_t column, Count count) {
      add_magnitude(inclusive_magnitudes_[columns_[column]], count);
      if (edge != nullptr) edge->inclusive[columns_[column]] += count;
    });
  }

  void add_magnitude(uint64_t& magnitude, Count count) const {
    magnitude += static_cast<uint64_t>(std::abs(count));
    if (magnitude >= largest_total) fail_on_overflow();
  }

  void for_each_count(std::string_view text, const auto& visit) const {
    for (size_t column = 0; !text.empty(); ++column) {
      if (column == columns_.size()) {
        lines_.fail(
            fmt::format("more counts than the {} that `events:` names; repair the line or make the profile again",
                        columns_.size()));
      }
      visit(column, parse_count(take_word(text)));
    }
  }

  [[noreturn]] void fail_on_overflow() const {
    lines_.fail("the counts reach 2^62, which is too large; use coarser units");
  }

  /// Nearly every number is a few decimal digits, which need no check for overflow.
  [[nodiscard]] uint64_t parse_number(std::string_view word, size_t start, const char* expected) const {
    uint64_t number = 0;
    size_t at = start;
    for (; at < word.size() && is_digit(word[at]); ++at) number = (10 * number) + (word[at] - '0');
    const bool plain = at == word.size() && at > start && at <= std::numeric_limits<uint64_t>::digits10;
    return plain ? number : parse_any_number(word, start, expected);
  }

  [[nodiscard]] uint64_t parse_any_number(std::string_view word, size_t start, const char* expected) const {
    const char* digits = word.data() + start;
    const char* const end = word.data() + word.size();
    uint64_t number = 0;
    const bool hexadecimal = end - digits > 2 && digits[0] == '0' && (digits[1] == 'x' || digits[1] == 'X');
    const auto parsed =
        hexadecimal ? std::from_chars(digits + 2, end, number, 16) : std::from_chars(digits, end, number);
    if (parsed.ec == std::errc::result_out_of_range) fail_on_overflow();
    if (parsed.ec != std::errc() || parsed.ptr != end) reject(word, expected);
    return number;
  }

  [[nodiscard]] uint64_t parse_position(std::string_view word, uint64_t last) const {
    if (word == "*") return last;
    if (word.starts_with('+')) return last + parse_number(word, 1, "a position");
    if (word.starts_with('-')) return last - parse_number(word, 1, "a position");
    return parse_number(word, 0, "a position");
  }

  [[nodiscard]] Count parse_count(std::string_view word) const {
    if (word == ".") return 0;
    const bool negative = word.starts_with('-');
    const uint64_t magnitude = parse_number(word, negative ? 1 : 0, "a whole number");
    if (magnitude >= largest_total) fail_on_overflow();
    return negative ? -static_cast<Count>(magnitude) : static_cast<Count>(magnitude);
  }

  /// Valgrind's tools end each file with the sum of its records, which shows whether all of it is here.
  void check_stated_total(Profile& profile) const {
    const bool from_valgrind = callgrind_dialect_ ? creator_.starts_with("callgrind-") : !profile.command.empty();
    if (from_valgrind && !total_is_stated_) {
      profile.complete = false;
      profile.warnings.push_back(
          fmt::format("{} ends without its total, so it may be cut short; make the profile again", lines_.name()));
    } else if (total_is_stated_ && stated_total_ != summed_total_ && (from_valgrind || callgrind_dialect_)) {
      profile.warnings.push_back(
          fmt::format("{} states a total of {} but its records add up to {}; the records are used", lines_.name(),
                      with_commas(static_cast<Count>(stated_total_)), with_commas(static_cast<Count>(summed_total_))));
    }
  }

  LineReader lines_;
  ProfileBuilder builder_;
  const CallgrindReading& reading_;
  bool callgrind_dialect_ = false;
  std::vector<std::string> command_;
  std::string creator_;

  std::vector<Index> columns_;  // The event of each count.
  std::vector<PositionColumn> positions_{{PositionKind::line}};
  Aliases file_aliases_;
  Aliases name_aliases_;
  Aliases object_aliases_;

  Index object_ = no_index;
  bool has_function_files_ = false;
  Index function_file_ = no_index;
  Index file_ = no_index;  // In inlined code, this is not the function's own file.
  Index function_ = no_index;
  std::optional<Index> callee_object_;
  std::optional<Index> callee_file_;
  Index callee_ = no_index;
  std::optional<Count> pending_calls_;

  std::array<uint64_t, most_events> self_magnitudes_{};
  std::array<uint64_t, most_events> inclusive_magnitudes_{};
  uint64_t calls_magnitude_ = 0;
  uint64_t summed_total_ = 0;  // The sum of the first column, to compare with `stated_total_`.
  uint64_t stated_total_ = 0;
  bool total_is_stated_ = false;
};

}  // namespace

Profile read_callgrind(const Path& path, const CallgrindReading& reading) {
  return CallgrindParser(path, reading).parse();
}

bool starts_as_callgrind(const Path& path) {
  LineReader lines(path, path);
  for (int left = 100; left > 0; --left) {
    const auto line = lines.next();
    if (line && content_of(*line).starts_with("events:")) return true;
  }
  return false;
}

}  // namespace whittle
