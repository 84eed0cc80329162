// whittle-runtime: hosts one program in its own process, and counts it. protocol/handover.h says how it is started.
// It has neither a dynamic loader nor a C library, so entry.S comes straight here.

#include <asm/hwcap2.h>

#include "engine/runtime/cache/glue.h"
#include "engine/runtime/lifecycle/start.h"
#include "engine/runtime/system/elf_image.h"
#include "engine/runtime/tasks/task_list.h"
#include "x86/describe.h"

namespace whittle::engine {
namespace {

enum Word : uint8_t { arena_word = 1, space_word, state_word, path_word, first_argument_word };

[[noreturn]] void refuse_to_run_alone() {
  refuse("whittle-runtime is a part of whittle, which starts it; try `whittle run -- COMMAND`");
}

uint64_t number_in(std::string_view word) {
  const bool is_empty = word.empty();
  const uint64_t number = take_number(word);
  if (is_empty || !word.empty()) refuse_to_run_alone();
  return number;
}

/// The words that the kernel leaves on a new program's stack.
struct StartWords {
  explicit StartWords(uint64_t* stack) : arguments(reinterpret_cast<char**>(stack + 1), *stack) {
    char** const first_variable = arguments.data() + arguments.size() + 1;
    char** end = first_variable;
    while (*end != nullptr) ++end;
    variables = {first_variable, end};
    for (const auto* entry = reinterpret_cast<const Elf64_auxv_t*>(end + 1); entry->a_type != AT_NULL; ++entry) {
      if (entry->a_type == AT_HWCAP2) more_features = entry->a_un.a_val;
    }
  }

  std::span<char*> arguments;
  std::span<char*> variables;
  uint64_t more_features = 0;
};

/// The build runs this, so that a Zydis which the runtime cannot load stops the build and not a user's run.
[[noreturn]] void check_decoder() {
  constexpr std::array<uint8_t, 4> add_to_rsp = {0x48, 0x83, 0xc4, 0x08};
  const std::optional<x86::Shape> shape = x86::describe(add_to_rsp);
  if (!shape || shape->operand != x86::Reg::rsp) invariant_broken("the decoder does not work");
  for (;;) kernel(SYS_exit_group, 0);
}

}  // namespace

extern "C" [[gnu::used]] void whittle_relocate(std::byte* executable) {
  const auto import_nothing = [](std::string_view /*name*/) -> const void* { return nullptr; };
  if (!ElfImage(executable).relocate(import_nothing)) {
    refuse("whittle-runtime cannot relocate itself; build it without the flags of sanitizers and profilers");
  }
}

extern "C" [[noreturn, gnu::used]] void whittle_main(uint64_t* stack) {
  const StartWords start(stack);
  allow_base_instructions((start.more_features & HWCAP2_FSGSBASE) != 0);
  // Zydis and the C++ library read the stack protector's canary through FS. This stack is never left, so it stays.
  std::array<uint64_t, 8> thread_header{};
  set_fs_base(as_word(thread_header.data()));
  // Even the heap needs slots, for its lock. These serve until there is a Thread.
  SpareSlots first_slots;
  set_gs_base(as_word(first_slots.base()));
  Slot<SLOT_LOCK_OWNER>::set(TaskList::first_lock_owner);

  const std::span words = start.arguments;
  if (words.size() == 2 && std::string_view(words[1]) == "--check") check_decoder();
  if (words.size() <= first_argument_word) refuse_to_run_alone();
  const protocol::Handover handover{.arena = static_cast<int>(number_in(words[arena_word])),
                                    .space = static_cast<uint32_t>(number_in(words[space_word])),
                                    .state_bytes = number_in(words[state_word])};
  start_program(handover, words[path_word], {words.begin() + first_argument_word, words.end()},
                {start.variables.begin(), start.variables.end()}, start.more_features);
  whittle_run_program();
}

}  // namespace whittle::engine
