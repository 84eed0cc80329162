#include "project/store/result_file.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.h"

namespace whittle {
namespace {

using Json = nlohmann::json;

constexpr int result_schema = 1;

std::string json_text(Json content) {
  content["schema"] = result_schema;
  return content.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

template <typename Content>
std::optional<Content> decode_json(std::string_view text, std::optional<Content> (*convert)(const Json&)) {
  try {
    const Json content = Json::parse(text);
    return content.at("schema") == result_schema ? convert(content) : std::nullopt;
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

std::optional<Status> status_named(const std::string& name) {
  for (const Status status : {Status::ok, Status::build_failed, Status::run_failed, Status::timeout}) {
    if (status_name(status) == name) return status;
  }
  return std::nullopt;
}

std::optional<Result> result_from(const Json& content) {
  const std::optional<Status> status = status_named(content.at("status"));
  if (!status) return std::nullopt;
  Result result{.status = *status};
  if (!result.ok()) {
    content.at("failure").get_to(result.failure);
    content.at("timeout_ms").get_to(result.timeout_ms);
    return result;
  }
  content.at("events").get_to(result.events);
  content.at("totals").get_to(result.totals);
  if (const auto seeds = content.find("totals_by_seed"); seeds != content.end()) seeds->get_to(result.totals_by_seed);
  if (const auto size = content.find("size"); size != content.end()) {
    result.size = {size->at("text"), size->at("data"), size->at("bss")};
  }
  content.at("output").get_to(result.output_hash);
  for (const auto& [name, compiled] : content.at("compilations").items()) {
    result.compilations[name] = {compiled.at("producers"), compiled.at("comments")};
  }
  content.at("outside_files").get_to(result.outside_files);
  const auto fits_events = [&](const Costs& totals) { return totals.size() == result.events.size(); };
  if (result.events.empty() || !fits_events(result.totals)) return std::nullopt;
  if (!std::ranges::all_of(result.totals_by_seed, fits_events)) return std::nullopt;
  return result;
}

std::optional<FunctionCosts> function_costs_from(const Json& content) {
  return content.at("functions").get<FunctionCosts>();
}

}  // namespace

std::string encode_result(const Result& result) {
  Json content{{"status", status_name(result.status)}};
  if (!result.ok()) {
    content["failure"] = valid_utf8(result.failure);
    content["timeout_ms"] = result.timeout_ms;
    return json_text(std::move(content));
  }
  content["events"] = result.events;
  content["totals"] = result.totals;
  if (!result.totals_by_seed.empty()) content["totals_by_seed"] = result.totals_by_seed;
  if (const auto& size = result.size) {
    content["size"] = {{"text", size->text}, {"data", size->data}, {"bss", size->bss}};
  }
  content["output"] = result.output_hash;
  content["compilations"] = Json::object();
  for (const auto& [name, compiled] : result.compilations) {
    content["compilations"][name] = {{"producers", compiled.producers}, {"comments", compiled.comments}};
  }
  content["outside_files"] = result.outside_files;
  return json_text(std::move(content));
}

std::string encode_function_costs(const FunctionCosts& functions) { return json_text({{"functions", functions}}); }

std::optional<Result> decode_result(std::string_view text) { return decode_json(text, result_from); }

std::optional<FunctionCosts> decode_function_costs(std::string_view text) {
  return decode_json(text, function_costs_from);
}

}  // namespace whittle
