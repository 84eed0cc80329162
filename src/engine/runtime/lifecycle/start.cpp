#include "engine/runtime/lifecycle/start.h"

#include <sys/prctl.h>

#include "engine/runtime/arena/file_paths.h"
#include "engine/runtime/lifecycle/exec_state.h"
#include "engine/runtime/lifecycle/executable.h"
#include "engine/runtime/lifecycle/loader.h"
#include "engine/runtime/metering/bank_choice.h"
#include "engine/runtime/metering/phases.h"
#include "engine/runtime/metering/regions.h"
#include "engine/runtime/metering/valgrind_rules.h"
#include "engine/runtime/schedule/virtual_ids.h"
#include "engine/runtime/signals/host_signals.h"
#include "engine/runtime/signals/vector_state.h"
#include "engine/runtime/system/nanoseconds.h"
#include "engine/runtime/system/settings.h"
#include "engine/runtime/turns/seats.h"

namespace whittle::engine {
namespace {

Thread& make_first_thread(const protocol::Handover& handover) {
  const OwnDescriptors own{handover.arena, handover.arena + 1};
  Slot<SLOT_OWN_DESCRIPTORS>::set(as_word(&own));
  open_arena();
  LockedSpace::create(handover.space);
  Thread* thread = nullptr;
  {
    const LockedSpace space;
    thread = &space->add_thread(space->tasks.add_process({}));
  }
  thread->files.start(own);
  thread->identity.tid = static_cast<int>(kernel(SYS_gettid));
  thread->attach();
  return *thread;
}

/// The command itself has no parent to be told why it cannot run, so the launcher is told.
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

/// Gives the first runtime of a run the state that later ones are handed.
void begin_run(Thread& thread) {
  thread.process().counting.started = !settings().wait_for_start && settings().harness == protocol::Harness::none;
  kernel(SYS_rt_sigprocmask, SIG_BLOCK, nullptr, &thread.signals.mask, sizeof(SignalSet));
  for (const int stream : {0, 1, 2}) {
    const LockedFiles files(thread.files);
    const OpenFile* file = files->find(stream);
    const bool is_random = file != nullptr && file->kind == OpenFile::Kind::random_device;
    if (!is_random) files->add(stream, {OpenFile::Kind::standard_stream});
  }
  if (!settings().hermetic) return;
  run_state->real_start = real_time(CLOCK_REALTIME_COARSE);
  thread.process().identity.virtual_pid = pair_first_ids();
  thread.random.state = settings().seed;
}

ExecFacts continue_after_exec(Thread& thread, const protocol::Handover& handover) {
  std::string saved(handover.state_bytes, '\0');
  read_arena(protocol::space_offset(handover.space) + protocol::exec_state_offset, saved.data(), saved.size());
  ExecArchive archive(std::move(saved));
  ExecFacts facts;
  carry_over_exec(archive, facts, thread);
  if (facts.ended_space != protocol::no_number) finish_space(facts.ended_space);
  drop_tickets_after_exec();
  // The new program knows nothing of a toggle, so a thread that had turned counting off leaves the whole process so.
  thread.process().counting.started &= std::exchange(thread.regions.collecting, true);
  return facts;
}

std::string command_line(std::span<const std::string> arguments) {
  constexpr size_t longest = 4096;
  std::string command;
  for (const std::string& argument : arguments) {
    if (command.size() < longest) command += text(command.empty() ? "" : " ", argument);
  }
  command.resize(std::min(command.size(), longest));
  return command;
}

void announce(Thread& thread, const Program& program) {
  ProcessIdentity& identity = thread.process().identity;
  identity.name = base_name(program.path);
  identity.command = command_line(program.arguments);
  identity.executable = paths_of(program.descriptor).own;

  const std::string_view wanted = settings().process.data();
  ProcessCounting& counting = thread.process().counting;
  counting.selected = wanted.empty() || wanted == identity.name || wanted == base_name(identity.executable);
  counting.phase = header().phases++;

  thread.identity.name = identity.name;
  thread.identity.virtual_tid = identity.virtual_pid;
  kernel(SYS_prctl, PR_SET_NAME, identity.name.c_str());
  LockedSpace()->announce_process(thread);
  join_parents_case(thread);
}

}  // namespace

void start_program(const protocol::Handover& handover, const std::string& path, std::vector<std::string> arguments,
                   const std::vector<std::string>& environment, uint64_t more_features) {
  Thread& thread = make_first_thread(handover);
  if (handover.is_first()) begin_run(thread);
  const ExecFacts facts = handover.is_first() ? ExecFacts{static_cast<int>(open_command(path, arguments))}
                                              : continue_after_exec(thread, handover);
  const Program program{facts.executable, path, arguments, environment, more_features};
  announce(thread, program);
  if (settings().takes_turns()) handover.is_first() ? take_first_turn(thread) : keep_turn_after_exec(thread);
  load_program(thread, program);
  begin_program_as_valgrind(thread);
  choose_bank(thread);
  resume_region_after_exec(thread);
  start_signals(thread, facts.ignored_signals);
  VectorState::reset(thread.registers);
  set_fs_base(0);
  Slot<SLOT_FS_BASE>::set(uint64_t{0});
}

}  // namespace whittle::engine
