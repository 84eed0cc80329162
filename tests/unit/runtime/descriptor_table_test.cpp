#include "engine/runtime/files/descriptor_table.h"

#include <gtest/gtest.h>

#include "base/descriptor.h"
#include "unit/runtime/as_runtime.h"

namespace whittle::engine {
namespace {

using Kind = OpenFile::Kind;

Descriptor opened(const char* path, int flags = O_RDONLY) { return Descriptor(open(path, flags)); }

TEST(DescriptorTable, AsksTheKernelWhatADescriptorIs) {
  DescriptorTable table;
  const Descriptor random = opened("/dev/urandom");
  const Descriptor by_another_name = opened(("/dev/fd/" + std::to_string(random.get())).c_str());
  const Descriptor for_writing = opened("/dev/urandom", O_WRONLY);
  const Descriptor zeros = opened("/dev/zero");
  EXPECT_EQ(table.known(random.get()), nullptr);
  EXPECT_EQ(table.find(random.get())->kind, Kind::random_device);
  EXPECT_EQ(table.find(by_another_name.get())->kind, Kind::random_device);
  EXPECT_EQ(table.find(for_writing.get())->kind, Kind::ordinary);
  EXPECT_EQ(table.find(zeros.get())->kind, Kind::ordinary);
  EXPECT_EQ(table.find(987), nullptr);
}

TEST(DescriptorTable, DuplicatesShareTheirFileAndOutliveEachOther) {
  DescriptorTable table;
  table.add(500, {Kind::timer});
  table.duplicate(500, 70'000);
  table.known(500)->timer.deadline = 7;
  EXPECT_EQ(table.timers(), (std::set{500, 70'000}));
  table.forget(3, 600);
  EXPECT_EQ(table.known(500), nullptr);
  EXPECT_EQ(table.known(70'000)->timer.deadline, 7);
  table.duplicate(987, 70'000);
  EXPECT_EQ(table.known(70'000), nullptr);
  EXPECT_TRUE(table.timers().empty());
}

TEST(DescriptorTable, AnExecKeepsWhatTheKernelKeeps) {
  const Descriptor first = opened("/");
  const Descriptor second(dup(first.get()));
  const Descriptor closing = opened("/", O_RDONLY | O_CLOEXEC);
  DescriptorTable before;
  before.own = {1024, 1030};
  before.add(first.get(), {.kind = Kind::listed_directory, .listing = {'a', 'b'}, .listing_position = 1});
  before.duplicate(first.get(), second.get());
  before.add(closing.get(), {Kind::standard_stream});
  ExecArchive saved;
  before.carry_over(saved);

  DescriptorTable after;
  ExecArchive restored(saved.bytes());
  after.carry_over(restored);
  EXPECT_EQ(after.own.runtime, 1030);
  ASSERT_NE(after.known(first.get()), nullptr);
  EXPECT_EQ(after.known(first.get()), after.known(second.get()));
  EXPECT_EQ(after.known(first.get())->listing, (std::vector{'a', 'b'}));
  EXPECT_EQ(after.known(first.get())->listing_position, 1);
  EXPECT_EQ(after.known(closing.get()), nullptr);
}

TEST(DescriptorTable, AChildSharesItOnlyWithCloneFiles) {
  const AsRuntime runtime;
  ThreadFiles parent;
  parent.start({});
  LockedFiles(parent)->add(500, {Kind::timer});
  ThreadFiles thread;
  thread.inherit(parent, {.flags = CLONE_VM | CLONE_FILES});
  ThreadFiles child;
  child.inherit(parent, {.flags = CLONE_VM});
  ThreadFiles unshared;
  unshared.inherit(parent, {.flags = CLONE_VM | CLONE_FILES});
  unshared.unshare();

  LockedFiles(child)->known(500)->timer.deadline = 7;
  LockedFiles(child)->forget(500, 500);
  EXPECT_EQ(LockedFiles(parent)->known(500)->timer.deadline, 7);
  LockedFiles(thread)->forget(500, 500);
  EXPECT_EQ(LockedFiles(parent)->known(500), nullptr);
  EXPECT_NE(LockedFiles(unshared)->known(500), nullptr);
}

}  // namespace
}  // namespace whittle::engine
