#include "formats/folded_writer.h"

#include <absl/strings/str_replace.h>

#include "base/text.h"

namespace whittle {

void write_folded(const Profile& profile, const StackTree& stacks, size_t event, const TextSink& write) {
  constexpr size_t piece_bytes = 64 << 10;
  std::vector<std::string> names;
  names.reserve(profile.functions.size());
  for (const Function& function : profile.functions) {
    // A semicolon separates frames, but names can have one too, as Rust's `[u8; 4]` does.
    names.push_back(absl::StrReplaceAll(printable(function.name), {{";", ","}}));
  }
  std::string text;
  for (Index node = 0; node < stacks.nodes.size(); ++node) {
    if (stacks.self[node][event] == 0) continue;
    const std::vector<Index> stack = stacks.stack(node);
    for (size_t frame = stack.size(); frame-- > 0;) text.append(names[stack[frame]]).push_back(frame == 0 ? ' ' : ';');
    text.append(std::to_string(stacks.self[node][event])).push_back('\n');
    if (text.size() < piece_bytes) continue;
    write(text);
    text.clear();
  }
  write(text);
}

}  // namespace whittle
