#include "measure/native/function_answers.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "symbols/find_function.h"

namespace whittle::native {
namespace {

using raw::Question;

bool is_go(const std::string& path) { return !find_function(path, "runtime.newstack").entries.empty(); }

void check_countable(const std::string& name, const FoundFunction& found, const std::string& path) {
  if ((!found.entries.empty() || !found.inlined_into.empty()) && is_go(path)) {
    throw could_not_measure("--region {} is Go, whose stacks move and change threads; count the whole program", name);
  }
  if (!found.inlined_into.empty()) {
    throw could_not_measure(
        "--region {} would miss its copy inlined into {}; if that is another function of the name, give the "
        "namespace too, or else keep it from being inlined, name its caller, or use whittle.h",
        name, found.inlined_into.front());
  }
  if (found.indirect) {
    throw could_not_measure(
        "--region {} is chosen at load time from several functions of {}; name the one that `whittle report` shows",
        name, path);
  }
}

}  // namespace

std::vector<Question::Place> FunctionAnswers::find_places(const std::string& path) {
  std::map<uint64_t, Question::Place> places;
  for (const FunctionEntry& entry : options_.calls ? function_entries(path) : std::vector<FunctionEntry>()) {
    places[entry.address] = {entry.address, entry.is_plt_stub ? Question::stub : Question::function, 0};
  }
  uint16_t name_offset = 0;
  for (const std::string& name : options_.region_functions) {
    const FoundFunction found = find_function(path, name);
    check_countable(name, found, path);
    if (!found.entries.empty() && !found.has_debug_information) {
      warnings_.insert(
          fmt::format("--region {} misses any copies that were inlined, and {} has no debug information to find them "
                      "by; build it with -g",
                      name, Path(path).filename().string()));
    }
    for (const uint64_t address : found.entries)
      places[address] = {address, Question::function | Question::region, name_offset};
    name_offset += name.size() + 1;
  }
  std::vector<Question::Place> sorted;
  sorted.reserve(places.size());
  for (const auto& [address, place] : places) sorted.push_back(place);
  return sorted;
}

void FunctionAnswers::answer_if_asked() {
  Question& question = arena_.header().question;
  const uint32_t asked = question.asked;
  if (asked == question.answered) return;
  const std::string path = question.path.data();
  struct stat status{};
  if (stat(path.c_str(), &status) == 0 && status.st_ino == question.inode && access(path.c_str(), R_OK) == 0) {
    const auto [answer, is_new] = answers_.try_emplace(
        fmt::format("{} {}.{} {}", status.st_ino, status.st_mtim.tv_sec, status.st_mtim.tv_nsec, path));
    if (is_new) {
      const std::vector<Question::Place> places = find_places(path);
      arena_.write(next_offset_, std::as_bytes(std::span(places)));
      answer->second = {next_offset_, places.size()};
      next_offset_ += std::span(places).size_bytes();
    }
    std::tie(question.answer_offset, question.answer_count) = answer->second;
  } else {
    question.answer_count = 0;
    missed_a_file_ = true;
    warnings_.insert(
        fmt::format("{} is gone or out of whittle's sight, so --region and --calls miss its functions; run it from an "
                    "ordinary file",
                    path));
  }
  question.answered = asked;
  wake_all(question.answered);
}

}  // namespace whittle::native
