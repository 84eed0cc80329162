#include "engine/runtime/syscalls/turn_fifos.h"

#include "engine/runtime/syscalls/channels.h"
#include "engine/runtime/syscalls/paths.h"

namespace whittle::engine {
namespace {

int directory_of(const Call& call) {
  return call.description.takes[0] == Argument::dir_fd ? call.integer(0) : AT_FDCWD;
}
Address path_of(const Call& call) { return call.address(*call.description.find_if(is_path)); }

/// Nothing unless the call's path leads to a FIFO with a name.
std::optional<FileIdentity> fifo_of(const Call& call) {
  struct stat file{};
  const bool exists = kernel(SYS_newfstatat, directory_of(call), path_of(call), &file, 0) == 0;
  return exists && is_named_fifo(file) ? std::optional(FileIdentity{file.st_dev, file.st_ino}) : std::nullopt;
}

/// An empty FIFO reads as ended unless somebody has it open for writing. With no buffer, no data can be lost.
bool has_had_writer(int fifo) { return events_of(fifo, POLLIN) != 0 || kernel(SYS_read, fifo, nullptr, 1) != 0; }

long open_fifo(Call& call, FileIdentity identity, int flags) {
  const auto open = [&] {
    return unless(-ENXIO, kernel(SYS_openat, directory_of(call), path_of(call), flags | O_NONBLOCK, 0));
  };
  TurnWait wait(call, Awaits::change, TurnWait::OnSignal::restarts_if_asked);
  if (!shared_turns().fifos.contains(identity)) wait.widen_reach(Reach::outside);
  Attempt opened = open();
  if (!opened) {
    ++shared_turns().writers_in_open;
    opened = wait.until(0, open);
    --shared_turns().writers_in_open;
  }
  const auto fifo = static_cast<int>(*opened);
  if (failed(fifo)) return fifo;
  if ((flags & O_ACCMODE) == O_RDONLY && !has_had_writer(fifo)) {
    HeldTurn(call.thread)->tasks.note_change();
    const long result = wait.until(0, [&] { return has_had_writer(fifo) ? Attempt(0) : std::nullopt; });
    if (result != 0) {
      kernel(SYS_close, fifo);
      return result;
    }
  }
  kernel(SYS_fcntl, fifo, F_SETFL, flags);
  return fifo;
}

}  // namespace

long make_node_in_turn(Call& call) {
  const long result = call.run_in_kernel();
  if (const std::optional<FileIdentity> fifo = result == 0 ? fifo_of(call) : std::nullopt)
    shared_turns().fifos.add(*fifo);
  return result;
}

long try_to_open(Call& call) {
  const int flags = call.number == SYS_creat ? O_WRONLY : flags_of_open(call);
  // A task that is alone, and has no timer, may as well wait in the kernel.
  const std::span tasks = shared_turns().tasks.all();
  const bool has_company = tasks.size() > 1 || tasks.front().timers_due != turns::never;
  if (has_company && (flags & (O_NONBLOCK | O_PATH | O_DIRECTORY | O_EXCL | O_RDWR)) == 0) {
    if (const std::optional<FileIdentity> fifo = fifo_of(call)) return open_fifo(call, *fifo, flags);
  }
  const long result = call.run_in_kernel();
  // Natively a writer counts from the moment at which it starts to wait. Here it must first get a turn to try again.
  if (shared_turns().writers_in_open != 0 && !failed(result) && is_pipe(static_cast<int>(result))) {
    HeldTurn(call.thread)->tasks.note_change();
    yield_turn(call.thread);
  }
  return result;
}

}  // namespace whittle::engine
