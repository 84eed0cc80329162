#include "project/store/result.h"

#include <algorithm>
#include <array>

namespace whittle {

std::string_view status_name(Status status) {
  constexpr std::array names{"ok", "build-failed", "run-failed", "timeout"};
  return names.at(static_cast<size_t>(status));
}

std::optional<Count> Result::total(std::string_view event) const {
  const auto found = std::ranges::find(events, event);
  return ok() && found != events.end() ? std::optional(totals.at(found - events.begin())) : std::nullopt;
}

std::string_view Result::failure_headline() const { return std::string_view(failure).substr(0, failure.find('\n')); }

}  // namespace whittle
