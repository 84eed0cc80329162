#include "engine/launcher/code_store.h"

#include <fcntl.h>

#include "base/hasher.h"
#include "base/zeroed_memory.h"
#include "engine/launcher/damage.h"
#include "engine/store/piece_builder.h"
#include "engine/translate/sequences.h"

namespace whittle::launcher {
namespace {

using protocol::FileVersion;
using protocol::StoreQueries;

/// A process may be reading any piece that it was given, so all stay in the arena until the run ends.
constexpr uint64_t most_bytes_in_a_run = 512U << 20;

}  // namespace

/// All that a piece is made from, apart from the lessons.
class CodeStore::Source {
 public:
  Source(const Question& question, const protocol::Settings& settings,
         std::span<const protocol::FunctionStart> functions)
      : question_(question), file_(open(question.path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)), flavour_(settings) {
    flavour_.keeps_running_total = question.code.keeps_running_total != 0;
    flavour_.ticks = question.code.ticks != 0;
    flavour_.has_near_counters = question.code.has_near_counters != 0;
    hooks_.reserve(functions.size());
    for (const protocol::FunctionStart& start : functions) hooks_.push_back(engine::Hook::of(start, question.bias));
  }

  /// Whether the launcher sees the very file that the runtime has mapped.
  [[nodiscard]] bool is_current() const {
    struct stat status{};
    return fstat(file_.get(), &status) == 0 && S_ISREG(status.st_mode) &&
           FileVersion::of(status) == question_.code.file && hooks_.size() == question_.code.hooks;
  }

  /// The digest of the mapping's bytes. They are also copied to `copy`, unless that is null.
  [[nodiscard]] std::optional<Digest> read(uint8_t* copy = nullptr) const {
    const protocol::WantedCode& code = question_.code;
    const uint64_t size = std::clamp<int64_t>(code.file.bytes - code.offset, 0, code.bytes);
    std::array<uint8_t, 1U << 17> buffer;
    Hasher hasher;
    for (uint64_t done = 0; done < size; done += buffer.size()) {
      const std::span part(copy == nullptr ? buffer.data() : copy + done, std::min(buffer.size(), size - done));
      if (pread(file_.get(), part.data(), part.size(), static_cast<off_t>(code.offset + done)) != std::ssize(part))
        return std::nullopt;
      hasher.add_all<uint8_t>(part);
    }
    return is_current() ? std::optional(hasher.digest()) : std::nullopt;
  }

  /// Whether its status may stand for its content.
  [[nodiscard]] bool has_settled() const {
    const SystemTime changed{std::chrono::nanoseconds(question_.code.file.changed_nanoseconds)};
    return is_known_by_status(file_.get(), changed, std::chrono::system_clock::now());
  }
  /// A smaller one is hashed in less time than it takes to look up a note of its digest.
  [[nodiscard]] bool deserves_note() const { return question_.code.bytes >= 512U << 10; }

  [[nodiscard]] Digest key_by_status() const {
    Hasher hasher;
    hasher.add_bytes(own_build_id());
    hasher.add(question_.code.file);
    hasher.add(question_.code.offset);
    hasher.add(question_.code.bytes);
    return hasher.digest();
  }

  [[nodiscard]] Digest key(Digest content) const {
    Hasher hasher;
    hasher.add_bytes(own_build_id());
    hasher.add(content);
    hasher.add(question_.code.bytes);
    hasher.add(question_.code.tied_to);
    hasher.add(flavour_);
    for (engine::Hook hook : hooks_) {
      hook.address -= value(question_.address);
      hasher.add(hook);
    }
    return hasher.digest();
  }

  /// Gives the sink nothing if the file is no longer that of the key.
  void build(Digest expected, const engine::Lessons& lessons, const TextSink& sink) const {
    const ZeroedMemory code(question_.code.bytes);
    const std::optional<Digest> content = read(code.as<uint8_t>());
    if (!content || key(*content) != expected) return;
    engine::build_piece({flavour_,
                         engine::drawing_board(question_.address),
                         {code.as<uint8_t>(), question_.code.bytes},
                         hooks_,
                         lessons},
                        sink);
  }

 private:
  const Question& question_;
  Descriptor file_;
  engine::Flavour flavour_;
  std::vector<engine::Hook> hooks_;
};

std::vector<size_t> CodeStore::slots_with_queries() const {
  std::vector<size_t> slots;
  for (size_t slot = 0; slot < StoreQueries::count; ++slot) {
    if (arena_.header().store_queries.states[slot] % StoreQueries::phases == StoreQueries::asked) slots.push_back(slot);
  }
  return slots;
}

void CodeStore::answer_query_in(size_t slot) {
  StoreQueries& queries = arena_.header().store_queries;
  StoreQueries::Slot& query = queries.slots[slot];
  if (const uint32_t page = query.wants_blocks_of; page != 0) {
    const Piece& piece = shelves_.piece_at(page);
    if (pieces_with_blocks_shown_.insert(page).second) piece.show_blocks(arena_);
    query.answer = {.piece = piece.extent()};
  } else {
    query.answer = answer({copy_of_text(query.path), query.code, query.address, query.bias});
  }
  queries.states[slot] += StoreQueries::answered - StoreQueries::asked;
  queries.is_stalled = 0;
  wake_all(queries.states[slot]);
}

protocol::StoreAnswer CodeStore::answer(const Question& question) {
  const protocol::WantedCode& code = question.code;
  require_intact(code.bytes != 0 && code.bytes <= protocol::WantedCode::most_bytes &&
                     engine::is_near(question.address) && engine::is_near(question.address + code.bytes),
                 "a query");
  const Source source(question, settings_, functions_.given_for(question.path, code.file));
  if (!source.is_current()) return {};
  const bool has_settled = source.has_settled();
  const Digest status = source.key_by_status();
  const auto latest = has_settled ? latest_shelves_.end() : latest_shelves_.find(status);
  if (latest != latest_shelves_.end() && !repays_reading(latest->second, code.bytes)) return {};
  const std::optional<Digest> content = has_settled ? settled_digest(source, status) : source.read();
  if (!content) return {};

  const uint32_t number = shelf_for(source.key(*content));
  if (!has_settled) latest_shelves_[status] = number;
  if (is_outgrown(number) && repays_reading(number, code.bytes)) remake_piece_if_it_gains(number, source);
  if (has_settled) list(code, number);
  const Shelf& shelf = by_number_[number];
  const protocol::PieceExtent piece = shelf.piece == nullptr ? protocol::PieceExtent() : shelf.piece->extent();
  show_in_listing(shelf, piece);
  return {number, piece};
}

std::optional<Digest> CodeStore::settled_digest(const Source& source, Digest key) {
  if (const auto known = digests_.find(key); known != digests_.end()) return known->second;
  const bool has_note = source.deserves_note();
  std::optional<Digest> digest = has_note ? folder_.read_note(key) : std::nullopt;
  if (!digest) {
    digest = source.read();
    if (digest && has_note) folder_.write_note(key, *digest);
  }
  if (digest) digests_[key] = *digest;
  return digest;
}

// ---- Shelves ----

uint32_t CodeStore::shelf_for(Digest key) {
  const auto [number, is_new] = numbers_.try_emplace(key);
  if (!is_new) return number->second;
  number->second = shelves_.add_shelf(folder_.read_shortfall(key));
  std::optional<Piece> piece = folder_.read_piece(key, arena_, next_offset_, room());
  by_number_.push_back({key, piece ? &keep(std::move(*piece)) : nullptr});
  return number->second;
}

// A vast file of which little runs is translated in less time than it takes to read.
bool CodeStore::repays_reading(uint32_t shelf, uint32_t bytes) const {
  constexpr uint32_t bytes_for_an_instruction = 1000;
  const Piece* piece = by_number_[shelf].piece;
  const uint64_t instructions = shelves_.shortfall(shelf).cost + (piece == nullptr ? 0 : piece->instructions());
  return instructions >= bytes / bytes_for_an_instruction;
}

// Making a piece costs about as much as translating that many instructions on the spot. It is put off until its lack
// has cost as much, so the two together never cost much over twice what the better choice would have.
bool CodeStore::is_outgrown(uint32_t shelf) const {
  const Piece* piece = by_number_[shelf].piece;
  const bool waits = piece != nullptr && settings_.uses(protocol::Optimisation::thrifty_storing);
  return shelves_.shortfall(shelf).cost > (waits ? piece->instructions() : 0);
}

engine::Lessons CodeStore::lessons_in_piece(uint32_t shelf) const {
  const Piece* piece = by_number_[shelf].piece;
  return piece == nullptr ? engine::Lessons() : piece->lessons();
}

/// Whether the shortfall has lessons beyond those `known`. If not, it comes from code that is translated on the spot in
/// every process, whatever the piece holds, and is forgotten.
bool CodeStore::has_news(uint32_t shelf, const engine::Lessons& known) {
  Shortfall& shortfall = shelves_.shortfall(shelf);
  shortfall.lessons.settle();
  if (!known.includes(shortfall.lessons)) return true;
  shortfall = {};
  return false;
}

void CodeStore::remake_piece_if_it_gains(uint32_t number, const Source& source) {
  engine::Lessons lessons = lessons_in_piece(number);
  if (!has_news(number, lessons)) return;
  Shelf& shelf = by_number_[number];
  lessons.add(std::exchange(shelves_.shortfall(number), {}).lessons);
  lessons.settle();
  try {
    shelf.piece = &keep(
        Piece(arena_, next_offset_, room(), [&](const TextSink& sink) { source.build(shelf.key, lessons, sink); }));
    shelf.has_new_piece = true;
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // The file has changed, or there is no room or no memory. The runtime then translates by itself.
  }
}

uint64_t CodeStore::room() const {
  return std::max<int64_t>(protocol::pieces_offset + most_bytes_in_a_run - next_offset_, 0);
}

const Piece& CodeStore::keep(Piece piece) {
  constexpr uint64_t page_bytes = protocol::PieceExtent::page_bytes;
  next_offset_ += (piece.bytes() + page_bytes - 1) / page_bytes * page_bytes;
  return shelves_.add_piece(std::move(piece));
}

void CodeStore::withdraw_outgrown_pieces() {
  for (const uint32_t number : shelves_.take_charged()) {
    by_number_[number].has_new_shortfall = true;
    if (is_outgrown(number)) show_in_listing(by_number_[number], {});
  }
}

void CodeStore::save() {
  withdraw_outgrown_pieces();
  for (uint32_t number = 0; number < by_number_.size(); ++number) {
    const Shelf& shelf = by_number_[number];
    if (shelf.has_new_piece) {
      folder_.write(shelf.key, *shelf.piece, arena_);
      folder_.remove_shortfall(shelf.key);
    }
    if (shelf.has_new_shortfall && has_news(number, lessons_in_piece(number)))
      folder_.write(shelf.key, shelves_.shortfall(number));
  }
  folder_.keep_within_limits();
}

// ---- The listing ----

void CodeStore::list(const protocol::WantedCode& code, uint32_t shelf) {
  protocol::StoreListing& listing = arena_.header().store;
  std::vector<uint32_t>& lines = by_number_[shelf].lines;
  const auto is_same = [&](uint32_t line) { return lines_[line].code == code; };
  if (lines_.size() == listing.lines.size() || std::ranges::any_of(lines, is_same)) return;
  const auto line = static_cast<uint32_t>(lines_.size());
  lines.push_back(line);
  lines_.push_back({code, shelf});
  listing.lines[line].code = code;
  listing.lines[line].shelf = shelf;
  listing.size = line + 1;
}

void CodeStore::show_in_listing(const Shelf& shelf, protocol::PieceExtent piece) {
  for (const uint32_t line : shelf.lines) {
    const protocol::PieceExtent shown = arena_.header().store.lines[line].piece.exchange(piece);
    require_intact(shown == std::exchange(lines_[line].piece, piece), "the list of stored code");
  }
}

void CodeStore::check_listing() const {
  for (size_t number = 0; number < lines_.size(); ++number) {
    const protocol::StoreListing::Line& shown = arena_.header().store.lines[number];
    const Line& line = lines_[number];
    require_intact(shown.code == line.code && shown.shelf == line.shelf && shown.piece.load() == line.piece,
                   "the list of stored code");
  }
}

}  // namespace whittle::launcher
