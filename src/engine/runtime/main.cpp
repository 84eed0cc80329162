// whittle-runtime: hosts one program in its own process, and counts it. protocol/handover.h says how it is started.

#include <asm/hwcap2.h>
#include <sys/auxv.h>

#include "engine/runtime/cache/glue.h"
#include "engine/runtime/lifecycle/start.h"
#include "engine/runtime/tasks/task_list.h"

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

std::vector<std::string> programs_environment(char** variables) {
  std::vector<std::string> environment;
  for (; *variables != nullptr; ++variables) {
    if (**variables == protocol::variable_mark) environment.emplace_back(*variables + 1);
  }
  return environment;
}

[[noreturn]] void host(std::span<char*> words, char** variables) {
  // Even the heap needs slots, for its lock. These serve until there is a Thread.
  SpareSlots first_slots;
  allow_base_instructions((getauxval(AT_HWCAP2) & HWCAP2_FSGSBASE) != 0);
  set_gs_base(as_word(first_slots.base()));
  Slot<SLOT_LOCK_OWNER>::set(TaskList::first_lock_owner);

  if (words.size() <= first_argument_word) refuse_to_run_alone();
  const protocol::Handover handover{.arena = static_cast<int>(number_in(words[arena_word])),
                                    .space = static_cast<uint32_t>(number_in(words[space_word])),
                                    .state_bytes = number_in(words[state_word])};
  start_program(handover, words[path_word], {words.begin() + first_argument_word, words.end()},
                programs_environment(variables));
  whittle_run_program();
}

}  // namespace
}  // namespace whittle::engine

int main(int count, char** words, char** variables) { whittle::engine::host({words, words + count}, variables); }
