#include "formats/callgrind/callgrind_writer.h"

#include <absl/strings/str_join.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <tuple>

namespace whittle {
namespace {

/// The formats have no escapes: a line ends at its newline, and all other bytes stand for themselves.
std::string on_one_line(std::string text) {
  std::ranges::replace_if(text, [](char character) { return character == '\n' || character == '\r'; }, ' ');
  return text.empty() ? "???" : text;
}

std::string joined(const std::vector<std::string>& words) { return on_one_line(absl::StrJoin(words, " ")); }

void append_counts(std::string& text, std::span<const Count> counts) {
  for (const Count count : counts) text.append(" ").append(std::to_string(count));
  text += '\n';
}

std::vector<Index> sites_sorted_by(const Profile& profile, const auto& key) {
  std::vector<Index> sites(profile.sites.size());
  std::iota(sites.begin(), sites.end(), 0);
  std::ranges::stable_sort(sites, {}, key);
  return sites;
}

std::string path_of(const auto& table, Index index) { return on_one_line(index == no_index ? "" : table[index].path); }

class CallgrindWriter {
 public:
  CallgrindWriter(const Profile& profile, std::span<const WrittenCalls> calls)
      : profile_(profile), calls_(calls), by_symbol_(!calls.empty()), has_addresses_(profile.has_addresses()) {}

  std::string write() && {
    text_ =
        fmt::format("# callgrind format\nversion: 1\ncreator: whittle\ncmd: {}\npositions: {}\nevents: {}\nsummary:",
                    joined(profile_.command), has_addresses_ ? "instr line" : "line", joined(profile_.events));
    append_counts(text_, profile_.totals());
    const std::vector<Index> sites = sites_sorted_by(profile_, [&](Index site) { return owner(site); });
    auto site = sites.begin();
    auto call = calls_.begin();
    for (Index function = 0; function < profile_.functions.size(); ++function) {
      const auto has_site = [&] { return site != sites.end() && owner(*site) == function; };
      const auto has_call = [&] { return call != calls_.end() && call->edge.caller == function; };
      if (!has_site() && !has_call()) continue;
      start_function(function, has_site() ? profile_.sites[*site].address : FileAddress::unknown);
      while (has_site()) write_site(*site++);
      while (has_call()) write_call(*call++);
      switch_file(function_file_);
    }
    text_ += "\ntotals:";
    append_counts(text_, profile_.totals());
    return std::move(text_);
  }

 private:
  [[nodiscard]] Index owner(Index site) const {
    const Index frame = profile_.sites[site].frame;
    return by_symbol_ ? profile_.outermost(frame).function : profile_.frames[frame].function;
  }

  /// Writes "(3) name" the first time, and "(3)" from then on. Alias 1 is for an unknown name.
  void write_alias(const char* key, std::vector<bool>& defined, Index index, const auto& name) {
    const size_t alias = index == no_index ? 1 : size_t{index} + 2;
    if (defined.size() <= alias) defined.resize(2 * alias);
    text_ += defined[alias] ? fmt::format("{}=({})\n", key, alias) : fmt::format("{}=({}) {}\n", key, alias, name());
    defined[alias] = true;
  }
  void write_file(const char* key, Index file) {
    write_alias(key, defined_files_, file, [&] { return path_of(profile_.files, file); });
  }
  void write_function(const std::array<const char*, 3>& keys, Index index) {
    const Function& function = profile_.functions[index];
    write_alias(keys[0], defined_objects_, function.object, [&] { return path_of(profile_.objects, function.object); });
    write_file(keys[1], function.file);
    write_alias(keys[2], defined_functions_, index, [&] { return on_one_line(function.name); });
  }

  [[nodiscard]] std::string position(FileAddress address, uint32_t line) const {
    return has_addresses_ ? fmt::format("{:#x} {}", value(address), line) : std::to_string(line);
  }

  void start_function(Index function, FileAddress address) {
    text_ += '\n';
    write_function({"ob", "fl", "fn"}, function);
    function_file_ = profile_.functions[function].file;
    file_ = function_file_;
    function_position_ = position(address, profile_.functions[function].line);
  }

  void switch_file(Index file) {
    if (file == file_) return;
    file_ = file;
    write_file(file == function_file_ ? "fe" : "fi", file);
  }

  void write_site(Index site) {
    const Frame& frame = profile_.frames[profile_.sites[site].frame];
    switch_file(frame.file);
    text_ += position(profile_.sites[site].address, frame.line);
    append_counts(text_, profile_.site_costs[site]);
  }

  /// Calls whose site is unknown stand at the start of their caller.
  void write_call(const WrittenCalls& calls) {
    const auto& [call, site] = calls;
    const Frame* const frame = site == no_index ? nullptr : &profile_.frames[profile_.sites[site].frame];
    switch_file(frame != nullptr ? frame->file : function_file_);
    write_function({"cob", "cfi", "cfn"}, call.callee);
    text_ +=
        fmt::format("calls={} {}\n{}", call.calls, position(FileAddress::unknown, profile_.functions[call.callee].line),
                    frame != nullptr ? position(profile_.sites[site].address, frame->line) : function_position_);
    append_counts(text_, call.inclusive);
  }

  const Profile& profile_;
  std::span<const WrittenCalls> calls_;
  bool by_symbol_;
  bool has_addresses_;
  std::string text_;
  std::vector<bool> defined_objects_;
  std::vector<bool> defined_files_;
  std::vector<bool> defined_functions_;
  Index function_file_ = no_index;
  Index file_ = no_index;
  std::string function_position_;
};

}  // namespace

std::string cachegrind_text(const Profile& profile) {
  const auto frame_of = [&](Index site) -> const Frame& { return profile.frames[profile.sites[site].frame]; };
  const auto place = [&](Index site) {
    return std::tuple(frame_of(site).file, frame_of(site).function, frame_of(site).line);
  };
  const std::vector<Index> sites = sites_sorted_by(profile, place);

  std::string text = fmt::format("cmd: {}\nevents: {}\n", joined(profile.command), joined(profile.events));
  const Frame* last = nullptr;
  for (auto site = sites.begin(); site != sites.end();) {
    const Frame& frame = frame_of(*site);
    const bool new_file = last == nullptr || frame.file != last->file;
    if (new_file) text += fmt::format("fl={}\n", path_of(profile.files, frame.file));
    if (new_file || frame.function != last->function) {
      text += fmt::format("fn={}\n", on_one_line(profile.functions[frame.function].name));
    }
    last = &frame;
    Costs sum(profile.events.size());
    for (const auto first = place(*site); site != sites.end() && place(*site) == first; ++site) {
      add_costs(sum, profile.site_costs[*site]);
    }
    text += std::to_string(frame.line);
    append_counts(text, sum);
  }
  text += "summary:";
  append_counts(text, profile.totals());
  return text;
}

std::string callgrind_text(const Profile& profile, std::span<const CallEdge> calls) {
  std::vector<WrittenCalls> without_sites;
  for (const CallEdge& edge : calls) without_sites.push_back({edge});
  return callgrind_text_with_sites(profile, without_sites);
}

std::string callgrind_text_with_sites(const Profile& profile, std::span<const WrittenCalls> calls) {
  return CallgrindWriter(profile, calls).write();
}

}  // namespace whittle
