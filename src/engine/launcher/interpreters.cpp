#include "engine/launcher/interpreters.h"

namespace whittle::launcher {
namespace {

using protocol::Language;

std::optional<Language> language_of_file(std::string_view name) {
  static constexpr auto files = std::to_array<std::pair<std::string_view, Language>>({
      {"python", Language::python},
      {"python?", Language::python},
      {"python?.*", Language::python},
      {"libpython?.*.so*", Language::python},
      {"node", Language::javascript},
      {"nodejs", Language::javascript},
      {"libnode.so*", Language::javascript},
      {"libjvm.so", Language::java},
  });
  for (const auto& [pattern, language] : files) {
    if (matches_glob(pattern, name)) return language;
  }
  return std::nullopt;
}

}  // namespace

Interpreter& Interpreters::find(uint32_t space, Language language) {
  return interpreters_.try_emplace({space, language}, Interpreter{language}).first->second;
}

void Interpreters::note_file(uint32_t space, const std::string& path) {
  if (const auto language = language_of_file(path.substr(path.rfind('/') + 1))) find(space, *language).path = path;
}

void Interpreters::note_function(uint32_t space, const protocol::ScriptFunction& function) {
  find(space, function.language).functions.push_back(function);
}

std::vector<Interpreter> Interpreters::list(const std::map<uint32_t, std::string>& commands) && {
  std::vector<Interpreter> counted;
  for (auto& [key, interpreter] : interpreters_) {
    const auto command = commands.find(key.first);
    if (command == commands.end()) continue;
    interpreter.command = command->second;
    counted.push_back(std::move(interpreter));
  }
  return counted;
}

}  // namespace whittle::launcher
