#include "engine/runtime/syscalls/perf_maps.h"

#include <sys/uio.h>

#include "engine/protocol/script_names.h"
#include "engine/runtime/syscalls/paths.h"

namespace whittle::engine {
namespace {

/// The rest of a longer line is dropped.
constexpr size_t max_line_bytes = 8192;

bool is_own_perf_map(const ProcessIdentity& process, std::string_view path) {
  return path == text("/tmp/perf-", settings().hermetic ? process.virtual_pid : process.pid, ".map");
}

/// Asking V8 for a perf map also makes it write a log to the current folder, and NODE_OPTIONS cannot turn that off.
bool is_unwanted_log(const ProcessIdentity& process, std::string_view path) {
  const auto was_given = [&](std::string_view option) { return process.command.find(option) != std::string::npos; };
  return path.starts_with("isolate-0x") && path.ends_with("-v8.log") && !was_given(" --prof") && !was_given(" --log");
}

std::string bytes_at(Address address, size_t size) {
  std::string bytes(size, '\0');
  bytes.resize(read_program_bytes(address, bytes.data(), size));
  return bytes;
}

std::string written_by(const Call& call, size_t size) {
  if (call.number == SYS_write) return bytes_at(call.address(1), size);
  std::string bytes;
  for (uint64_t index = 0; index < call.arguments[2] && bytes.size() < size; ++index) {
    const iovec part = read_program<iovec>(call.address(1) + (index * sizeof(iovec))).value_or(iovec{});
    bytes += bytes_at(address_of(part.iov_base), std::min(part.iov_len, size - bytes.size()));
  }
  return bytes;
}

/// The lines that the call has completed; none unless its descriptor is a perf map.
std::vector<std::string> completed_lines(const Call& call, size_t size) {
  const LockedFiles files(call.thread.files);
  OpenFile* const file = files->known(call.integer(0));
  if (file == nullptr || !file->is_perf_map) return {};
  std::vector<std::string> lines;
  for (const char next : written_by(call, size)) {
    if (next == '\n') {
      lines.push_back(std::exchange(file->unfinished_line, {}));
    } else if (file->unfinished_line.size() < max_line_bytes) {
      file->unfinished_line += next;
    }
  }
  return lines;
}

}  // namespace

std::optional<long> open_perf_map(Call& call) {
  const int flags = flags_of_open(call);
  if ((flags & O_CREAT) == 0 || (flags & O_ACCMODE) == O_RDONLY) return std::nullopt;
  const std::string path = read_program_text(call.address(*call.description.find_if(is_path))).value_or("");
  const bool is_map = is_own_perf_map(call.process().identity, path);
  if (!is_map && !is_unwanted_log(call.process().identity, path)) return std::nullopt;
  call.opened = OpenFile{.is_perf_map = is_map};
  return kernel(SYS_memfd_create, is_map ? "perf map" : "V8 log", (flags & O_CLOEXEC) != 0 ? MFD_CLOEXEC : 0);
}

void follow_perf_map(Call& call, long result) {
  if (result <= 0 || (call.number != SYS_write && call.number != SYS_writev)) return;
  for (const std::string& each : completed_lines(call, result)) {
    if (const auto line = protocol::parse_perf_map_line(each)) LockedSpace()->cache.name_code(*line);
  }
}

}  // namespace whittle::engine
