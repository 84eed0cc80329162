#include "x86/assembler.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <functional>
#include <random>

#include "support/disassembly.h"

namespace whittle::x86 {
namespace {

using enum Reg;

constexpr CacheAddress start{0x1000};
constexpr std::array<const char*, 16> names = {"rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi",
                                               "r8",  "r9",  "r10", "r11", "r12", "r13", "r14", "r15"};

std::string assembled(const std::function<void(Assembler&)>& code, CacheAddress at = start) {
  std::array<uint8_t, 256> bytes{};
  Assembler emit(bytes.data(), at);
  code(emit);
  std::string text;
  for (const ListedInstruction& each : list_with_zydis(std::span(bytes).first(emit.here() - at), value(at))) {
    text += (text.empty() ? "" : "; ") + each.text;
  }
  return text;
}

#define EXPECT_EMITS(call, text) EXPECT_EQ(assembled([&](Assembler& emit) { emit.call; }), text)

TEST(Assembler, Moves) {
  EXPECT_EMITS(mov(r9, Mem{rbx, 8}), "mov r9, qword ptr [rbx+0x8]");
  EXPECT_EMITS(mov(Mem{r13}, rdx), "mov qword ptr [r13], rdx");
  EXPECT_EMITS(mov(r8, rsi), "mov r8, rsi");
  EXPECT_EMITS(mov32(rcx, r10), "mov ecx, r10d");
  EXPECT_EMITS(mov(r11, uint64_t{0xffff'ffff}), "mov r11d, -0x1");
  EXPECT_EMITS(mov(rcx, uint64_t{0x1'0000'0000}), "mov rcx, 0x100000000");
  EXPECT_EMITS(mov32(Mem{rax, 4}, 7), "mov dword ptr [rax+0x4], 0x7");
  EXPECT_EMITS(mov8(rax, Mem{rax, 0x500}), "mov al, byte ptr [rax+0x500]");
  EXPECT_EMITS(movzx8(rax, rax), "movzx eax, al");
  EXPECT_EMITS(movzx16(rcx, r12), "movzx ecx, r12w");
  EXPECT_EMITS(movzx16(rcx, Mem{rsp}), "movzx ecx, word ptr [rsp]");
  EXPECT_EMITS(mov(Mem{rax}, -2), "mov qword ptr [rax], -0x2");
  EXPECT_EMITS(movzx8(rcx, Mem{rdx, 40}), "movzx ecx, byte ptr [rdx+0x28]");
  EXPECT_EMITS(set(if_equal, Mem{rdx}), "setz byte ptr [rdx]");
  EXPECT_EMITS(push(0x1234'5678), "push 0x12345678");
  EXPECT_EMITS(push(Mem{.displacement = 0x100, .index = rcx, .scale = 8}), "push qword ptr [rcx*8+0x100]");
  EXPECT_EMITS(pop(r14), "pop r14");
}

TEST(Assembler, Arithmetic) {
  EXPECT_EMITS(lea(rsp, Mem{rsp, -8}), "lea rsp, [rsp-0x8]");
  EXPECT_EMITS(bswap(r9), "bswap r9");
  EXPECT_EMITS(bitwise_not(rax), "not rax");
  EXPECT_EMITS(rorx32(r8, r9, 2), "rorx r8d, r9d, 0x2");
  EXPECT_EMITS(rorx32(rax, rcx, 3), "rorx eax, ecx, 0x3");
  EXPECT_EMITS(shr32(r8, 4), "shr r8d, 0x4");
  EXPECT_EMITS(and32(r8, 0x3fff0), "and r8d, 0x3fff0");
  EXPECT_EMITS(and32(rdx, Mem{r8}), "and edx, dword ptr [r8]");
  EXPECT_EMITS(bitwise_and(r9, -64), "and r9, -0x40");
  EXPECT_EMITS(bextr32(r8, r9, r10), "bextr r8d, r9d, r10d");
  EXPECT_EMITS(imul32(rdx, r9, 0x1234), "imul edx, r9d, 0x1234");
  EXPECT_EMITS(dec32(Mem{rdx}), "dec dword ptr [rdx]");
  EXPECT_EMITS(add(Mem{rdx}, r9), "add qword ptr [rdx], r9");
  EXPECT_EMITS(add32(r9, 1), "add r9d, 0x1");
  EXPECT_EMITS(adc(rcx, r9), "adc rcx, r9");
  EXPECT_EMITS(cmp(rsp, Mem{r9}), "cmp rsp, qword ptr [r9]");
  EXPECT_EMITS(inc(r10), "inc r10");
  EXPECT_EMITS(inc(Mem{rax}), "inc qword ptr [rax]");
  EXPECT_EMITS(add(Mem{rax}, 127), "add qword ptr [rax], 0x7f");
  EXPECT_EMITS(add(Mem{rax}, 128), "add qword ptr [rax], 0x80");
  EXPECT_EMITS(add(Mem{rax}, -129), "add qword ptr [rax], -0x81");
  EXPECT_EMITS(add(r9, Mem{r11, 64, r8}), "add r9, qword ptr [r11+r8*1+0x40]");
  EXPECT_EMITS(sub(r9, Mem{r11}), "sub r9, qword ptr [r11]");
  EXPECT_EMITS(cmp(Mem{rcx}, rax), "cmp qword ptr [rcx], rax");
  EXPECT_EMITS(cmp(Mem{rcx}, 5), "cmp qword ptr [rcx], 0x5");
  EXPECT_EMITS(cmp(r9, 56), "cmp r9, 0x38");
  EXPECT_EMITS(cmp(r9, 248), "cmp r9, 0xf8");
  EXPECT_EMITS(cmp32(Mem{rcx, 3}, 0x1122'3344), "cmp dword ptr [rcx+0x3], 0x11223344");
  EXPECT_EMITS(cmp8(Mem{rcx}, 0x7a), "cmp byte ptr [rcx], 0x7a");
  EXPECT_EMITS(flags_to_rax(), "lahf; seto al");
  EXPECT_EMITS(flags_from_rax(), "add al, 0x7f; sahf");
}

TEST(Assembler, Branches) {
  EXPECT_EMITS(syscall(), "syscall");
  EXPECT_EMITS(trap(), "int3");
  EXPECT_EMITS(ret(), "ret");
  EXPECT_EMITS(jmp(Mem{rax}), "jmp qword ptr [rax]");
  EXPECT_EMITS(call(Mem{r8}), "call qword ptr [r8]");
  EXPECT_EMITS(call(CacheAddress{0x20}), "call 0x20");
  EXPECT_EMITS(jump(always, CacheAddress{0x9000}), "jmp 0x9000");
  EXPECT_EMITS(jump(negated(if_equal), CacheAddress{0x9000}), "jnz 0x9000");
  EXPECT_EMITS(aim_short(emit.jump_short(if_above), start + 129), "jnbe 0x1081");
  EXPECT_EMITS(aim_short(emit.jump_short(always), start + -126), "jmp 0xf82");
  EXPECT_EMITS(aim_short(emit.jrcxz(), start), "jrcxz 0x1000");
  EXPECT_DEATH(assembled([](Assembler& emit) { emit.aim_short(emit.jrcxz(), start + 130); }), "does not reach");
}

TEST(Assembler, Vectors) {
  EXPECT_EMITS(store_ymm(r9, 24, 12), "vmovdqu ymmword ptr [r9+0x18], ymm12");
  EXPECT_EMITS(store_zmm(rax, 24, 9), "vmovdqu64 zmmword ptr [rax+0x18], zmm9");
  EXPECT_EMITS(store_zmm(r12, 24, 23), "vmovdqu64 zmmword ptr [r12+0x18], zmm23");
  EXPECT_EMITS(store_mask(rbp, 88, 3, false), "kmovw word ptr [rbp+0x58], k3");
  EXPECT_EMITS(store_mask(r8, 88, 7, true), "kmovq qword ptr [r8+0x58], k7");
}

TEST(Assembler, EveryFormOfMemoryOperand) {
  std::mt19937 random(1);
  constexpr std::array displacements = {0, 1, 127, 128, -128, -129, INT32_MAX};
  for (int round = 0; round < 5000; ++round) {
    Mem memory{.base = static_cast<Reg>(random() % 16), .displacement = displacements[random() % displacements.size()]};
    std::string inside = names[number(memory.base)];
    if (const auto index = static_cast<Reg>(random() % 17); index != none && index != rsp) {
      memory.index = index;
      memory.scale = static_cast<uint8_t>(1 << (random() % 4));
      inside += fmt::format("+{}*{}", names[number(index)], memory.scale);
    }
    if (memory.displacement != 0) inside += fmt::format("{:+#x}", memory.displacement);
    memory.prefix = static_cast<BasePrefix>(random() % 3);
    const char* prefix = std::array{"", "fs:", "gs:"}[static_cast<size_t>(memory.prefix)];
    const auto to = static_cast<Reg>(random() % 16);
    EXPECT_EMITS(mov(to, memory), fmt::format("mov {}, qword ptr {}[{}]", names[number(to)], prefix, inside));
  }
  EXPECT_EMITS(mov(rax, Mem{.base = rbx, .address32 = true}), "mov rax, qword ptr [ebx]");
}

TEST(Assembler, AKnownGsBaseMakesItsOperandsRelative) {
  const Mem slot{.displacement = -8, .prefix = BasePrefix::gs};
  const auto near = [](auto code) {
    return assembled([&](Assembler& emit) {
      emit.assume_gs_base(CacheAddress{0x7000});
      code(emit);
    });
  };
  EXPECT_EQ(near([&](Assembler& emit) { emit.mov(r8, slot); }), "mov r8, qword ptr [0x6ff8]");
  // A constant comes after the displacement, which is relative to the instruction's end.
  EXPECT_EQ(near([&](Assembler& emit) { emit.add(slot, 1); }), "add qword ptr [0x6ff8], 0x1");
  EXPECT_EQ(near([&](Assembler& emit) { emit.mov32(slot, 9); }), "mov dword ptr [0x6ff8], 0x9");
}

TEST(Assembler, APatchableDisplacementNeverCrossesSixteenBytes) {
  for (int offset = 0; offset < 16; ++offset) {
    const auto expect_whole = [&](const std::function<CacheAddress(Assembler&)>& branch, const char* text) {
      const auto code = [&](Assembler& emit) {
        const CacheAddress end = branch(emit);
        EXPECT_EQ((value(end) - 4) / 16, (value(end) - 1) / 16) << offset;
        emit.aim(end, CacheAddress{0x40});
      };
      EXPECT_EQ(assembled(code, start + offset), text);
    };
    expect_whole([](Assembler& emit) { return emit.patchable_call(); }, "call 0x40");
    expect_whole([](Assembler& emit) { return emit.patchable_jump(always); }, "jmp 0x40");
    expect_whole([](Assembler& emit) { return emit.patchable_jump(if_overflow); }, "jo 0x40");
  }
}

TEST(Assembler, RebasesARelativeOperand) {
  const auto code = [](Assembler& emit) {
    constexpr std::array<uint8_t, 8> compare_relative = {0x48, 0x83, 0x3d, 1, 2, 3, 4, 5};
    emit.data(compare_relative);
    emit.rebase_operand(start + 2, rbp);
  };
  EXPECT_EQ(assembled(code), "cmp qword ptr [rbp], 0x5");
}

}  // namespace
}  // namespace whittle::x86
