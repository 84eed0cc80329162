#pragma once

#include "base/descriptor.h"
#include "base/ending.h"
#include "base/error.h"
#include "base/files.h"

namespace whittle::launcher {

/// The executable whittle-runtime. Whatever is wrong with it is whittle's failure, and must not pass for the program's.
class RuntimeFile {
 public:
  /// Finds it beside whittle, or where an installation has it. Throws if it is missing or plainly damaged.
  RuntimeFile();

  [[nodiscard]] int descriptor() const { return file_.get(); }

  /// For the error of an exec of it. Returns if the cause may be the command's, such as too many arguments.
  void throw_if_it_caused(int error_number) const;
  /// For a runtime that ended without having started the program, or said why not.
  [[nodiscard]] Error early_end(const Ending& ending) const;

 private:
  void check_headers() const;

  Path path_;
  Descriptor file_;
};

}  // namespace whittle::launcher
