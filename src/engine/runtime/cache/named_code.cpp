#include "engine/runtime/cache/named_code.h"

#include "engine/protocol/script_names.h"
#include "engine/runtime/system/program_memory.h"
#include "engine/runtime/system/settings.h"

namespace whittle::engine {
namespace {

using protocol::FunctionStart;

constexpr unsigned layer_shift = 48;

Hook start_of(const protocol::PerfMapLine& line) {
  Hook hook{Address{line.start}, FunctionStart::function};
  const auto function = settings().selects_regions() ? protocol::script_function_of(line.name) : std::nullopt;
  if (!function || function->language == protocol::Language::java) return hook;
  const char* const choices = settings().regions.data();
  for (const char* choice = choices; *choice != '\0'; choice += std::strlen(choice) + 1) {
    if (!protocol::is_named_by(*function, choice)) continue;
    hook.roles |= FunctionStart::region;
    hook.region_name = static_cast<uint16_t>(choice - choices);
    break;
  }
  return hook;
}

}  // namespace

uint32_t NamedCode::object_for_new_names() {
  if (space_of_object_ != log_.space_number()) {
    space_of_object_ = log_.space_number();
    object_ = images_.add_generated_object();
  } else if (object_ == protocol::no_number) {
    // A name may come after its code has run, as a JVM's do.
    object_ = images_.of(Mapping()).object;
  }
  return object_;
}

void NamedCode::split_at(Address address) {
  const auto after = pieces_.lower_bound(address);
  if (after == pieces_.begin()) return;
  Piece& piece = std::prev(after)->second;
  if (piece.end <= address) return;
  pieces_.emplace_hint(after, address, piece);
  piece.end = address;
}

void NamedCode::add(const protocol::PerfMapLine& line) {
  const Address begin{line.start};
  const Address end = begin + line.size;
  split_at(begin);
  split_at(end);
  uint16_t layer = 0;
  for (auto older = pieces_.lower_bound(begin); older != pieces_.end() && older->first < end;) {
    layer = std::max(layer, static_cast<uint16_t>(older->second.layer + 1));
    older = pieces_.erase(older);
  }
  const FileAddress counted_at{line.start + (uint64_t{layer} << layer_shift)};
  const uint32_t object = object_for_new_names();
  Image image{
      .object = object, .bias = LoadBias::between(counted_at, begin), .hooks_known = true, .hooks = {start_of(line)}};
  pieces_.emplace(begin, Piece{end, layer, Shared(std::move(image))});
  const std::string name(line.name);
  log_.append(protocol::CodeNameRecord{.address = counted_at, .size = line.size, .object = object}, with_nul(name));
}

const Image* NamedCode::image_at(Address address) const {
  const auto after = pieces_.upper_bound(address);
  if (after == pieces_.begin()) return nullptr;
  const Piece& piece = std::prev(after)->second;
  return address < piece.end ? piece.image.get() : nullptr;
}

AddressRange NamedCode::extent_at(Address address) const {
  const auto after = pieces_.upper_bound(address);
  const Address next = after == pieces_.end() ? layout::user_end : after->first;
  if (after == pieces_.begin()) return {Address::null, next};
  const auto& [begin, piece] = *std::prev(after);
  return address < piece.end ? AddressRange{begin, piece.end} : AddressRange{piece.end, next};
}

bool looks_like_jvm_entry(Address address) {
  constexpr int any = -1;
  using Pattern = std::array<int, 9>;
  static constexpr auto entries = std::to_array<Pattern>({
      {0x89, 0x84, 0x24, any, any, any, 0xff, 0x55, 0x48},   // mov [rsp - N], eax; push rbp: a compiled method.
      {0x48, 0x81, 0xec, any, any, 0x00, 0x00, 0x48, 0x89},  // sub rsp, N; mov [rsp + M], rbp: one that calls nothing.
      {0x48, 0x8b, any, 0x08, 0x0f, 0xb7, any, any, any},    // mov REG, [rbx + 8]; movzx: the interpreter.
  });
  const auto bytes = read_program<std::array<uint8_t, Pattern().size()>>(address);
  return bytes && std::ranges::any_of(entries, [&](const Pattern& entry) {
           return std::ranges::equal(entry, *bytes,
                                     [](int wanted, int byte) { return wanted == any || wanted == byte; });
         });
}

}  // namespace whittle::engine
