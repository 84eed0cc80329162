#include "engine/runtime/syscalls/turn_polls.h"

#include <poll.h>
#include <sys/epoll.h>

#include "engine/runtime/schedule/unrepeatable.h"
#include "engine/runtime/syscalls/channels.h"

namespace whittle::engine {
namespace {

/// Once an input has been found empty, the moment at which it stops being so shows in the count, even if nobody reads.
void note_arrival(Thread& thread, int descriptor) {
  if (channel_of(thread, descriptor) != Channel::inherited || !is_pipe(descriptor)) return;
  if (events_of(descriptor, POLLIN) != 0) note_unrepeatable(thread, "polled its input until something came");
}

/// `for_each_watched` calls its argument with each descriptor. `prepare` comes before each try but the first.
long wait_for_any(Call& call, auto for_each_watched, auto prepare) {
  TurnWait wait(call, Awaits::change, TurnWait::OnSignal::fails);
  if (!wait.read_arguments()) return call.run_in_kernel();
  const auto attempt = [&] {
    timespec zero{};
    const long ready = try_call(call, call.number, with_no_time(call, zero));
    if (ready > 0 && shared_turns().has_polled_inherited)
      for_each_watched([&](int descriptor) { note_arrival(call.thread, descriptor); });
    return unless(0, ready);
  };
  if (const Attempt result = attempt()) return *result;
  for_each_watched([&](int descriptor) { wait.widen_reach(reach_of(channel_of(call.thread, descriptor))); });
  const long result = wait.until(0, [&] {
    prepare();
    return attempt();
  });
  // A call that fails leaves what it was given.
  if (failed(result)) prepare();
  wait.write_back_timeout();
  return result;
}

}  // namespace

long try_to_poll(Call& call) {
  const auto for_each_watched = [&](auto use) {
    for (uint32_t index = 0; index < static_cast<uint32_t>(call[1]); ++index) {
      use(read_program<pollfd>(call.address(0) + (index * sizeof(pollfd))).value_or(pollfd{-1}).fd);
    }
  };
  return wait_for_any(call, for_each_watched, [] {});
}

long try_to_select(Call& call) {
  constexpr int most_descriptors = 1 << 20;
  const int count = std::clamp(call.integer(0), 0, most_descriptors);
  // Each try overwrites the three sets.
  std::array<std::vector<uint8_t>, 3> sets;
  for (size_t set = 0; set < sets.size(); ++set) {
    if (call[set + 1] == 0) continue;
    sets[set].resize((count + 7) / 8);
    sets[set].resize(read_program_bytes(call.address(set + 1), sets[set].data(), sets[set].size()));
  }
  const auto for_each_watched = [&](auto use) {
    for (const std::vector<uint8_t>& set : sets) {
      for (int descriptor = 0; descriptor < std::min<int64_t>(count, 8 * std::ssize(set)); ++descriptor) {
        if ((set[descriptor / 8] >> (descriptor % 8) & 1) != 0) use(descriptor);
      }
    }
  };
  return wait_for_any(call, for_each_watched, [&] {
    for (size_t set = 0; set < sets.size(); ++set)
      write_program_bytes(call.address(set + 1), sets[set].data(), sets[set].size());
  });
}

long try_to_take_events(Call& call) {
  return wait_for_any(call, [&](auto use) { use(call.integer(0)); }, [] {});
}

long note_what_is_watched(Call& call) {
  const long result = call.run_in_kernel();
  if (result != 0 || call.integer(1) == EPOLL_CTL_DEL) return result;
  Thread& thread = call.thread;
  set_channel(thread, call.integer(0),
              std::max(channel_of(thread, call.integer(0)), channel_of(thread, call.integer(2))));
  return 0;
}

}  // namespace whittle::engine
