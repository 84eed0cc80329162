#include "project/store/store.h"

#include <fcntl.h>

#include <algorithm>
#include <cstdlib>

#include "analysis/pairing/stable_name.h"
#include "base/error.h"
#include "base/text.h"
#include "profile/profile_file.h"
#include "project/store/state_directory.h"

namespace whittle {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view layout = "v1";
constexpr std::string_view result_extension = ".json";
constexpr std::string_view profile_extension = ".whittle";
constexpr std::string_view functions_extension = ".functions";

FunctionCosts costs_by_function(const Profile& profile) {
  CostTable costs(profile.events.size(), profile.functions.size());
  for (size_t site = 0; site < profile.sites.size(); ++site) {
    add_costs(costs[profile.frames[profile.sites[site].frame].function], profile.site_costs[site]);
  }
  FunctionCosts functions;
  for (size_t function = 0; function < costs.size(); ++function) {
    if (std::ranges::all_of(costs[function], [](Count count) { return count == 0; })) continue;
    const std::string name = valid_utf8(stable_name(profile, function));
    add_costs(functions.try_emplace(name, costs.events()).first->second, costs[function]);
  }
  return functions;
}

std::vector<Path> children(const Path& folder) {
  std::error_code error;
  return {fs::directory_iterator(folder, error), fs::directory_iterator()};
}

/// A younger file without a result may belong to a writer that is still at work.
bool is_abandoned(const Path& file) {
  std::error_code error;
  const auto written = fs::last_write_time(file, error);
  return !error && fs::file_time_type::clock::now() - written > std::chrono::hours(1);
}

}  // namespace

Store Store::of_project(const Path& root) {
  const char* chosen = std::getenv("WHITTLE_STORE");
  return Store(chosen != nullptr && *chosen != '\0' ? fs::absolute(chosen) : root / ".whittle/store");
}

Path Store::file(const StoreKey& key, std::string_view extension) const {
  return fmt::format("{}/{}/{}/{}{}", folder_.native(), layout, key.conditions, key.revision, extension);
}

std::optional<Result> Store::result(const StoreKey& key) const {
  const auto text = try_read_file(file(key, result_extension));
  return text ? decode_result(*text) : std::nullopt;
}

std::optional<Profile> Store::profile(const StoreKey& key) const {
  try {
    return read_profile(file(key, profile_extension));
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::optional<FunctionCosts> Store::function_costs(const StoreKey& key) const {
  const auto text = try_read_file(file(key, functions_extension));
  return text ? decode_function_costs(*text) : std::nullopt;
}

void Store::prepare() const {
  if (folder_.parent_path().filename() == ".whittle") create_state_directory(folder_.parent_path());
  std::error_code reported_below;
  fs::create_directories(folder_ / layout, reported_below);
  check_writable(folder_ / layout / "next.json");
}

void Store::put(const StoreKey& key, const Result& result, const std::optional<Profile>& profile) const {
  fs::create_directories(folder_ / layout / key.conditions);
  if (profile) {
    write_profile(file(key, profile_extension), *profile);
    write_file_atomically(file(key, functions_extension), encode_function_costs(costs_by_function(*profile)));
  }
  write_file_atomically(file(key, result_extension), encode_result(result));
}

Descriptor Store::claim(const std::string& name) const {
  // One byte of one empty file for each name. Where the file system has no locks, work may only be done twice.
  Descriptor claims(open((folder_ / "claims").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  const off_t offset = std::stoll(content_hash(name).substr(0, 12), nullptr, 16);
  struct flock byte{.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = offset, .l_len = 1};
  TEMP_FAILURE_RETRY(fcntl(claims.get(), F_OFD_SETLKW, &byte));
  return claims;
}

std::vector<StoreKey> Store::keys() const {
  std::vector<StoreKey> keys;
  for (const Path& conditions : children(folder_ / layout)) {
    for (const Path& file : children(conditions)) {
      if (file.extension() == result_extension) keys.push_back({conditions.filename(), file.stem()});
    }
  }
  return keys;
}

Store::Merged Store::merge(const Path& folder) const {
  const std::array places{folder, folder / "store", folder / ".whittle/store"};
  const auto place = std::ranges::find_if(places, [](const Path& path) { return fs::is_directory(path / layout); });
  if (place == places.end()) {
    throw bad_input("{} holds no store that this whittle reads; name a folder with {}/ in it, such as .whittle/store",
                    folder.string(), layout);
  }
  prepare();
  const Store other(*place);
  Merged merged;
  for (const StoreKey& key : other.keys()) {
    const std::optional<Result> theirs = other.result(key);
    const std::optional<Result> ours = result(key);
    const bool is_news = theirs && (!ours || (theirs->ok() && !ours->ok()));
    ++(is_news ? merged.added : theirs ? merged.known : merged.damaged);
    if (!is_news) continue;
    fs::create_directories(folder_ / layout / key.conditions);
    for (const std::string_view extension : {profile_extension, functions_extension, result_extension}) {
      if (const auto bytes = try_read_file(other.file(key, extension)))
        write_file_atomically(file(key, extension), *bytes);
    }
  }
  return merged;
}

Store::Pruned Store::prune(const std::function<bool(const std::string&)>& keep) const {
  Pruned pruned;
  const auto remove = [&](const Path& path) {
    std::error_code error;
    const uintmax_t bytes = fs::file_size(path, error);
    if (!error && fs::remove(path)) pruned.freed_bytes += bytes;
  };
  for (const StoreKey& key : keys()) {
    if (keep(key.revision)) {
      ++pruned.kept;
      continue;
    }
    ++pruned.removed;
    for (const auto extension : {result_extension, functions_extension, profile_extension})
      remove(file(key, extension));
  }
  for (const Path& conditions : children(folder_ / layout)) {
    for (const Path& path : children(conditions)) {
      if (!fs::exists(Path(path).replace_extension(result_extension)) && is_abandoned(path)) remove(path);
    }
    rmdir(conditions.c_str());  // Only if it is empty.
  }
  return pruned;
}

}  // namespace whittle
