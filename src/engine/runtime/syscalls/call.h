#pragma once

#include <string>

#include "engine/runtime/syscalls/description.h"
#include "engine/runtime/system/program_memory.h"
#include "engine/runtime/system/settings.h"
#include "engine/runtime/tasks/stopping.h"

namespace whittle::engine {

/// A number that is never open. Some calls give -1 a meaning of its own.
constexpr int closed_descriptor = INT32_MAX;

/// A path that leads into /proc or /sys, with real IDs.
struct SystemPath {
  std::string whole;       ///< From the root, however the program spelt it.
  std::string for_kernel;  ///< As the program spelt it. A path that leaves /proc again has only this.
};

/// One system call of the program's, on its way to the kernel.
struct Call {
  Call(Thread& thread, long number, const CallArguments& given)
      : thread(thread), description(describe_call(number)), number(number), given(given), arguments(given) {}

  Thread& thread;
  const CallDescription description;
  long number;
  const CallArguments given;  ///< As the program gave them.
  CallArguments arguments;    ///< As the kernel will get them: with real IDs, for one.

  /// One for each of the call's paths, and empty where that needs no attention.
  std::array<SystemPath, 2> system_paths;
  /// A handler sets this to say what the call's new descriptor is, where the kernel could not tell that later.
  std::optional<OpenFile> opened;
  /// A handler sets this when it has given all registers their values, so that there is no result.
  bool replaced_registers = false;

  uint64_t& operator[](size_t position) { return arguments[position]; }
  [[nodiscard]] int integer(size_t position) const { return static_cast<int>(arguments[position]); }
  [[nodiscard]] Address address(size_t position) const { return Address{arguments[position]}; }
  [[nodiscard]] Process& process() const { return thread.process(); }

  /// What the runtime has learnt that a descriptor is, without asking the kernel.
  [[nodiscard]] OpenFile::Kind known_kind(size_t position) const {
    const LockedFiles files(thread.files);
    const OpenFile* file = files->known(integer(position));
    return file == nullptr ? OpenFile::Kind::ordinary : file->kind;
  }
  [[nodiscard]] bool is_standard_stream(size_t position) const {
    return known_kind(position) == OpenFile::Kind::standard_stream;
  }

  /// Makes the call, under the mask and timeout that its description names. It gives CALL_NOT_STARTED where the thread
  /// was wanted first, and then the program will make it again.
  long run();
  /// The same, even where the description has an `attempt`. A wait keeps the turn.
  long run_in_kernel();
};

/// The handler of a call that is always answered with one error.
template <int error>
long fail_with(Call& /*call*/) {
  return -error;
}

}  // namespace whittle::engine
