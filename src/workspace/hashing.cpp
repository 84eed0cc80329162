#include "workspace/hashing.h"

#include <fcntl.h>

#include <map>
#include <memory>
#include <mutex>

#include "base/descriptor.h"
#include "base/text.h"

namespace whittle {

std::string hash_of_parts(const std::vector<std::string>& parts) {
  std::string text;
  for (const std::string& part : parts) text.append(std::to_string(part.size())).append(":").append(part);
  return content_hash(text);
}

std::string hash_of_file(const Path& path) {
  constexpr size_t piece_bytes = size_t{1} << 20;
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file) return {};
  const auto piece = std::make_unique_for_overwrite<char[]>(piece_bytes);
  std::string hashes;
  while (true) {
    const ssize_t got = read(file.get(), piece.get(), piece_bytes);
    if (got < 0) return {};
    if (got == 0) return content_hash(hashes);
    hashes += content_hash({piece.get(), static_cast<size_t>(got)});
  }
}

std::string hash_of_stable_file(const Path& path) {
  static std::mutex mutex;
  static std::map<std::string, std::string> known;
  const std::scoped_lock lock(mutex);
  const auto [entry, is_new] = known.try_emplace(path.native());
  if (is_new) entry->second = hash_of_file(path);
  return entry->second;
}

}  // namespace whittle
