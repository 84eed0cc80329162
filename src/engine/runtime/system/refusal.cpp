#include "engine/runtime/system/refusal.h"

#include "engine/runtime/counting/arena.h"
#include "engine/runtime/system/kernel.h"

namespace whittle::engine {

void post_notice(protocol::Notice& notice, std::string_view message, int error_number) {
  if (notice.times.fetch_add(1) != 0) return;
  notice.error_number = error_number;
  notice.text[message.copy(notice.text.data(), notice.text.size() - 1)] = '\0';
}

void refuse(std::string_view reason, int error_number) {
  if (arena::is_open()) {
    post_notice(arena::header().failure, reason, error_number);
    arena::ring_doorbell();
  } else {
    kernel(SYS_write, 2, reason.data(), reason.size());
    kernel(SYS_write, 2, "\n", 1);
  }
  for (;;) kernel(SYS_exit_group, 125);
}

void refuse_for_memory() {
  refuse("the engine could not reserve memory beside the program's; raise or remove any limit such as `ulimit -v`");
}

void broken(std::string_view what) {
  refuse(text("the engine broke an invariant (", what, "); please report this, and use --engine cachegrind meanwhile"));
}

}  // namespace whittle::engine
