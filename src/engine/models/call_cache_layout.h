#pragma once

// What translated code knows of a thread's CallCache, with which it follows the usual call and return by itself.
//
// A *cached call* stands for all calls of one function, from one site, on one path. It adds up how many they were and
// what they cost inclusively, and the call tree gets those sums only now and then. A stack of frames says which cached
// calls are open. At a function's start, translated code does this:
//
//   if (rsp > frame->stack_pointer) miss;
//   key = key_of(frame->call->context, site, rsp < frame->stack_pointer);
//   call = calls + *guess;
//   if (call->key != key || call->function != function) {
//     call = table[hash_of(key, function) & mask];
//     if (call->key != key || call->function != function) miss;
//     *guess = call - calls;
//   }
//   if (--call->calls_left <= 0) miss;
//   guess = &call->after_entry;
//   *++frame = {call, rsp};
//   call->cost += call->left_at - running_total;
//
// And before a return, this:
//
//   do {
//     if (rsp != frame->stack_pointer) miss;
//     call = (frame--)->call;
//     call->left_at = running_total;
//     guess = &call->after_return;
//   } while (!call->has_return_address);
//
// The guess spares the load from the table, which seldom finds its line in the processor's first-level cache.
// A miss leaves the whole event to call_cache.h.

#include <cstdint>

#include "base/address.h"

namespace whittle::models {

struct alignas(64) CachedCall {
  static constexpr uint32_t hash_factor = 0x9e37'79b1;

  /// `is_deeper` tells a call from a jump.
  static constexpr uint64_t key_of(uint64_t context, uint32_t site, bool is_deeper) {
    return (2 * (context + site)) + (is_deeper ? 1 : 0);
  }
  static constexpr uint32_t hash_of(uint64_t key, uint32_t function) {
    return (static_cast<uint32_t>(key) * hash_factor) + function;
  }

  /// The calls that followed its last entry and return, as offsets in bytes from the first cached call.
  uint32_t after_entry;
  uint32_t after_return;
  uint64_t key;
  uint64_t context;  ///< All that decides where a call or a jump from this one leads.
  uint64_t cost;     ///< Less `left_at`, or less the running total while the call is open.
  uint64_t left_at;  ///< The running total at its last return.
  uint32_t function;
  int32_t calls_left;       ///< Until the runtime wants to hear of it again.
  bool has_return_address;  ///< False after a jump: the frame below then ends with this one.

  // Translated code does not use the rest.
  bool is_plt_stub;
  bool is_counted;
  uint8_t cycle_length;
  uint32_t other_calls;        ///< These two are nodes, or no_number.
  uint32_t outer_other_calls;  ///< Of the call by which the function, running further out, has led here.
  uint32_t next;               ///< In the list of those that have the same hash.
};
static_assert(sizeof(CachedCall) == 64);

struct CachedFrame {
  CachedCall* call;
  Address stack_pointer;  ///< At the function's entry.
};

}  // namespace whittle::models
