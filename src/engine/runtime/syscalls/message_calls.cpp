#include "engine/runtime/syscalls/message_calls.h"

#include <sys/socket.h>

#include "engine/runtime/schedule/virtual_ids.h"

namespace whittle::engine {
namespace {

/// Where the IDs are among a message's control data, as offsets.
std::vector<size_t> find_ids(const msghdr& message) {
  std::vector<size_t> offsets;
  for (size_t offset = 0; offset < message.msg_controllen;) {
    cmsghdr part{};
    read_program_bytes(address_of(message.msg_control) + offset, &part, sizeof part);
    if (part.cmsg_len < sizeof part || part.cmsg_len > message.msg_controllen - offset) break;
    if (part.cmsg_level == SOL_SOCKET && part.cmsg_type == SCM_CREDENTIALS &&
        part.cmsg_len == CMSG_LEN(sizeof(ucred))) {
      offsets.push_back(offset + CMSG_LEN(offsetof(ucred, pid)));
    }
    offset += CMSG_ALIGN(part.cmsg_len);
  }
  return offsets;
}

void show_virtual_ids(Address message_at) {
  const msghdr message = read_program<msghdr>(message_at).value_or(msghdr{});
  for (const size_t offset : find_ids(message)) {
    edit_program<int>(address_of(message.msg_control) + offset, [](int& id) { id = virtual_id(id); });
  }
}

/// Sends a copy with real IDs, since the program's own may be read-only. Nothing where the message has no ID.
std::optional<long> send_with_real_ids(Call& call, Address message_at, uint64_t flags) {
  constexpr size_t most_control_bytes = 1U << 20;
  msghdr message = read_program<msghdr>(message_at).value_or(msghdr{});
  const std::vector<size_t> offsets = find_ids(message);
  if (offsets.empty() || message.msg_controllen > most_control_bytes) return std::nullopt;
  std::vector<int> control(align_up(message.msg_controllen, sizeof(int)) / sizeof(int));
  read_program_bytes(address_of(message.msg_control), control.data(), message.msg_controllen);
  for (const size_t offset : offsets) control[offset / sizeof(int)] = real_id(control[offset / sizeof(int)]);
  message.msg_control = control.data();
  return make_interruptible_call(call.thread, SYS_sendmsg, {call[0], as_word(&message), flags});
}

}  // namespace

long send_message(Call& call) {
  const std::optional<long> result = send_with_real_ids(call, call.address(1), call[2]);
  return result ? *result : call.run();
}

// The kernel stops at a later message with a virtual ID, and the program then sends that one as its first.
long send_messages(Call& call) {
  const std::optional<long> size =
      call.integer(2) == 0 ? std::nullopt : send_with_real_ids(call, call.address(1), call[3]);
  if (!size) return call.run();
  if (failed(*size)) return *size;
  const long error = write_program(call.address(1) + offsetof(mmsghdr, msg_len), static_cast<uint32_t>(*size));
  return error != 0 ? error : 1;
}

long receive_message(Call& call) {
  const long result = call.run();
  if (!failed(result)) show_virtual_ids(call.address(1));
  return result;
}

long receive_messages(Call& call) {
  const long count = call.run();
  for (long index = 0; index < count; ++index) show_virtual_ids(call.address(1) + (index * sizeof(mmsghdr)));
  return count;
}

}  // namespace whittle::engine
