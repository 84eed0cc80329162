#include "analysis/rollup/own_code.h"

#include <algorithm>
#include <array>

#include "analysis/rollup/script_view.h"
#include "base/files.h"
#include "profile/scripts.h"

namespace whittle {

bool is_library_source(std::string_view path) {
  constexpr std::array roots{"/usr/include/", "/usr/lib/",       "/usr/local/include/", "/usr/local/go/",    "/rustc/",
                             "/rust/deps/",   "/usr/src/rustc-", "/usr/share/go-",      "/usr/share/gocode/"};
  constexpr std::array folders{"/.cargo/registry/", "/.cargo/git/",        "/cargo/registry/", "/cargo/git/checkouts/",
                               "/.rustup/",         "/rustup/toolchains/", "/pkg/mod/"};
  const std::string normal = Path(path).lexically_normal();  // Clang reaches its headers through /usr/bin/../lib.
  return std::ranges::any_of(roots, [&](const char* root) { return normal.starts_with(root); }) ||
         std::ranges::any_of(folders, [&](const char* folder) { return normal.find(folder) != normal.npos; });
}

namespace {

std::vector<Index> innermost_frames_with_own_source(const Profile& profile) {
  std::vector<bool> is_own;
  is_own.reserve(profile.files.size());
  for (const SourceFile& file : profile.files) is_own.push_back(!is_library_source(file.path));

  std::vector<Index> own_frame(profile.frames.size(), no_index);
  for (Index index = 0; index < profile.frames.size(); ++index) {
    const Frame& frame = profile.frames[index];
    const Index file = frame.file != no_index ? frame.file : profile.functions[frame.function].file;
    const bool is_foreign_script = file != no_index && is_script_function(profile, frame.function) &&
                                   is_library_script(profile.functions[frame.function].name, profile.files[file].path);
    if (file != no_index && is_own[file] && !is_foreign_script) {
      own_frame[index] = index;
    } else if (frame.inlined_into != no_index) {
      own_frame[index] = own_frame[frame.inlined_into];
    }
  }
  return own_frame;
}

}  // namespace

std::vector<Index> own_frames(const Profile& profile) {
  std::vector<Index> own_frame = innermost_frames_with_own_source(profile);
  for (Index frame = 0; frame < own_frame.size(); ++frame) {
    const Index index = profile.functions[profile.frames[frame].function].object;
    if (index == no_index) continue;
    const Object& object = profile.objects[index];
    const bool is_systems = object.kind == ObjectKind::system || (index != 0 && is_packaged(object.path));
    if (is_systems) own_frame[frame] = no_index;
  }
  return own_frame;
}

void charge_to_own_code(Profile& profile) {
  const std::vector<Index> own_frame = innermost_frames_with_own_source(profile);
  for (Site& site : profile.sites) {
    if (own_frame[site.frame] != no_index) site.frame = own_frame[site.frame];
  }
}

}  // namespace whittle
