#include "engine/runtime/lifecycle/exec.h"

#include <linux/seccomp.h>
#include <sys/prctl.h>

#include "engine/protocol/handover.h"
#include "engine/runtime/lifecycle/exec_state.h"
#include "engine/runtime/lifecycle/executable.h"
#include "engine/runtime/lifecycle/exit.h"
#include "engine/runtime/metering/valgrind_rules.h"
#include "engine/runtime/signals/host_signals.h"
#include "engine/runtime/system/program_memory.h"
#include "engine/runtime/system/settings.h"
#include "engine/runtime/tasks/stopping.h"
#include "engine/runtime/turns/seats.h"

namespace whittle::engine {
namespace {

using protocol::SpaceHeader;

// The kernel's limits.
constexpr size_t longest_word = 128U << 10;
constexpr size_t most_bytes = 6U << 20;

/// Appends the strings of a null-terminated array. Returns an error, or 0.
long read_words(Address array, std::vector<std::string>& words) {
  for (size_t bytes = 0; array != Address::null; array += sizeof(Address)) {
    const std::optional<Address> pointer = read_program<Address>(array);
    if (pointer == Address::null) break;
    std::optional<std::string> word = pointer ? read_program_text(*pointer, longest_word) : std::nullopt;
    if (!word) return -EFAULT;
    bytes += word->size() + 1 + sizeof(Address);
    if (word->size() >= longest_word || bytes > most_bytes) return -E2BIG;
    words.push_back(std::move(*word));
  }
  return 0;
}

/// Stops the process's other threads for as long as it lives, which is until the exec has failed.
class Leaving {
 public:
  explicit Leaving(Thread& thread) : thread_(thread) {
    settle_process(thread);
    const LockedSpace space;
    if (space->tasks.has_one_process()) ended_space_ = space->log.space_number();
    if (space->tasks.are_all_settled()) space->log.space_header().state = SpaceHeader::leaving;
  }
  ~Leaving() {
    {
      const LockedSpace space;
      space->log.space_header().state = SpaceHeader::running;
      thread_.process().identity.is_settled = false;
    }
    release_others(thread_);
  }
  Leaving(const Leaving&) = delete;
  Leaving& operator=(const Leaving&) = delete;

  [[nodiscard]] uint32_t ended_space() const { return ended_space_; }

  enum class Successor : uint8_t { runtime, native_program };
  [[nodiscard]] long by_call(Successor successor, long number, const CallArguments& arguments) const {
    hand_over_signals(thread_);
    // A fatal signal must wait until the next runtime can tell the launcher that the counts are whole.
    if (successor == Successor::runtime) block_all_signals();
    const long error = make_interruptible_call(thread_, number, arguments);
    take_back_signals(thread_);
    return error;
  }

 private:
  Thread& thread_;
  uint32_t ended_space_ = protocol::no_number;
};

/// Gives the kernel the seccomp filters that the runtime has been applying, each by the call that the program used.
void arm_filters(Thread& thread) {
  const LockedSpace space;
  for (CallFilters::Filter& filter : thread.filters.oldest_first) {
    const sock_fprog code{static_cast<uint16_t>(filter.code.size()), filter.code.data()};
    const long result = filter.came_by_prctl ? kernel(SYS_prctl, PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &code)
                                             : kernel(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &code);
    if (result != 0 || filter.has_listener) {
      refuse("a program that must run natively cannot be given its seccomp filter; turn the sandbox off");
    }
  }
}

void log_native_exec(Thread& thread, bool has_failed) {
  if (!stands_in_for_valgrind()) return;
  LockedSpace()->log.append(
      protocol::NativeExecRecord{.process = thread.process().identity.id, .has_failed = has_failed});
}

/// For a program that the engine cannot host or, with no `obstacle`, that the user does not want counted. The launcher
/// is told first, and told otherwise should the exec fail.
long exec_natively(Thread& thread, const ExecRequest& request, std::string_view name, std::string_view obstacle) {
  // A filter cannot be taken back from the kernel, so the search of a PATH must fail before that.
  if (thread.filters.has_any && (request.flags & AT_EMPTY_PATH) == 0) {
    const long error = kernel(SYS_faccessat, request.directory, request.path, F_OK);
    if (failed(error)) return error;
  }
  const Leaving leaving(thread);
  const OwnDescriptors own = thread.files.own();
  const auto set_flags = [&](int flags) {
    for (const int descriptor : {own.arena, own.runtime}) kernel(SYS_fcntl, descriptor, F_SETFD, flags);
  };
  set_flags(FD_CLOEXEC);
  // With no runtime to enforce them, the program's limits on memory are the kernel's business again.
  std::optional<BorrowedLimit> address_space;
  std::optional<BorrowedLimit> data;
  const ProcessLimits& limits = thread.process().limits;
  if (limits[RLIMIT_AS]) address_space.emplace(RLIMIT_AS, limits.soft(RLIMIT_AS));
  if (limits[RLIMIT_DATA]) data.emplace(RLIMIT_DATA, limits.soft(RLIMIT_DATA));
  if (!obstacle.empty()) post_notice(header().uncounted, {name, " ", obstacle});
  log_native_exec(thread, false);
  if (settings().takes_turns()) leave_for_native_program(thread);
  arm_filters(thread);
  // A filter may allow only the call that the program made.
  constexpr auto native = Leaving::Successor::native_program;
  const bool is_plain = request.directory == AT_FDCWD && request.flags == 0;
  const long error = is_plain
                         ? leaving.by_call(native, SYS_execve,
                                           {value(request.path), value(request.arguments), value(request.environment)})
                         : leaving.by_call(native, SYS_execveat,
                                           {as_word(request.directory), value(request.path), value(request.arguments),
                                            value(request.environment), as_word(request.flags)});
  if (thread.filters.has_any) {
    refuse(text(name, " ", obstacle,
                " and failed to start, and its seccomp filter would now stop the engine; turn the sandbox off"));
  }
  if (!obstacle.empty()) --header().uncounted.times;
  log_native_exec(thread, true);
  set_flags(0);
  return error;
}

/// Returns the size of the state.
uint64_t leave_state(Thread& thread, uint32_t next_space, ExecFacts facts) {
  ExecArchive archive;
  carry_over_exec(archive, facts, thread);
  write_arena(protocol::space_offset(next_space) + protocol::exec_state_offset, archive.bytes());
  return archive.bytes().size();
}

/// Turns the thread's words, which are the program's arguments and then its variables, into the runtime's.
/// Returns the runtime's environment; its arguments start at the first pointer.
const char* const* prepare_words(ExecWords& exec, size_t argument_count, const std::vector<std::string>& leading) {
  exec.words.insert(exec.words.begin(), leading.begin(), leading.end());
  argument_count += leading.size();
  exec.pointers.clear();
  for (const std::span list :
       {std::span(exec.words).first(argument_count), std::span(exec.words).subspan(argument_count)}) {
    for (const std::string& word : list) exec.pointers.push_back(word.c_str());
    exec.pointers.push_back(nullptr);
  }
  return &exec.pointers[argument_count + 1];
}

long exec_runtime(Thread& thread, const std::string& name, long executable, size_t argument_count) {
  const Leaving leaving(thread);
  const OwnDescriptors own = thread.files.own();
  protocol::Handover handover{.arena = own.arena, .space = reserve_space()};
  const ExecFacts facts{static_cast<int>(executable), leaving.ended_space(), ignored_signals(thread.process())};
  handover.state_bytes = leave_state(thread, handover.space, facts);
  const char* const* environment = prepare_words(thread.exec, argument_count, handover.arguments(name));
  kernel(SYS_fcntl, executable, F_SETFD, 0);
  const long error = leaving.by_call(
      Leaving::Successor::runtime, SYS_execveat,
      {as_word(own.runtime), as_word(""), as_word(thread.exec.pointers.data()), as_word(environment), AT_EMPTY_PATH});
  finish_space(handover.space);
  return error;
}

}  // namespace

long exec_program(Thread& thread, const ExecRequest& request) {
  const std::optional<std::string> given = read_program_text(request.given_path);
  const std::optional<std::string> path = read_program_text(request.path);
  if (!given || !path) return -EFAULT;
  const bool is_through_descriptor = request.directory != AT_FDCWD && !given->starts_with('/');
  const std::string name =
      is_through_descriptor ? text("/dev/fd/", request.directory, given->empty() ? "" : "/", *given) : *given;

  std::vector<std::string>& words = thread.exec.words;
  words.clear();
  if (const long error = read_words(request.arguments, words); error != 0) return error;
  if (words.empty()) words.emplace_back();
  const size_t given_count = words.size();
  if (thread.process().identity.traced) return exec_natively(thread, request, name, "runs under a debugger");
  if (thread.process().identity.restricts_files) return exec_natively(thread, request, name, "runs under Landlock");
  const Executable executable = open_executable(request.directory, *path, request.flags, name, words);
  if (executable.error == 0 && is_left_untraced(name)) {
    kernel(SYS_close, executable.descriptor);
    return exec_natively(thread, request, name, "");
  }
  if (!executable.obstacle.empty()) return exec_natively(thread, request, name, executable.obstacle);
  if (executable.error != 0) return executable.error;

  const size_t argument_count = words.size();
  const bool is_script = argument_count > given_count;
  // An interpreter could not open a script by way of a descriptor that the exec closes.
  if (is_script && is_through_descriptor && kernel(SYS_fcntl, request.directory, F_GETFD) == FD_CLOEXEC) {
    kernel(SYS_close, executable.descriptor);
    return -ENOENT;
  }
  long error = read_words(request.environment, words);
  if (error == 0) error = exec_runtime(thread, name, executable.descriptor, argument_count);
  kernel(SYS_close, executable.descriptor);
  if (error == -EACCES || error == -EPERM) {
    return exec_natively(thread, request, name, "runs as a user, or in a sandbox, that may not run the engine");
  }
  return error;
}

}  // namespace whittle::engine
