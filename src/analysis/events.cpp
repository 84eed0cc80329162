#include "analysis/events.h"

#include "base/error.h"

namespace whittle {

size_t require_event(const Profile& profile, std::string_view name, std::string_view owner) {
  if (const auto event = profile.find_event(name)) return *event;
  std::string known;
  for (const std::string& event : profile.events) known += (known.empty() ? "" : ", ") + event;
  throw bad_input("{} has no event {}; choose one of {}", owner, name, known);
}

}  // namespace whittle
