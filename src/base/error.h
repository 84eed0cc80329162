#pragma once

#include <fmt/core.h>

#include <cerrno>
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
};

/// The one error type, caught once in `cli/`. Its message names the cause and then the next step.
class Error : public std::runtime_error {
 public:
  Error(ExitStatus status, const std::string& message) : std::runtime_error(message), status_(status) {}
  [[nodiscard]] ExitStatus status() const { return status_; }

 private:
  ExitStatus status_;
};

template <typename... Args>
[[nodiscard]] Error bad_input(fmt::format_string<Args...> format, Args&&... args) {
  return {ExitStatus::bad_input, fmt::format(format, std::forward<Args>(args)...)};
}

template <typename... Args>
[[nodiscard]] Error could_not_measure(fmt::format_string<Args...> format, Args&&... args) {
  return {ExitStatus::could_not_measure, fmt::format(format, std::forward<Args>(args)...)};
}

/// The system's words for an error number.
inline std::string errno_text(int number = errno) { return std::strerror(number); }

}  // namespace whittle
