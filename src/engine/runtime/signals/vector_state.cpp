#include "engine/runtime/signals/vector_state.h"

#include <csignal>
#include <cstring>

#include "engine/runtime/system/settings.h"

namespace whittle::engine {
namespace {

constexpr size_t control_word_at = 0;
constexpr size_t mxcsr_at = 24;
constexpr size_t xmm_at = 160;
constexpr size_t description_at = 464;
constexpr size_t header_at = 512;
constexpr size_t header_bytes = 64;
constexpr uint32_t state_bytes = 2688;
constexpr uint64_t x87_and_sse = 3;

/// The kernel's `_fpx_sw_bytes`, by which a handler knows that more than the legacy area is there.
struct Description {
  uint32_t magic = FP_XSTATE_MAGIC1;
  uint32_t extended_bytes = state_bytes + sizeof(uint32_t);
  uint64_t parts = 0;
  uint32_t bytes = state_bytes;
};

template <typename Value>
void put(VectorState& state, size_t offset, const Value& value) {
  std::memcpy(&state.bytes[offset], &value, sizeof value);
}

template <typename Value>
Value get(const VectorState& state, size_t offset) {
  Value value;
  std::memcpy(&value, &state.bytes[offset], sizeof value);
  return value;
}

#define WHITTLE_XMM                                                                                                   \
  "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", \
      "xmm14", "xmm15"

void load(const VectorState& state) {
  if (const uint64_t parts = settings().host.vector_state; parts != 0) {
    asm volatile("xrstor64 %0" : : "m"(state), "a"(parts), "d"(0) : WHITTLE_XMM);
  } else {
    asm volatile("fxrstor64 %0" : : "m"(state) : WHITTLE_XMM);
  }
}

}  // namespace

void VectorState::take_from(Registers& registers) {
  if (const uint64_t parts = settings().host.vector_state; parts != 0) {
    asm volatile("xsave64 %0" : "+m"(bytes) : "a"(parts), "d"(0));
    put(*this, header_at, get<uint64_t>(*this, header_at) | x87_and_sse);
    put(*this, description_at, Description{.parts = parts});
    put(*this, state_bytes, uint32_t{FP_XSTATE_MAGIC2});
  } else {
    asm volatile("fxsave64 %0" : "+m"(bytes));
  }
  put(*this, xmm_at, registers.vectors);
  reset(registers);
}

void VectorState::give_to(Registers& registers) {
  // The handler may have changed the frame, and a reserved bit that is set would make the runtime fault.
  const bool extended = get<uint32_t>(*this, description_at) == FP_XSTATE_MAGIC1;
  const uint64_t parts = (extended ? get<uint64_t>(*this, header_at) : x87_and_sse) & settings().host.vector_state;
  std::memset(&bytes[header_at], 0, header_bytes);
  put(*this, header_at, parts);
  put(*this, mxcsr_at, get<uint32_t>(*this, mxcsr_at) & 0xffff);
  load(*this);
  std::memcpy(&registers.vectors, &bytes[xmm_at], sizeof registers.vectors);
}

void VectorState::reset(Registers& registers) {
  VectorState initial;
  put(initial, control_word_at, uint16_t{0x37f});
  put(initial, mxcsr_at, uint32_t{0x1f80});
  load(initial);
  registers.vectors = {};
}

}  // namespace whittle::engine
