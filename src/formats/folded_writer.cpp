#include "formats/folded_writer.h"

#include <algorithm>

#include "base/text.h"

namespace whittle {

std::string folded_text(const Profile& profile, const CallPaths& paths, size_t event) {
  std::vector<std::string> names;
  for (const Function& function : profile.functions) {
    std::ranges::replace(names.emplace_back(printable(function.name)), ';', ',');  // As in Rust's `[u8; 4]`.
  }
  std::string text;
  for (Index node = 0; node < paths.nodes.size(); ++node) {
    if (paths.self[node][event] == 0) continue;
    const std::vector<Index> stack = paths.stack(node);
    for (size_t frame = stack.size(); frame-- > 0;) text.append(names[stack[frame]]).push_back(frame == 0 ? ' ' : ';');
    text.append(std::to_string(paths.self[node][event])).push_back('\n');
  }
  return text;
}

}  // namespace whittle
