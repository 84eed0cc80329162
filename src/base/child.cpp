#include "base/child.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "base/error.h"

namespace whittle {
namespace {

/// With SIGCHLD inherited as ignored, the kernel would discard a child's exit status. Returns whether it was ignored.
bool stop_ignoring_children() {
  static const bool was_ignored = std::signal(SIGCHLD, SIG_DFL) == SIG_IGN;
  return was_ignored;
}

/// Pointers into `strings` and then a null one, as `execve` takes them.
std::vector<char*> as_c_strings(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

/// Holds back this thread's signals for its own lifetime.
class SignalsBlocked {
 public:
  SignalsBlocked() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &earlier_mask_);
  }
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;
  ~SignalsBlocked() { restore_mask(); }

  void restore_mask() const { pthread_sigmask(SIG_SETMASK, &earlier_mask_, nullptr); }

 private:
  sigset_t earlier_mask_{};
};

// The functions from here to `become_program` run in the child. It shares our memory, where other threads may hold
// locks, so they make system calls and allocate nothing.

void place_extra_descriptors(const std::vector<ExtraDescriptor>& descriptors) {
  if (descriptors.empty()) return;
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  rlimit raised = limit;
  for (const ExtraDescriptor& extra : descriptors)
    raised.rlim_cur = std::max<rlim_t>(raised.rlim_cur, extra.number + 1);
  setrlimit(RLIMIT_NOFILE, &raised);
  for (const ExtraDescriptor& extra : descriptors) dup2(extra.ours, extra.number);
  setrlimit(RLIMIT_NOFILE, &limit);
}

void place_streams(std::array<int, 3> sources) {
  // A source that is itself a standard stream is copied first, so that placing another stream cannot overwrite it.
  for (int stream = 0; stream < 3; ++stream) {
    if (sources[stream] < 3 && sources[stream] != stream) sources[stream] = fcntl(sources[stream], F_DUPFD_CLOEXEC, 3);
  }
  for (int stream = 0; stream < 3; ++stream) {
    if (sources[stream] != stream) dup2(sources[stream], stream);
  }
}

/// What the child needs before its exec, and what it reports back.
struct ExecContext {
  const ChildPlan& plan;
  std::vector<char*> arguments;
  std::vector<char*> variables;  ///< Empty for our own environment.
  bool ignores_children = false;
  DiesWithUs* dies_with_us = nullptr;

  Child::Time exec_time;
  int exec_error = 0;
};

[[noreturn]] void become_program(ExecContext& context, const SignalsBlocked& blocked) {
  const ChildPlan& plan = context.plan;
  if (context.ignores_children) std::signal(SIGCHLD, SIG_IGN);
  if (plan.timeout) {
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);  // No handler of ours can pass on a SIGKILL.
  }
  // The parent would be too late: before it runs again, another of its threads may take a signal that ends them all.
  if (context.dies_with_us != nullptr) context.dies_with_us->set_group(getpid());
  place_extra_descriptors(plan.extra_descriptors);
  place_streams(plan.streams);
  if (plan.directory.empty() || chdir(plan.directory.c_str()) == 0) {
    char* const* const variables = context.variables.empty() ? environ : context.variables.data();
    blocked.restore_mask();
    context.exec_time = std::chrono::steady_clock::now();
    if (const Path* const path = std::get_if<Path>(&plan.executable)) {
      execve(path->c_str(), context.arguments.data(), variables);
    } else {
      fexecve(std::get<int>(plan.executable), context.arguments.data(), variables);
    }
  }
  context.exec_error = errno;
  _exit(127);
}

/// The child runs on our stack. In a function of its own, it cannot overwrite the caller's variables.
[[gnu::noinline]] pid_t start_program(ExecContext& context, const SignalsBlocked& blocked) {
  const pid_t child = vfork();  // NOLINT(bugprone-unsafe-functions): child.h gives the reasons.
  if (child == 0) become_program(context, blocked);
  return child;
}

}  // namespace

Child::Child(const ChildPlan& plan) : timeout_(plan.timeout) {
  ExecContext context{.plan = plan,
                      .arguments = as_c_strings(plan.arguments),
                      .variables = plan.environment ? as_c_strings(*plan.environment) : std::vector<char*>(),
                      .ignores_children = stop_ignoring_children()};
  if (timeout_) deadline_.emplace();
  if (timeout_ && !plan.takes_our_signals) context.dies_with_us = &dies_with_us_.emplace();

  // Signals wait until there is a child to pass them to. Forwarding starts only after the exec, so that a signal
  // that we ignore, as under nohup, is ignored by the program too.
  const SignalsBlocked blocked;
  const pid_t child = start_program(context, blocked);
  if (child < 0) {
    start_failure_ = {.process_was_made = false, .error_number = errno};
    return;
  }
  if (context.exec_error != 0) {
    dies_with_us_.reset();
    waitpid(child, nullptr, 0);
    start_failure_ = {.process_was_made = true, .error_number = context.exec_error};
    return;
  }
  pid_ = child;
  exec_time_ = context.exec_time;
  if (timeout_) deadline_->start(pid_, *timeout_);
  if (plan.takes_our_signals) forwarding_.emplace(pid_, timeout_.has_value(), plan.witness);
}

Child::~Child() {
  if (pid_ < 0) return;
  kill();
  TEMP_FAILURE_RETRY(waitpid(pid_, nullptr, 0));
}

void Child::kill() const {
  if (pid_ > 0) ::kill(timeout_ ? -pid_ : pid_, SIGKILL);
}

bool Child::look_for_end(int options) {
  siginfo_t info{};
  const bool failed = TEMP_FAILURE_RETRY(waitid(P_PID, pid_, &info, WEXITED | WNOWAIT | options)) != 0;
  const bool ended = failed || info.si_pid != 0;  // `wait` reports a failure.
  if (ended && deadline_) deadline_->cancel();
  return ended;
}

bool Child::has_ended() { return look_for_end(WNOHANG); }

void Child::await_end() { look_for_end(0); }

Ending Child::wait() {
  await_end();
  end_time_ = std::chrono::steady_clock::now();
  // Once the child is reaped its number may go to another process, so the handlers have to forget it first.
  forwarding_.reset();
  dies_with_us_.reset();
  const pid_t child = std::exchange(pid_, -1);
  int status = 0;
  if (wait4(child, &status, 0, &resources_) < 0) {
    throw could_not_measure("cannot learn how a child process ended: {}", errno_text());
  }
  Ending ending = Ending::of_wait_status(status);
  if (deadline_ && deadline_->was_reached()) ending.timeout_reached = timeout_;
  return ending;
}

}  // namespace whittle
