#pragma once

// The runtime's side of the memory that it shares with the launcher. raw_counts.h describes it.

#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/protocol/arena.h"
#include "engine/protocol/records.h"
#include "engine/protocol/vdso.h"

namespace whittle::engine::arena {

void open(int descriptor);
bool is_open();
protocol::Header& header();
inline const protocol::Settings& settings() { return header().settings; }
void ring_doorbell();

/// Maps part of the arena, at `place` unless that is null.
void* map(uint64_t offset, size_t bytes, void* place = nullptr);

/// Announces a space before the fork or exec that makes it, so that the launcher knows to wait for it.
uint32_t reserve_space();
void finish_space(uint32_t number);
/// Makes `number` this address space's. After a fork, it continues the log of the space that was.
void enter_space(uint32_t number, uint64_t inherited_log_bytes = 0);
protocol::SpaceHeader& space();
uint32_t space_number();

/// Room for one record; `commit` shows it to the launcher. The caller holds the space lock.
std::byte* log_room(size_t bytes);
void commit(size_t bytes);

/// Appends a record and then each of `tails`, which are contiguous ranges.
template <typename Record, typename... Tails>
void log(Record record, const Tails&... tails) {
  const size_t bytes = (sizeof record + (std::span(tails).size_bytes() + ... + 0) + 7) & ~size_t{7};
  record.type = Record::tag;
  record.bytes = static_cast<uint32_t>(bytes);
  std::byte* next = log_room(bytes);
  const auto put = [&next](auto part) {
    std::memcpy(next, part.data(), part.size_bytes());
    next += part.size_bytes();
  };
  put(std::span(&record, 1));
  (put(std::span(tails)), ...);
  commit(bytes);
}

/// A tail for `log`.
inline std::span<const char> with_nul(const std::string& text) { return {text.c_str(), text.size() + 1}; }

/// Asks the launcher where the functions of an ELF file are.
std::vector<protocol::FunctionStart> ask_for_functions(std::string_view path, uint64_t inode);

}  // namespace whittle::engine::arena
