#include "engine/runtime/arena/file_paths.h"

#include <sys/stat.h>

#include "engine/runtime/arena/await_answer.h"
#include "engine/runtime/arena/run_state.h"
#include "engine/runtime/system/text.h"

namespace whittle::engine {
namespace {

RunState::Root current_root() {
  struct statx root{};
  if (!failed(kernel(SYS_statx, AT_FDCWD, "/", 0, STATX_INO | STATX_MNT_ID, &root))) {
    return {root.stx_mnt_id, (uint64_t{root.stx_dev_major} << 32) | root.stx_dev_minor, root.stx_ino};
  }
  struct stat status{};  // Older kernels lack that call, and older containers forbid it.
  kernel(SYS_stat, "/", &status);
  return {0, status.st_dev, status.st_ino};
}

/// The first to call this is the first runtime, before any program can have changed its root.
bool has_launchers_root() {
  const RunState::Root root = current_root();
  if (!run_state->launchers_root) run_state->launchers_root = root;
  return run_state->launchers_root == root;
}

FilePaths ask_launcher(long descriptor, const struct stat& status, const std::string& own) {
  protocol::PathQuery& query = header().path_query;
  const SharedLockGuard guard(run_state->query_lock);
  // The last to ask may have been killed while the launcher was still at work on its query.
  if (!await_answer(query)) return {.own = own};
  query.descriptor = static_cast<int32_t>(descriptor);
  query.device = status.st_dev;
  query.inode = status.st_ino;
  query.own_path[own.copy(query.own_path.data(), query.own_path.size() - 1)] = '\0';
  give_sign_of_life(protocol::path_askers_byte);
  ++query.asked;
  ring_doorbell();
  const bool is_answered = await_answer(query);
  withdraw_sign_of_life(protocol::path_askers_byte);
  return is_answered ? FilePaths{query.own_path.data(), query.launchers_path.data()} : FilePaths{.own = own};
}

}  // namespace

FilePaths paths_of(long descriptor) {
  const std::string own = descriptor_path(descriptor);
  if (has_launchers_root() && !own.empty()) return {own, own};
  struct stat status{};
  if (failed(kernel(SYS_fstat, descriptor, &status))) return {};
  FilePaths paths = ask_launcher(descriptor, status, own);
  if (paths.launchers.empty()) paths.launchers = text("[file of ", status.st_size, " bytes]");
  return paths;
}

}  // namespace whittle::engine
