#include "base/child.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <future>
#include <thread>

#include "base/descriptor.h"
#include "base/process.h"

namespace whittle {
namespace {

using namespace std::chrono_literals;

ChildPlan script(const std::string& text) { return {.executable = "/bin/sh", .arguments = {"sh", "-c", text}}; }

class MemoryFile {
 public:
  [[nodiscard]] int get() const { return file_.get(); }
  [[nodiscard]] std::string text() const { return read_file("/proc/self/fd/" + std::to_string(get())); }

 private:
  Descriptor file_{memfd_create("test", MFD_CLOEXEC)};
};

TEST(Ending, IsPutIntoWords) {
  EXPECT_EQ(Child(script("exit 3")).wait().text(), "ended with status 3");
  EXPECT_EQ(Child(script("exit 3")).wait().text("exited"), "exited with status 3");
  EXPECT_EQ(Child(script("kill -KILL $$")).wait().text(), "was killed by signal 9 (Killed)");
  EXPECT_EQ((Ending{137, 9, 1500ms}).text(), "ran past its timeout of 1.5 s");
}

TEST(Ending, TellsAKillFromOutsideFromTheProgramsOwnFault) {
  EXPECT_TRUE((Ending{128 + SIGKILL, SIGKILL}).was_stopped_from_outside());
  EXPECT_TRUE((Ending{.status = 128 + SIGTERM}).was_stopped_from_outside());
  EXPECT_FALSE((Ending{128 + SIGSEGV, SIGSEGV}).was_stopped_from_outside());
  EXPECT_FALSE((Ending{.status = 1}).was_stopped_from_outside());
  EXPECT_FALSE((Ending{128 + SIGKILL, SIGKILL, 1s}).was_stopped_from_outside());
}

TEST(Child, ReportsWhyItsExecFailed) {
  const Child child({.executable = "/etc/passwd", .arguments = {"passwd"}});
  ASSERT_TRUE(child.start_failure());
  EXPECT_TRUE(child.start_failure()->process_was_made);
  EXPECT_EQ(child.start_failure()->error_number, EACCES);
}

TEST(Child, ATimeoutKillsItsDescendantsToo) {
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe2(ends.data(), O_CLOEXEC), 0);
  const Descriptor reader(ends[0]);
  Descriptor writer(ends[1]);
  ChildPlan plan = script("sleep 600 & wait");
  plan.streams[1] = writer.get();
  plan.timeout = 100ms;
  Child child(plan);
  writer.close();
  char byte = 0;
  EXPECT_EQ(read(reader.get(), &byte, 1), 0);  // The pipe ends only when `sleep` has.
  EXPECT_EQ(child.wait().timeout_reached, 100ms);
}

/// Lets this thread and its children each keep the CPU until they block. Linux honours the slice from 6.12 on.
void take_long_turns() {
  struct {  // The kernel's `sched_attr`, whose header clashes with <sched.h>.
    uint32_t size = 48;
    uint32_t policy = SCHED_BATCH;
    std::array<uint64_t, 2> flags_and_priorities{};
    uint64_t slice_ns = 100'000'000;
    std::array<uint64_t, 2> deadline_and_period{};
  } attributes;
  syscall(SYS_sched_setattr, 0, &attributes, 0);
}

/// The command signals us as its first act, before the thread that started it has had the CPU again.
void be_terminated_by_a_new_child(int output) {
  cpu_set_t one_cpu{};
  CPU_SET(sched_getcpu(), &one_cpu);
  sched_setaffinity(0, sizeof one_cpu, &one_cpu);
  std::thread([&] {
    take_long_turns();
    ChildPlan plan = script("sleep 8 & kill -TERM $PPID; wait");
    plan.streams = {output, output, output};
    plan.timeout = 600s;
    Child(plan).wait();
  }).join();
}

TEST(ChildDeathTest, ItsGroupDiesWithUsFromTheFirstMoment) {
  for (int round = 0; round < 5; ++round) {
    std::array<int, 2> ends{};
    ASSERT_EQ(pipe2(ends.data(), O_CLOEXEC), 0);
    const Descriptor reader(ends[0]);
    Descriptor writer(ends[1]);
    const auto start = std::chrono::steady_clock::now();
    EXPECT_EXIT(be_terminated_by_a_new_child(writer.get()), testing::KilledBySignal(SIGTERM), "");
    writer.close();
    char byte = 0;
    EXPECT_EQ(read(reader.get(), &byte, 1), 0);  // The pipe ends only when `sleep` has.
    ASSERT_LT(std::chrono::steady_clock::now() - start, 7s);
  }
}

TEST(Child, HasNotTimedOutIfItsEndWasSeenInTime) {
  ChildPlan plan = script("true");
  plan.timeout = 1s;
  Child child(plan);
  child.await_end();
  std::this_thread::sleep_for(1100ms);
  EXPECT_TRUE(child.wait().succeeded());
}

TEST(Child, EachThreadHasItsOwnTimeout) {
  const auto start = [](const char* text, std::chrono::milliseconds timeout) {
    return std::async(std::launch::async, [=] { return run_process({"sh", "-c", text}, {.timeout = timeout}).ending; });
  };
  auto patient = start("sleep 0.3", 600s);
  auto hasty = start("sleep 600", 20ms);
  EXPECT_TRUE(hasty.get().timed_out());
  EXPECT_TRUE(patient.get().succeeded());
}

TEST(Child, TakesOurSignalsOnlyWhileItRuns) {
  ChildPlan plan = script("exec sleep 600");
  plan.takes_our_signals = true;
  Child child(plan);
  raise(SIGUSR1);
  EXPECT_EQ(child.wait().signal, SIGUSR1);
  EXPECT_EQ(std::signal(SIGUSR1, SIG_DFL), SIG_DFL);
}

TEST(Child, IgnoresWhatWeIgnore) {
  ChildPlan plan = script("kill -HUP $$");
  plan.takes_our_signals = true;
  const auto earlier = std::signal(SIGHUP, SIG_IGN);
  EXPECT_TRUE(Child(plan).wait().succeeded());
  std::signal(SIGHUP, earlier);
}

TEST(Child, GetsADescriptorPastItsLimit) {
  rlimit earlier{};
  getrlimit(RLIMIT_NOFILE, &earlier);
  const rlimit low{64, earlier.rlim_max};
  const MemoryFile file;
  ChildPlan plan = script("ulimit -n >/proc/self/fd/64");
  plan.extra_descriptors = {{file.get(), 64}};
  setrlimit(RLIMIT_NOFILE, &low);
  Child(plan).wait();
  setrlimit(RLIMIT_NOFILE, &earlier);
  EXPECT_EQ(file.text(), "64\n");
}

TEST(Child, CanTakeOurInputAsItsOutput) {
  const MemoryFile first;
  const MemoryFile second;
  const Descriptor our_input(dup(STDIN_FILENO));
  dup2(first.get(), STDIN_FILENO);
  ChildPlan plan = script("echo words");
  plan.streams = {second.get(), STDIN_FILENO, STDERR_FILENO};
  Child(plan).wait();
  dup2(our_input.get(), STDIN_FILENO);
  EXPECT_EQ(first.text(), "words\n");
  EXPECT_EQ(second.text(), "");
}

TEST(Child, IsKilledIfNobodyWaitsForIt) {
  const pid_t pid = Child(script("exec sleep 600")).pid();
  EXPECT_FALSE(std::filesystem::exists("/proc/" + std::to_string(pid)));
}

TEST(Child, IsTimedFromItsExecToItsEnd) {
  const auto before = std::chrono::steady_clock::now();
  Child child(script("sleep 0.05"));
  child.wait();
  EXPECT_GE(child.wall_time(), 50ms);
  EXPECT_LE(child.wall_time(), std::chrono::steady_clock::now() - before);
  EXPECT_GT(child.resources().ru_maxrss, 0);
}

}  // namespace
}  // namespace whittle
