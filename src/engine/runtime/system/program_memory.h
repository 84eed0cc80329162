#pragma once

// The program's pointers may be anything, and a bad one must give EFAULT, as it would natively.

#include <optional>
#include <span>
#include <string>

#include "engine/runtime/system/kernel.h"
#include "engine/runtime/system/routines.h"

namespace whittle::engine {

/// Returns how many bytes could be read.
inline size_t read_program_bytes(Address from, void* to, size_t size) {
  return whittle_checked_copy(to, pointer_to(from), size);
}

template <typename Value>
std::optional<Value> read_program(Address from) {
  Value content;
  if (from == Address::null || read_program_bytes(from, &content, sizeof content) != sizeof content)
    return std::nullopt;
  return content;
}

/// Both of these return a system call's result: 0 or -EFAULT.
inline long write_program_bytes(Address to, const void* from, size_t size) {
  return whittle_checked_copy(pointer_to(to), from, size) == size ? 0 : -EFAULT;
}
template <typename Value>
long write_program(Address to, const Value& content) {
  return write_program_bytes(to, &content, sizeof content);
}

/// For a result that the program may decline with a null pointer.
template <typename Value>
long write_program_if_wanted(Address to, const Value& content) {
  return to == Address::null ? 0 : write_program(to, content);
}

/// Passes a value in the program's memory through `change`, where there is one.
template <typename Value, typename Change>
void edit_program(Address place, Change change) {
  if (std::optional<Value> content = read_program<Value>(place)) {
    change(*content);
    write_program(place, *content);
  }
}

/// Stops once the text is longer than `limit`.
inline std::optional<std::string> read_program_text(Address from, size_t limit = 4096) {
  std::string result;
  while (result.size() <= limit) {
    std::array<char, 128> part;
    const size_t size = std::min(part.size(), align_down(from + page_bytes) - from);
    if (read_program_bytes(from, part.data(), size) != size) return std::nullopt;
    const std::string_view view(part.data(), size);
    const size_t end = view.find('\0');
    result += view.substr(0, end);
    if (end != std::string_view::npos) break;
    from += size;
  }
  return result;
}

}  // namespace whittle::engine
