// The manual shows what some functions are translated into. These tests keep its listings true.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <regex>

#include "base/files.h"
#include "support/disassembly.h"
#include "unit/translate/translating.h"

namespace whittle::engine {
namespace {

using testing::HasSubstr;

// long sum(const int* p, long n) { long s = 0; while (n--) s += weigh(*p++); return s; }, with its state in the
// registers that a call keeps.
const std::vector<uint8_t> sum = {
    0x48, 0x85, 0xed,              // test rbp, rbp
    0x74, 0x13,                    // jz   done
    0x8b, 0x3b,                    // mov  edi, [rbx]
    0xe8, 0x0d, 0x00, 0x00, 0x00,  // call weigh
    0x49, 0x01, 0xc4,              // add  r12, rax
    0x48, 0x83, 0xc3, 0x04,        // add  rbx, 4
    0x48, 0xff, 0xcd,              // dec  rbp
    0x75, 0xed,                    // jnz  loop
    0xc3,                          // ret
    0x8b, 0x07,                    // weigh: mov eax, [rdi]
    0xc3,                          // ret
};
constexpr Address weigh = Translating::program_start + 0x19;

/// With offsets for the cache's addresses, and names for the slots, counters and routines.
std::string listing(const Translating& translating) {
  const std::vector<std::pair<std::string, std::string>> names = {
      {"(qword|dword|word|byte) ptr ", ""},    {R"(gs:\[0xf+8\])", "[spill]"},
      {R"(gs:\[0xf+f0\])", "[spill_2]"},       {R"(gs:\[0xf+e8\])", "[saved_flags]"},
      {R"(gs:\[0xf+e0\])", "[target]"},        {R"(gs:\[0xf+d8\])", "[trace_spill]"},
      {R"(gs:\[0xf+d0\])", "[trace_spill_2]"}, {R"(gs:\[0xf+c8\])", "[trace_cursor]"},
      {R"(gs:\[0xf+c0\])", "[running_total]"}, {R"(gs:\[0x0\])", "[counter_0]"},
      {R"(gs:\[0xf+10\])", "[call_site]"},     {R"(gs:\[0x8\])", "[counter_1]"},
      {R"(gs:\[0x10\])", "[counter_2]"},       {R"(gs:\[0x18\])", "[counter_3]"},
      {R"(gs:\[0xf+00\])", "[patience]"},      {"0x40000040", "missed_return"},
      {"0x41000000", "return_landings"},       {"0x60000[0-9a-f]{3}", "stub"},
      {"0x50000([0-9a-f]{3})", "+$1"},
  };
  std::string text;
  for (const ListedInstruction& each : list_with_zydis(translating.hot_code(), value(Translating::hot_start))) {
    text += fmt::format("{:#x}  {}\n", each.address, each.text);
  }
  for (const auto& [pattern, name] : names) text = std::regex_replace(text, std::regex(pattern), name);
  return text;
}

/// The page, without the remarks that follow its instructions.
std::string manual() {
  return std::regex_replace(read_file("docs/internals/translation.md"), std::regex(" +; [^\n]*"), "");
}

void expect_in_manual(const Translating& translating) {
  const std::string code = listing(translating);
  EXPECT_TRUE(manual().find("```\n" + code + "```") != std::string::npos) << code;
}

TEST(Listings, AFunctionWithALoopAndACall) {
  Translating translating(sum);
  const Translation& translation = translating.translate(Translating::program_start, Arrival::by_call);
  expect_in_manual(translating);
  std::vector<int> weights;
  weights.reserve(translation.counters.size());
  for (const CounterMeaning& meaning : translation.counters) weights.push_back(meaning.weight);
  EXPECT_THAT(manual(), HasSubstr(fmt::format("weights are {}", fmt::join(weights, ", "))));
}

TEST(Listings, CodeThatMayChange) {
  Translating translating(sum);
  translating.translate(weigh, Arrival::by_jump, false);
  expect_in_manual(translating);
}

TEST(Listings, AFunctionThatIsTraced) {
  Translating translating(sum, {.calls = true, .branch_sim = true});
  const Hook hook{weigh, protocol::FunctionStart::function};
  translating.translate(weigh, Arrival::by_jump, true, {&hook, 1});
  expect_in_manual(translating);
}

TEST(Listings, ADisabledLandingSendsEveryTargetToTheRuntime) {
  for (const Address address : {Address{0x1234}, Address{0x8000'0000}, Address{0x5555'1234'5678}}) {
    for (const auto kind : {EntryPoint::Kind::return_landing, EntryPoint::Kind::call_landing}) {
      std::array<uint8_t, 128> bytes{};
      x86::Assembler emit(bytes.data(), Translating::hot_start);
      const EntryPoint landing = emit_landing(emit, Translating::glue, address, kind);
      disable_landing(landing, bytes.data());
      const size_t up_to_match = landing.match_jump_end + x86::Assembler::jump_bytes;
      const auto code = list_with_zydis(std::span(bytes).first(up_to_match), value(landing.code));
      const ListedInstruction& jump_to_runtime = code.back();
      EXPECT_EQ(code.end()[-2].text, fmt::format("jrcxz {:#x}", jump_to_runtime.address));
      EXPECT_THAT(jump_to_runtime.text, HasSubstr("jmp 0x400000"));
    }
  }
}

}  // namespace
}  // namespace whittle::engine
