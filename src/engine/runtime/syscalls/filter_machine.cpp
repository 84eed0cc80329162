#include "engine/runtime/syscalls/filter_machine.h"

#include <array>
#include <bit>

namespace whittle::engine {
namespace {

constexpr uint16_t divide_by_x = BPF_ALU | BPF_DIV | BPF_X;

uint32_t calculate(unsigned operation, uint32_t left, uint32_t right) {
  constexpr uint32_t shift_mask = 31;
  switch (operation) {
    case BPF_ADD:
      return left + right;
    case BPF_SUB:
      return left - right;
    case BPF_MUL:
      return left * right;
    case BPF_DIV:
      return left / right;
    case BPF_OR:
      return left | right;
    case BPF_AND:
      return left & right;
    case BPF_XOR:
      return left ^ right;
    case BPF_LSH:
      return left << (right & shift_mask);
    case BPF_RSH:
      return left >> (right & shift_mask);
    default:
      return -left;
  }
}

uint32_t jump_distance(const sock_filter& jump, uint32_t left, uint32_t right) {
  switch (BPF_OP(jump.code)) {
    case BPF_JEQ:
      return left == right ? jump.jt : jump.jf;
    case BPF_JGT:
      return left > right ? jump.jt : jump.jf;
    case BPF_JGE:
      return left >= right ? jump.jt : jump.jf;
    case BPF_JSET:
      return (left & right) != 0 ? jump.jt : jump.jf;
    default:
      return jump.k;
  }
}

}  // namespace

uint32_t run_filter(std::span<const sock_filter> code, const seccomp_data& call) {
  const auto input = std::bit_cast<std::array<uint32_t, sizeof call / sizeof(uint32_t)>>(call);
  std::array<uint32_t, BPF_MEMWORDS> memory{};
  const auto load = [&](const sock_filter& step) -> uint32_t {
    if (BPF_MODE(step.code) == BPF_ABS) return input[step.k / sizeof(uint32_t)];
    if (BPF_MODE(step.code) == BPF_MEM) return memory[step.k];
    return BPF_MODE(step.code) == BPF_LEN ? sizeof call : step.k;
  };

  uint32_t a = 0;
  uint32_t x = 0;
  for (size_t next = 0;;) {
    const sock_filter& step = code[next++];
    const uint32_t operand = BPF_SRC(step.code) == BPF_X ? x : step.k;
    switch (BPF_CLASS(step.code)) {
      case BPF_LD:
        a = load(step);
        break;
      case BPF_LDX:
        x = load(step);
        break;
      case BPF_ST:
        memory[step.k] = a;
        break;
      case BPF_STX:
        memory[step.k] = x;
        break;
      case BPF_ALU:
        if (step.code == divide_by_x && x == 0) return SECCOMP_RET_KILL_THREAD;
        a = calculate(BPF_OP(step.code), a, operand);
        break;
      case BPF_JMP:
        next += jump_distance(step, a, operand);
        break;
      case BPF_RET:
        return BPF_RVAL(step.code) == BPF_A ? a : step.k;
      default:
        a = x = BPF_MISCOP(step.code) == BPF_TAX ? a : x;
    }
  }
}

void disarm_filter(std::span<sock_filter> code) {
  for (sock_filter& step : code) {
    const bool returns = step.code == (BPF_RET | BPF_K) || step.code == (BPF_RET | BPF_A);
    if (returns) step = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    if (step.code == divide_by_x) step.code = BPF_ALU | BPF_SUB | BPF_X;
  }
}

}  // namespace whittle::engine
