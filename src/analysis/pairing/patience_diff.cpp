#include "analysis/pairing/patience_diff.h"

#include <dlfcn.h>
#include <git2/diff.h>
#include <git2/global.h>
#include <git2/version.h>

#include <string>

#include "base/error.h"

namespace whittle {
namespace {

/// libgit2 brings TLS, SSH and Kerberos with it. Linked, they would cost every command milliseconds to start,
/// so it is loaded when a diff first needs it.
decltype(&git_diff_buffers) load_diff_buffers() {
  void* library = dlopen("libgit2.so." LIBGIT2_SOVERSION, RTLD_LAZY);
  if (library == nullptr) throw could_not_measure("cannot align source: {}; install libgit2", dlerror());
  if (reinterpret_cast<decltype(&git_libgit2_init)>(dlsym(library, "git_libgit2_init"))() < 0) {
    throw could_not_measure("cannot align source: libgit2 did not start; install it again");
  }
  return reinterpret_cast<decltype(&git_diff_buffers)>(dlsym(library, "git_diff_buffers"));
}

std::string one_per_line(std::span<const uint64_t> items) {
  std::string text;
  for (const uint64_t item : items) text.append(std::to_string(item)).push_back('\n');
  return text;
}

int collect_hunk(const git_diff_delta* /*file*/, const git_diff_hunk* hunk, void* hunks) {
  // As in a patch, lines count from 1 and an empty stretch is named by the line before it.
  const auto start = [](int line, int count) { return static_cast<uint32_t>(count == 0 ? line : line - 1); };
  static_cast<std::vector<Hunk>*>(hunks)->push_back(
      {start(hunk->old_start, hunk->old_lines), static_cast<uint32_t>(hunk->old_lines),
       start(hunk->new_start, hunk->new_lines), static_cast<uint32_t>(hunk->new_lines)});
  return 0;
}

}  // namespace

std::vector<Hunk> patience_diff(std::span<const uint64_t> before, std::span<const uint64_t> after) {
  static const auto diff_buffers = load_diff_buffers();
  git_diff_options options{};
  options.version = GIT_DIFF_OPTIONS_VERSION;
  options.flags = GIT_DIFF_PATIENCE | GIT_DIFF_FORCE_TEXT;
  const std::string old_text = one_per_line(before);
  const std::string new_text = one_per_line(after);
  std::vector<Hunk> hunks;
  if (diff_buffers(old_text.data(), old_text.size(), nullptr, new_text.data(), new_text.size(), nullptr, &options,
                   nullptr, nullptr, collect_hunk, nullptr, &hunks) != 0) {
    throw could_not_measure("cannot align source: libgit2 failed; is memory short?");
  }
  return hunks;
}

}  // namespace whittle
