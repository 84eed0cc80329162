#include "engine/runtime/syscalls/message_calls.h"

#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <climits>

#include "engine/runtime/schedule/unrepeatable.h"
#include "engine/runtime/schedule/virtual_clock.h"
#include "engine/runtime/schedule/virtual_ids.h"
#include "engine/runtime/syscalls/paths.h"

namespace whittle::engine {
namespace {

// ---- Addresses ----

/// Nothing for an address that the kernel can have as it is. A real ID is never longer than a virtual one.
std::optional<sockaddr_un> with_real_ids(Address place, uint32_t size) {
  sockaddr_un address{};
  if (!settings().hermetic || place == Address::null || size > sizeof address) return std::nullopt;
  if (read_program_bytes(place, &address, size) != size || address.sun_family != AF_UNIX) return std::nullopt;
  const std::string_view given(address.sun_path, std::ranges::find(address.sun_path, '\0'));
  const std::string real = socket_path_with_real_ids(given);
  if (real == given) return std::nullopt;
  std::ranges::fill(address.sun_path, '\0');
  real.copy(address.sun_path, sizeof address.sun_path);
  return address;
}

/// The address's size is the next argument.
long run_with_address_at(Call& call, size_t position) {
  const std::optional<sockaddr_un> address = with_real_ids(call.address(position), call.integer(position + 1));
  if (address) call[position] = as_word(&*address);
  return call.run();
}

// ---- Control data ----

/// One part of a message's control data, of the level SOL_SOCKET.
struct ControlPart {
  int type;
  size_t offset;  ///< Of its content, within the control data.
  size_t size;

  [[nodiscard]] bool is_credentials() const { return type == SCM_CREDENTIALS && size == sizeof(ucred); }
  [[nodiscard]] bool is_time() const {
    return type == SO_TIMESTAMP_OLD || type == SO_TIMESTAMPNS_OLD || type == SO_TIMESTAMPING_OLD ||
           type == SO_TIMESTAMP_NEW || type == SO_TIMESTAMPNS_NEW || type == SO_TIMESTAMPING_NEW;
  }
};
static_assert(offsetof(ucred, pid) == 0);

std::vector<ControlPart> control_parts(const msghdr& message) {
  std::vector<ControlPart> parts;
  for (size_t offset = 0; offset < message.msg_controllen;) {
    cmsghdr part{};
    read_program_bytes(address_of(message.msg_control) + offset, &part, sizeof part);
    if (part.cmsg_len < sizeof part || part.cmsg_len > message.msg_controllen - offset) break;
    if (part.cmsg_level == SOL_SOCKET)
      parts.push_back({part.cmsg_type, offset + sizeof part, part.cmsg_len - sizeof part});
    offset += CMSG_ALIGN(part.cmsg_len);
  }
  return parts;
}

/// Returns whether that has changed anything.
bool make_real(const Thread& thread, const ControlPart& part, std::span<int> control) {
  bool has_changed = false;
  const std::span words = control.subspan(part.offset / sizeof(int), part.size / sizeof(int));
  if (part.is_credentials() && settings().hermetic) {
    words.front() = real_id(words.front());
    has_changed = true;
  }
  for (int& descriptor : part.type == SCM_RIGHTS ? words : std::span<int>()) {
    if (LockedFiles(thread.files)->timers().contains(descriptor)) {
      note_unrepeatable(thread, "sent a timerfd, which goes off only while the sender has it open");
    }
    if (!thread.files.own().contains(descriptor)) continue;
    descriptor = closed_descriptor;
    has_changed = true;
  }
  return has_changed;
}

// ---- Messages ----

/// A message as the kernel must get it. It is a copy, since the program's own may be read-only.
class RealMessage {
 public:
  RealMessage(const Thread& thread, Address place)
      : message_(read_program<msghdr>(place).value_or(msghdr{})),
        address_(with_real_ids(address_of(message_.msg_name), message_.msg_namelen)) {
    constexpr size_t most_control_bytes = 1U << 20;
    if (message_.msg_controllen > most_control_bytes) return;
    control_.resize(align_up(message_.msg_controllen, sizeof(int)) / sizeof(int));
    const size_t size = read_program_bytes(address_of(message_.msg_control), control_.data(), message_.msg_controllen);
    if (size != message_.msg_controllen) return;
    for (const ControlPart& part : control_parts(message_)) has_own_control_ |= make_real(thread, part, control_);
  }

  [[nodiscard]] bool differs() const { return address_ || has_own_control_; }

  long send(Call& call, uint64_t flags) {
    if (address_) message_.msg_name = &*address_;
    if (has_own_control_) message_.msg_control = control_.data();
    return make_interruptible_call(call.thread, SYS_sendmsg, {call[0], as_word(&message_), flags});
  }

 private:
  msghdr message_;
  std::optional<sockaddr_un> address_;
  std::vector<int> control_;
  bool has_own_control_ = false;
};

/// The kernel looks at the timeout of `recvmmsg` only after each message, and writes back how much is left.
long run_with_batch_timeout(Call& call) {
  const Address place = call.address(4);
  const std::optional<timespec> timeout = read_program<timespec>(place);
  if (!timeout) return call.run();
  const int64_t begin = read_virtual_time(call.thread);
  const long count = call.run();
  if (count <= 0) return count;
  if (to_nanoseconds(read_program<timespec>(place).value_or(*timeout)) == 0) {
    advance_virtual_time_to(begin + to_nanoseconds(*timeout));
  } else {
    write_program(place, *timeout);  // A wait that ends early takes no virtual time.
  }
  return count;
}

void finish_received(const Call& call, Address message_at) {
  const msghdr message = read_program<msghdr>(message_at).value_or(msghdr{});
  for (const ControlPart& part : control_parts(message)) {
    if (part.is_time()) note_unrepeatable_call(call.number);
    if (!part.is_credentials()) continue;
    edit_program<int>(address_of(message.msg_control) + part.offset, [](int& id) { id = virtual_id(id); });
  }
}

}  // namespace

long send_message(Call& call) {
  RealMessage message(call.thread, call.address(1));
  return message.differs() ? message.send(call, call[2]) : call.run();
}

// A message that differs goes alone. The call may send fewer than it was given, and the program then goes on from
// there.
long send_messages(Call& call) {
  const uint32_t count = std::min<uint32_t>(call.integer(2), IOV_MAX);
  for (uint32_t index = 0; index < count; ++index) {
    RealMessage message(call.thread, call.address(1) + (index * sizeof(mmsghdr)));
    if (!message.differs()) continue;
    if (index > 0) {
      call[2] = index;
      break;
    }
    const long size = message.send(call, call[3]);
    if (failed(size)) return size;
    const long error = write_program(call.address(1) + offsetof(mmsghdr, msg_len), static_cast<uint32_t>(size));
    return error != 0 ? error : 1;
  }
  return call.run();
}

long use_socket_address(Call& call) { return run_with_address_at(call, 1); }
long send_to_address(Call& call) { return run_with_address_at(call, 4); }

long receive_message(Call& call) {
  const long result = call.run();
  if (!failed(result)) finish_received(call, call.address(1));
  return result;
}

long receive_messages(Call& call) {
  const long count = run_with_batch_timeout(call);
  for (long index = 0; index < count; ++index) finish_received(call, call.address(1) + (index * sizeof(mmsghdr)));
  return count;
}

}  // namespace whittle::engine
