// whittle-runtime: hosts one program in its own process, and counts it.

#include <asm/hwcap2.h>
#include <sys/auxv.h>
#include <sys/prctl.h>

#include <algorithm>

#include "engine/protocol/handover.h"
#include "engine/runtime/code_cache.h"
#include "engine/runtime/counting/arena.h"
#include "engine/runtime/counting/banks.h"
#include "engine/runtime/counting/regions.h"
#include "engine/runtime/dispatch.h"
#include "engine/runtime/hermetic/hermetic_calls.h"
#include "engine/runtime/run_state.h"
#include "engine/runtime/signals/signals.h"
#include "engine/runtime/signals/vector_state.h"
#include "engine/runtime/start/executable.h"
#include "engine/runtime/start/loader.h"
#include "engine/runtime/system/refusal.h"

namespace whittle::engine {
namespace {

/// The command itself has no parent to be told why it cannot run, so the launcher is.
long open_command(const std::string& path, std::vector<std::string>& arguments) {
  Executable executable = open_executable(AT_FDCWD, path, 0, path, arguments);
  if (executable.error == -ENOEXEC) {  // A shell would read it as a script.
    arguments.front() = path;
    arguments.insert(arguments.begin(), "/bin/sh");
    executable = open_executable(AT_FDCWD, "/bin/sh", 0, "/bin/sh", arguments);
  }
  if (executable.error != 0) refuse(path, static_cast<int>(-executable.error));
  if (!executable.obstacle.empty()) {
    refuse(text(path, " ", executable.obstacle,
                ", and the engine counts only ordinary 64-bit x86 programs; build it as one"));
  }
  return executable.descriptor;
}

Process describe_process(const protocol::Handover& handover, const Program& program) {
  constexpr size_t longest_command = 4096;
  const protocol::Settings& settings = arena::settings();
  Process process{.name = std::string(base_name(program.path)),
                  .executable = descriptor_path(program.descriptor),
                  .own_descriptors = {handover.arena, handover.runtime}};
  for (const std::string& argument : program.arguments) {
    if (process.command.size() < longest_command) process.command += text(process.command.empty() ? "" : " ", argument);
  }
  process.command.resize(std::min(process.command.size(), longest_command));
  const std::string_view wanted = settings.process.data();
  process.counting = {.selected = wanted.empty() || wanted == process.name || wanted == base_name(process.executable),
                      .started = handover.executable < 0 ? !settings.wait_for_start : handover.started != 0,
                      .phase = arena::header().phases++};
  std::ranges::copy(handover.roles, process.hermetic.roles.begin());
  return process;
}

[[noreturn]] void host(const protocol::Handover& handover, const std::string& path, std::vector<std::string> arguments,
                       const std::vector<std::string>& environment) {
  const bool first = handover.executable < 0;
  allow_base_instructions((getauxval(AT_HWCAP2) & HWCAP2_FSGSBASE) != 0);
  arena::open(handover.arena);
  arena::enter_space(handover.space);
  if (handover.previous_space != protocol::no_number) arena::finish_space(handover.previous_space);
  run_state = static_cast<RunState*>(arena::map(protocol::run_state_offset, sizeof(RunState)));
  use_cpu(arena::settings().cpu, arena::settings().host);
  create_code_cache();

  const long descriptor = first ? open_command(path, arguments) : handover.executable;
  const Program program{descriptor, path, arguments, environment};

  Thread& thread = add_thread(add_process(describe_process(handover, program)));
  thread.tid = static_cast<int>(kernel(SYS_gettid));
  thread.name = thread.process->name;
  thread.hermetic = {.id = handover.virtual_id, .random = handover.random_state};
  if (first && arena::settings().hermetic) begin_hermetic_run(thread);
  kernel(SYS_prctl, PR_SET_NAME, thread.name.c_str());
  lead_process(thread, handover.previous_process);
  start_slots(thread);
  note_started();
  choose_bank(thread);
  if (handover.region_choice != protocol::no_number) continue_region(thread, handover.region_choice);

  load_program(thread, program);
  start_signals(thread);
  VectorState::reset(thread.registers);
  set_fs_base(0);
  run_program(thread);
}

}  // namespace
}  // namespace whittle::engine

int main(int count, char** words, char** variables) {
  const auto handover = count > 3 ? whittle::protocol::Handover::from_text(words[1]) : std::nullopt;
  if (!handover) {
    whittle::engine::refuse("whittle-runtime is a part of whittle, which starts it; try `whittle run -- COMMAND`");
  }
  std::vector<std::string> environment;
  for (; *variables != nullptr; ++variables) {
    if (**variables == whittle::protocol::variable_mark) environment.emplace_back(*variables + 1);
  }
  whittle::engine::host(*handover, words[2], {words + 3, words + count}, environment);
}
