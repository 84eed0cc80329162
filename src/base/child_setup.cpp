#include "base/child_setup.h"

#include <fcntl.h>
#include <sys/prctl.h>

#include <csignal>

#include "base/error.h"

namespace whittle {
namespace {

/// With SIGCHLD inherited as ignored, the kernel discards a child's exit status. Returns whether it was.
bool stop_ignoring_children() {
  static const bool was_ignored = std::signal(SIGCHLD, SIG_DFL) == SIG_IGN;
  return was_ignored;
}

}  // namespace

Descriptor copy_for_child(int number) {
  Descriptor copy(fcntl(number, F_DUPFD_CLOEXEC, 3));
  if (!copy) throw could_not_measure("cannot open a stream for a child process: {}", errno_text());
  return copy;
}

std::vector<char*> as_c_strings(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

ChildSetup::ChildSetup(std::array<int, 3> streams, Path directory, bool own_group)
    : streams_(streams),
      directory_(std::move(directory)),
      own_group_(own_group),
      ignores_children_(stop_ignoring_children()) {}

bool ChildSetup::apply() const {
  if (ignores_children_) std::signal(SIGCHLD, SIG_IGN);
  if (own_group_) {
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);  // Ctrl-C does not reach another group.
  }
  for (int number = 0; number < 3; ++number) {
    if (streams_[number] >= 0) dup2(streams_[number], number);
  }
  return directory_.empty() || chdir(directory_.c_str()) == 0;
}

}  // namespace whittle
