#include "engine/launcher/function_answers.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine/launcher/damage.h"

namespace whittle::launcher {

void FunctionAnswers::answer_if_asked() {
  protocol::FunctionQuery& query = arena_.header().query;
  const uint32_t asked = query.asked;
  if (asked == query.answered) return;
  const std::string path = copy_of_text(query.path);
  struct stat status{};
  if (stat(path.c_str(), &status) == 0 && status.st_ino == query.inode && access(path.c_str(), R_OK) == 0) {
    const auto [answer, is_new] = answers_.try_emplace(
        fmt::format("{} {}.{} {}", status.st_ino, status.st_mtim.tv_sec, status.st_mtim.tv_nsec, path));
    if (is_new) {
      const std::vector<protocol::FunctionStart> starts = finder_.functions_of(path);
      arena_.write(next_offset_, std::as_bytes(std::span(starts)));
      answer->second = {next_offset_, starts.size()};
      next_offset_ += std::span(starts).size_bytes();
    }
    std::tie(query.answer_offset, query.answer_count) = answer->second;
  } else {
    query.answer_count = 0;
    finder_.file_is_out_of_sight(path);
  }
  query.answered = asked;
  wake_all(query.answered);
}

}  // namespace whittle::launcher
