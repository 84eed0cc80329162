#pragma once

#include <fmt/core.h>

#include <cerrno>
#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string>
#include <utility>

namespace whittle {

enum class ExitStatus : int {
  ok = 0,
  check_failed = 1,  ///< Over budget, or a clock went backwards.
  bad_input = 2,
  could_not_measure = 125,  ///< `git bisect run` skips on this one.
  cannot_execute = 126,
  not_found = 127,
  interrupted = 130,
};

/// What went wrong, for code that has to decide something. No logic reads a message.
enum class ErrorKind : uint8_t {
  bad_input,          ///< The user's options or files are wrong.
  not_found,          ///< The command does not exist.
  cannot_execute,     ///< The command exists, but cannot be started.
  uncountable,        ///< This build of the program lacks what was to be counted, and always will.
  interrupted,        ///< The user pressed Ctrl-C.
  could_not_measure,  ///< Anything else, such as a lack of memory. Another try may succeed.
};

/// The one error type, caught once in `cli/`. Its message names the cause and then the next step.
class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}

  [[nodiscard]] ErrorKind kind() const { return kind_; }
  [[nodiscard]] ExitStatus status() const {
    switch (kind_) {
      case ErrorKind::bad_input:
        return ExitStatus::bad_input;
      case ErrorKind::not_found:
        return ExitStatus::not_found;
      case ErrorKind::cannot_execute:
        return ExitStatus::cannot_execute;
      case ErrorKind::interrupted:
        return ExitStatus::interrupted;
      case ErrorKind::uncountable:
      case ErrorKind::could_not_measure:
        break;
    }
    return ExitStatus::could_not_measure;
  }

 private:
  ErrorKind kind_;
};

template <typename... Args>
[[nodiscard]] Error bad_input(fmt::format_string<Args...> format, Args&&... args) {
  return {ErrorKind::bad_input, fmt::format(format, std::forward<Args>(args)...)};
}

template <typename... Args>
[[nodiscard]] Error uncountable(fmt::format_string<Args...> format, Args&&... args) {
  return {ErrorKind::uncountable, fmt::format(format, std::forward<Args>(args)...)};
}

template <typename... Args>
[[nodiscard]] Error could_not_measure(fmt::format_string<Args...> format, Args&&... args) {
  return {ErrorKind::could_not_measure, fmt::format(format, std::forward<Args>(args)...)};
}

/// The system's words for an error number.
inline std::string errno_text(int number = errno) { return std::strerror(number); }

}  // namespace whittle
