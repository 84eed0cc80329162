#include "report/html/run_facts.h"

#include <absl/strings/str_join.h>
#include <fmt/chrono.h>

#include <cstring>
#include <ctime>
#include <set>

#include "base/text.h"

namespace whittle::html {
namespace {

std::string start_text(const Profile& profile) {
  const std::time_t seconds = profile.started_unix_seconds;
  std::tm time{};
  return seconds != 0 && gmtime_r(&seconds, &time) ? fmt::format("{:%Y-%m-%d %H:%M:%S} UTC", time) : "";
}

std::string outcome_text(const Profile& profile) {
  if (profile.started_unix_seconds == 0) return "";  // A foreign file does not tell how its run ended.
  const std::string ending = profile.signal != 0
                                 ? fmt::format("killed by signal {} ({})", profile.signal, strsignal(profile.signal))
                                 : fmt::format("exit status {}", profile.exit_status);
  if (!profile.complete) return ending + "; incomplete";
  return profile.repeatable == true ? ending + "; repeatable" : ending;
}

std::string compilers_text(const Profile& profile) {
  std::set<std::string> compilers;
  for (const Object& object : profile.objects) {
    if (object.kind != ObjectKind::system) compilers.insert(object.producers.begin(), object.producers.end());
  }
  return absl::StrJoin(compilers, "\n");
}

std::string objects_text(const Profile& profile) {
  std::vector<std::string> lines;
  lines.reserve(profile.objects.size());
  for (const Object& object : profile.objects) {
    lines.push_back(object.build_id.empty() ? object.path : fmt::format("{} ({:.12})", object.path, object.build_id));
  }
  return absl::StrJoin(lines, "\n");
}

std::string varying_inputs_text(const Profile& profile) {
  std::set<std::string> inputs;
  for (const VaryingInput& input : profile.varying_inputs) inputs.insert(input.what);
  return absl::StrJoin(inputs, ", ");
}

}  // namespace

void write_run_facts(JsonWriter& json, const Profile& profile) {
  const Conditions& conditions = profile.conditions;
  json.value(std::vector<std::vector<std::string>>{
      {"Command", shell_quoted(profile.command)},
      {"Directory", profile.directory},
      {"Started", start_text(profile)},
      {"Outcome", outcome_text(profile)},
      {"Engine", conditions.engine},
      {"CPU model", conditions.cpu},
      {"Options", absl::StrJoin(conditions.options, " ")},
      {"Environment hash", conditions.environment_hash},
      {"Inputs that may vary", varying_inputs_text(profile)},
      {"Compilers", compilers_text(profile)},
      {"Objects", objects_text(profile)},
  });
}

}  // namespace whittle::html
