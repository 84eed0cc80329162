// An exec starts a new runtime, which loads the new program.

#include "engine/protocol/handover.h"
#include "engine/runtime/calls/proc_files.h"
#include "engine/runtime/calls/process_end.h"
#include "engine/runtime/calls/system_call.h"
#include "engine/runtime/counting/arena.h"
#include "engine/runtime/memory/program_memory.h"
#include "engine/runtime/signals/signals.h"
#include "engine/runtime/start/executable.h"
#include "engine/runtime/system/lock.h"
#include "engine/runtime/system/refusal.h"

namespace whittle::engine {
namespace {

constexpr size_t longest_word = 128U << 10;
constexpr size_t most_bytes = 6U << 20;

/// Appends the strings of a null-terminated array. An error, or 0.
long read_words(Address array, std::vector<std::string>& words) {
  for (size_t bytes = 0; array != 0; array += sizeof(Address)) {
    const std::optional<Address> pointer = read_program<Address>(array);
    if (pointer == 0) break;
    std::optional<std::string> word = pointer ? read_program_text(*pointer, longest_word) : std::nullopt;
    if (!word) return -EFAULT;
    bytes += word->size() + 1 + sizeof(Address);
    if (word->size() >= longest_word || bytes > most_bytes) return -E2BIG;
    words.push_back(std::move(*word));
  }
  return 0;
}

/// Makes a call after which this process is gone, unless it fails.
long leave_by(Call& call) {
  Thread& thread = call.thread;
  settle_process(thread);
  const bool ends_space = processes().size() == 1;
  if (ends_space) arena::space().state = protocol::SpaceHeader::leaving;
  hand_over_signals(thread);
  const long error = call.run();
  start_signals_again(thread);
  if (ends_space) arena::space().state = protocol::SpaceHeader::running;
  release_others(thread);
  return error;
}

long exec_natively(Call& call, std::string_view name, std::string_view obstacle) {
  const OwnDescriptors own = call.process().own_descriptors;
  const auto set_flags = [&](int flags) {
    for (const int descriptor : {own.arena, own.runtime}) kernel(SYS_fcntl, descriptor, F_SETFD, flags);
  };
  set_flags(FD_CLOEXEC);
  post_notice(arena::header().uncounted, text(name, " ", obstacle));
  const long error = leave_by(call);
  --arena::header().uncounted.times;
  set_flags(0);
  return error;
}

protocol::Handover describe(Thread& thread, long executable) {
  const Process& process = *thread.process;
  const std::vector<OpenRegion>& regions = thread.counting.regions;
  protocol::Handover handover{.arena = process.own_descriptors.arena,
                              .runtime = process.own_descriptors.runtime,
                              .executable = static_cast<int32_t>(executable),
                              .space = arena::reserve_space(),
                              .previous_space = processes().size() == 1 ? arena::space_number() : protocol::no_number,
                              .previous_process = process.id,
                              .region_choice = regions.empty() ? protocol::no_number : regions.back().choice,
                              .random_state = thread.hermetic.random,
                              .virtual_id = process.hermetic.id,
                              .started = process.counting.started && thread.counting.collecting};
  for (size_t descriptor = 0; descriptor < handover.roles.size(); ++descriptor) {
    const protocol::DescriptorRole role = process.hermetic.roles[descriptor];
    if (role != protocol::DescriptorRole::ordinary && kernel(SYS_fcntl, descriptor, F_GETFD) == 0)
      handover.roles[descriptor] = role;
  }
  return handover;
}

long exec_runtime(Thread& thread, const std::string& name, long executable, size_t argument_count) {
  const protocol::Handover handover = describe(thread, executable);
  std::vector<std::string>& words = thread.exec_words;
  for (std::string& variable : std::span(words).subspan(argument_count)) variable.insert(0, 1, protocol::variable_mark);
  const size_t variable_count = words.size() - argument_count;
  words.insert(words.begin(), {"whittle-runtime", handover.to_text(), name});
  std::vector<const char*>& pointers = thread.exec_pointers;
  pointers.clear();
  for (const std::string& word : words) pointers.push_back(word.c_str());
  pointers.push_back(nullptr);
  const auto end_of_arguments = pointers.insert(pointers.end() - 1 - static_cast<ptrdiff_t>(variable_count), nullptr);

  kernel(SYS_fcntl, executable, F_SETFD, 0);
  Call call{
      thread,
      SYS_execveat,
      {as_word(handover.runtime), as_word(""), as_word(pointers.data()), as_word(&end_of_arguments[1]), AT_EMPTY_PATH}};
  const long error = leave_by(call);
  arena::finish_space(handover.space);
  return error;
}

}  // namespace

long exec_call(Call& call) {
  Thread& thread = call.thread;
  const bool relative = call.number == SYS_execveat;
  const int directory = relative ? call.integer(0) : AT_FDCWD;
  const size_t first = relative ? 1 : 0;
  const std::optional<std::string> given = read_program_text(call[first]);
  if (!given) return -EFAULT;
  std::string name = *given;
  if (directory != AT_FDCWD && !name.starts_with('/'))
    name = text("/dev/fd/", directory, name.empty() ? "" : "/", name);
  const std::string& path = names_own_executable(thread, *given) ? thread.process->executable : *given;

  std::vector<std::string>& words = thread.exec_words;
  words.clear();
  if (const long error = read_words(call[first + 1], words); error != 0) return error;
  if (words.empty()) words.emplace_back();
  const size_t given_count = words.size();
  if (thread.process->traced) return exec_natively(call, name, "runs under a debugger");
  const Executable executable = open_executable(directory, path, relative ? call.integer(4) : 0, name, words);
  if (!executable.obstacle.empty()) return exec_natively(call, name, executable.obstacle);
  if (executable.error != 0) return executable.error;

  const size_t argument_count = words.size();
  // An interpreter could not open a script by way of a descriptor that the exec closes.
  const bool loses_script =
      argument_count > given_count && name != *given && kernel(SYS_fcntl, directory, F_GETFD) == FD_CLOEXEC;
  if (loses_script) {
    kernel(SYS_close, executable.descriptor);
    return -ENOENT;
  }
  long error = read_words(call[first + 2], words);
  if (error == 0) error = exec_runtime(thread, name, executable.descriptor, argument_count);
  kernel(SYS_close, executable.descriptor);
  return error == -ENOENT ? exec_natively(call, name, "runs in a chroot that lacks the engine's libraries") : error;
}

}  // namespace whittle::engine
