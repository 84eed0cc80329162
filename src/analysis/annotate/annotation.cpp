#include "analysis/annotate/annotation.h"

#include <algorithm>
#include <map>

#include "analysis/rollup/own_code.h"
#include "analysis/rollup/rollup.h"
#include "base/error.h"
#include "base/files.h"
#include "base/function_name.h"

namespace whittle {
namespace {

constexpr LineRange whole_file{1, UINT32_MAX};

bool path_ends_with(std::string_view path, std::string_view ending) {
  return !ending.empty() && path.ends_with(ending) &&
         (path.size() == ending.size() || path[path.size() - ending.size() - 1] == '/');
}

LineRange with_context(LineRange range, uint32_t context) {
  return {range.first - std::min(context, range.first - 1), range.last + std::min(context, UINT32_MAX - range.last)};
}

std::map<uint32_t, Count> heat_by_line(const AnnotatedFile& file, const AnnotationRequest& request) {
  const size_t event = request.event;
  std::map<uint32_t, Count> heat;
  for (size_t row = 0; row < file.lines.size(); ++row)
    heat.emplace_hint(heat.end(), file.lines[row], file.line_costs[row][event]);
  if (!request.library_calls_add_heat || is_library_source(file.full_path)) return heat;
  for (const auto& [line, detail] : file.details) {
    for (const LineCallee& callee : detail.callees) heat[line] += callee.is_library ? callee.cost[event] : 0;
  }
  return heat;
}

void show_hot_lines(std::vector<AnnotatedFile>& files, const AnnotationRequest& request) {
  struct HotLine {
    bool has_text;
    Count cost;
    AnnotatedFile* file;
    uint32_t line;
  };
  std::vector<HotLine> hot;
  const auto keep_hottest = [&] {
    // Bare line numbers, as of libc, are worth showing only where there is nothing else.
    if (std::ranges::any_of(hot, &HotLine::has_text)) {
      std::erase_if(hot, [](const HotLine& line) { return !line.has_text; });
    }
    std::ranges::stable_sort(hot, std::greater(), &HotLine::cost);
    hot.resize(std::min(hot.size(), request.limit));
  };
  for (AnnotatedFile& file : files) {
    for (const auto& [line, cost] : heat_by_line(file, request)) {
      if (line != 0 && cost != 0) hot.push_back({file.text.has(line), std::abs(cost), &file, line});
    }
    if (request.limit != 0 && hot.size() > 2 * request.limit) keep_hottest();
  }
  if (request.limit != 0) keep_hottest();
  for (const HotLine& line : hot) line.file->shown.push_back(with_context({line.line, line.line}, request.context));
}

/// Shows the functions of one name, and returns whether there are any. A function's body reaches from its definition to
/// the last of its lines that ran. A macro, or a profile without inlining, can give it lines elsewhere too, and those
/// are shown one by one.
bool show_function(const Profile& profile, AnnotatedSource& source, const std::string& typed, uint32_t context,
                   std::vector<std::string>& warnings) {
  std::map<Index, LineRange> bodies;
  const std::vector<bool> named = functions_named(typed, profile);
  bool has_lines = false;
  for (const Frame& frame : profile.frames) {
    if (!named[frame.function] || frame.file == no_index || frame.line == 0) continue;
    has_lines = true;
    const Function& function = profile.functions[frame.function];
    const bool at_home = function.file != no_index && source.file_of[function.file] == source.file_of[frame.file];
    if (at_home && function.line != 0 && frame.line >= function.line) {
      LineRange& body = bodies.try_emplace(frame.function, function.line, function.line).first->second;
      body.last = std::max(body.last, frame.line);
    } else {
      source.files[source.file_of[frame.file]].shown.push_back(with_context({frame.line, frame.line}, context));
    }
  }
  for (const auto& [function, body] : bodies) {
    source.files[source.file_of[profile.functions[function].file]].shown.push_back(
        with_context(body, std::min(context, 1U)));
  }
  const bool found = std::ranges::count(named, true) > 0;
  if (found && !has_lines)
    warnings.push_back(fmt::format("{} has no line information; build with -g, or try --asm", typed));
  return found;
}

/// Gives each file that is not shown by its own name the cost that the named functions have on its line 0.
void divide_lineless_cost(const Profile& profile, AnnotatedSource& source, const AnnotationRequest& request) {
  std::vector<bool> named(profile.functions.size());
  for (const std::string& typed : request.names) {
    std::transform(named.begin(), named.end(), functions_named(typed, profile).begin(), named.begin(),
                   std::logical_or());
  }
  for (AnnotatedFile& file : source.files) {
    const auto names_file = [&](const std::string& typed) { return !lines_named(typed, file).empty(); };
    if (std::ranges::none_of(request.names, names_file)) file.shown_without_line.emplace();
  }
  std::map<std::pair<Index, std::string_view>, Costs> costs;
  for (size_t site = 0; site < profile.sites.size(); ++site) {
    const Frame& frame = profile.frames[profile.sites[site].frame];
    if (frame.file == no_index || frame.line != 0 || !named[frame.function]) continue;
    const std::pair place(source.file_of[frame.file], source_name(profile, frame.function));
    add_costs(costs.try_emplace(place, profile.events.size()).first->second, profile.site_costs[site]);
  }
  for (auto& [place, cost] : costs) {
    auto& shown = source.files[place.first].shown_without_line;
    if (shown) shown->push_back({place.second, std::move(cost)});
  }
}

void show_named(const Profile& profile, AnnotatedSource& source, const AnnotationRequest& request,
                std::vector<std::string>& warnings) {
  for (const std::string& typed : request.names) {
    bool found = show_function(profile, source, typed, request.context, warnings);
    for (AnnotatedFile& file : source.files) {
      for (const LineRange& range : lines_named(typed, file)) {
        file.shown.push_back(range);
        found = true;
      }
    }
    if (!found) fail_on_unknown_name(typed);
  }
  divide_lineless_cost(profile, source, request);
}

void merge_ranges(std::vector<LineRange>& ranges) {
  std::ranges::sort(ranges, {}, &LineRange::first);
  std::vector<LineRange> merged;
  for (const LineRange& range : ranges) {
    // One hidden line would take as much room as the mark that stands for it.
    if (merged.empty() || range.first > uint64_t{merged.back().last} + 2) merged.push_back(range);
    merged.back().last = std::max(merged.back().last, range.last);
  }
  ranges = std::move(merged);
}

void warn_of_doubtful_source(Annotation& annotation, bool asked_by_name) {
  const auto has_text = [](const AnnotatedFile& file) { return file.text.size() > 0; };
  for (const AnnotatedFile& file : annotation.files) {
    if (!file.stale && has_text(file) && !file.lines.empty() && file.lines.back() > file.text.size()) {
      annotation.warnings.push_back(fmt::format(
          "{} has costs past its last line, so it is not what was compiled; rebuild and run again", file.path));
    }
  }
  if (annotation.files.empty() && !asked_by_name) {
    annotation.warnings.emplace_back("no line has a cost; build with -g, or try --asm");
  } else if (!annotation.files.empty() && std::ranges::none_of(annotation.files, has_text)) {
    annotation.warnings.emplace_back(
        "the profile has no source for these lines; measure again without --no-source, and with --source-map if the "
        "files have moved");
  }
}

}  // namespace

std::vector<bool> functions_named(std::string_view typed, const Profile& profile) {
  std::vector<bool> named;
  named.reserve(profile.functions.size());
  for (const Function& function : profile.functions) named.push_back(names_function(typed, function.name));
  for (const Alias& alias : profile.aliases) {
    if (names_function(typed, alias.name)) named[alias.function] = true;
  }
  return named;
}

std::vector<LineRange> lines_named(std::string_view typed, const AnnotatedFile& file) {
  std::error_code error;
  if (path_ends_with(file.full_path, Path(typed).lexically_normal().string()) ||
      std::filesystem::absolute(typed, error).lexically_normal() == file.full_path) {
    return {whole_file};
  }
  std::vector<LineRange> ranges;
  for (const AmalgamationPart& part : file.parts) {
    if (path_ends_with(part.name, typed)) ranges.push_back({part.first_line, part.last_line});
  }
  return ranges;
}

void fail_on_unknown_name(const std::string& typed) {
  throw bad_input(
      "no file or function that ran is called {}; `whittle report` lists the functions, and with `--by file` the files",
      typed);
}

Annotation annotate(const Profile& profile, const AnnotationRequest& request, LineDetails details) {
  AnnotatedSource source = annotate_source(profile, request.event, std::move(details));
  Annotation annotation{.without_file = source.without_file};
  if (!request.names.empty()) {
    show_named(profile, source, request, annotation.warnings);
  } else if (request.everything) {
    for (AnnotatedFile& file : source.files) file.shown = {whole_file};
  } else {
    show_hot_lines(source.files, request);
  }
  for (AnnotatedFile& file : source.files) {
    merge_ranges(file.shown);
    const bool has_lineless_cost = file.shown_without_line && !file.shown_without_line->empty();
    if (!file.shown.empty() || has_lineless_cost) annotation.files.push_back(std::move(file));
  }
  std::ranges::stable_sort(annotation.files, std::greater(),
                           [&](const AnnotatedFile& file) { return file.total[request.event]; });
  warn_of_doubtful_source(annotation, !request.names.empty());
  return annotation;
}

}  // namespace whittle
