#include "engine/launcher/function_answers.h"

#include <sys/stat.h>
#include <unistd.h>

#include "engine/launcher/damage.h"

namespace whittle::launcher {

void FunctionAnswers::answer_if_asked() {
  protocol::FunctionQuery& query = arena_.header().query;
  const uint32_t asked = query.asked;
  if (asked == query.answered) return;
  const auto [offset, count] = answer(copy_of_text(query.path), query.inode);
  query.answer_offset = offset;
  query.answer_count = count;
  query.answered = asked;
  wake_all(query.answered);
}

FunctionAnswers::Answer FunctionAnswers::answer(const std::string& path, uint64_t inode) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || status.st_ino != inode || access(path.c_str(), R_OK) != 0) {
    finder_.file_is_out_of_sight(path);
    return {};
  }
  const auto [answer, is_new] =
      answers_.try_emplace({path, inode, protocol::FileVersion::of(status).modified_nanoseconds});
  if (is_new) {
    const std::vector<protocol::FunctionStart> starts = finder_.functions_of(path);
    arena_.write(next_offset_, std::as_bytes(std::span(starts)));
    answer->second = {next_offset_, starts.size()};
    next_offset_ += std::span(starts).size_bytes();
  }
  return answer->second;
}

std::vector<protocol::FunctionStart> FunctionAnswers::given_for(const std::string& path,
                                                                const protocol::FileVersion& file) const {
  const auto answer = answers_.find({path, file.inode, file.modified_nanoseconds});
  if (answer == answers_.end()) return {};
  std::vector<protocol::FunctionStart> starts(answer->second.count);
  arena_.read(answer->second.offset, std::as_writable_bytes(std::span(starts)));
  return starts;
}

}  // namespace whittle::launcher
