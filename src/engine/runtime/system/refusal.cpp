#include "engine/runtime/system/refusal.h"

#include "engine/runtime/system/kernel.h"
#include "engine/runtime/system/lock.h"

namespace whittle::engine {

void ring_doorbell() {
  ++header().doorbell;
  wake_all(header().doorbell);
}

void post_notice(protocol::Notice& notice, std::initializer_list<std::string_view> message, int error_number) {
  if (notice.times.fetch_add(1) != 0) return;
  notice.error_number = error_number;
  size_t length = 0;
  for (const std::string_view part : message)
    length += part.copy(&notice.text[length], notice.text.size() - 1 - length);
  notice.text[length] = '\0';
}

void note_unrepeatable_call(long number) {
  auto& calls = header().unrepeatable_calls;
  calls[std::min<uint64_t>(number, calls.size() - 1)] = 1;
}

void refuse(std::initializer_list<std::string_view> reason, int error_number) {
  constexpr int could_not_measure = 125;
  if (arena_header != nullptr) {
    post_notice(header().failure, reason, error_number);
    ring_doorbell();
  } else {
    for (const std::string_view part : reason) kernel(SYS_write, 2, part.data(), part.size());
    kernel(SYS_write, 2, "\n", 1);
  }
  for (;;) kernel(SYS_exit_group, could_not_measure);
}

void refuse_for_memory() {
  refuse("the engine could not reserve memory beside the program's; raise or remove any limit such as `ulimit -v`");
}

}  // namespace whittle::engine
