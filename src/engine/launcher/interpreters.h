#pragma once

#include <map>

#include "engine/launcher/engine_run.h"

namespace whittle::launcher {

/// Notes which address spaces had an interpreter, and what each said of its scripts.
class Interpreters {
 public:
  /// The space has code from this file.
  void note_file(uint32_t space, const std::string& path);
  void note_function(uint32_t space, const protocol::ScriptFunction& function);

  /// `commands` has the command line of each space that counts. Other spaces are left out.
  std::vector<Interpreter> list(const std::map<uint32_t, std::string>& commands) &&;

 private:
  Interpreter& find(uint32_t space, protocol::Language language);

  std::map<std::pair<uint32_t, protocol::Language>, Interpreter> interpreters_;
};

}  // namespace whittle::launcher
