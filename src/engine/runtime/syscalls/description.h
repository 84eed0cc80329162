#pragma once

// How the table of system calls (table.def) describes a call. The runtime does by itself whatever follows from the
// kinds of a call's arguments and result. A handler is needed only for what is particular to the one call.

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "profile/kinds.h"

namespace whittle::engine {

enum class Argument : uint8_t {
  _,  ///< Anything that the runtime passes on as it is.

  // Descriptors. The runtime's own two are made to look closed.
  fd,
  dir_fd,  ///< What the next argument, a path, is relative to.
  // A hermetic run's standard streams are pipes, and so each of these three fails on one, with its own error.
  seekable_fd,
  disk_fd,
  socket_fd,
  fd_pair_out,  ///< Points at room for two new descriptors.

  // Paths. One that leads into /proc is made to reach the program's process, and not the runtime's files.
  path,
  link_path,     ///< A link at its end is not followed.
  at_flags,      ///< May have AT_SYMLINK_NOFOLLOW, for the path.
  follow_flags,  ///< May have AT_SYMLINK_FOLLOW, for the first `link_path`.
  open_flags,
  open_how,  ///< Points at a structure that starts with the flags.

  /// Of a process, thread or group. A hermetic program knows only virtual ones.
  id,

  /// Of a System V object. Where tasks take turns, the program knows only virtual ones.
  ipc_id,

  /// An address, which a length follows. The runtime's own memory is made to look unmapped.
  range,

  // The signal mask under which the call waits.
  mask,
  mask_and_size,  ///< Points at a pointer and a size.

  // Timeouts. When one runs out in a hermetic run, the virtual clock moves to its end.
  milliseconds,
  duration,       ///< Points at a timespec.
  duration_left,  ///< The same, and the kernel writes back how much was left.
  timeval_left,
  deadline,  ///< Points at a timespec on the call's `clock`, or else on CLOCK_REALTIME.
  clock,

  /// Those of a call that sends or receives on a socket, such as MSG_DONTWAIT.
  message_flags,

  // Where a file's description goes.
  stat_out,
  statx_out,
};

constexpr bool is_descriptor(Argument kind) { return kind >= Argument::fd && kind <= Argument::socket_fd; }
constexpr bool is_path(Argument kind) { return kind == Argument::path || kind == Argument::link_path; }
constexpr bool is_mask(Argument kind) { return kind == Argument::mask || kind == Argument::mask_and_size; }
constexpr bool is_timeout(Argument kind) { return kind >= Argument::milliseconds && kind <= Argument::deadline; }

enum class ResultKind : uint8_t { plain, new_fd, task_id, new_ipc_id };

struct Call;
/// Returns the call's result. It reaches the kernel, if at all, through `Call::run`.
using Handler = long (*)(Call& call);

struct CallDescription {
  std::string_view name;  ///< Empty for a call that nobody has described.
  std::array<Argument, 6> takes{};
  ResultKind gives = ResultKind::plain;
  /// It may wait without limit for another task, a timer or the world outside. Waiting for a disk does not count.
  bool blocks = false;
  int16_t on_timeout = 0;  ///< What it returns when its timeout runs out.
  /// Its answer differs from run to run, unless the run is hermetic.
  std::optional<InputKind> varies;
  /// Its answer, or what it sets going, differs even then. So a hermetic run in which it succeeds has a warning.
  bool leaks = false;
  Handler handler = nullptr;
  Handler hermetic = nullptr;  ///< Takes the place of `handler` in a hermetic run.
  Handler in_turns = nullptr;  ///< Takes the place of both where tasks take turns.
  /// There too, this is how `Call::run` reaches the kernel: without waiting in it, or in a way that the others hear of.
  Handler attempt = nullptr;
  /// It cannot make a descriptor ready or a lock free, so nobody need try a call again after it.
  bool quiet = false;

  /// The position of the first argument for whose kind `is_wanted` holds.
  template <typename Predicate>
  [[nodiscard]] constexpr std::optional<size_t> find_if(Predicate is_wanted) const {
    for (size_t position = 0; position < takes.size(); ++position) {
      if (is_wanted(takes[position])) return position;
    }
    return std::nullopt;
  }
  [[nodiscard]] constexpr std::optional<size_t> find(Argument wanted) const {
    return find_if([wanted](Argument kind) { return kind == wanted; });
  }
};

/// A number that the table lacks gets an empty description, and so goes to the kernel as it is. A hermetic run names
/// it in a warning. One of the x32 interface fails, as on a kernel without that.
CallDescription describe_call(long number);

}  // namespace whittle::engine
