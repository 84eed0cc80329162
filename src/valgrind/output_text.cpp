#include "valgrind/output_text.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <set>
#include <utility>

namespace whittle::valgrind {
namespace {

/// The formats have no escapes: a line ends at its newline, and all other bytes stand for themselves.
std::string on_one_line(std::string text) {
  std::ranges::replace_if(text, [](char character) { return character == '\n' || character == '\r'; }, ' ');
  return text.empty() ? "???" : text;
}

std::string path_of(const auto& table, Index index) { return on_one_line(index == no_index ? "" : table[index].path); }

std::string counts_line(const std::string& start, const Costs& costs) {
  return absl::StrCat(start, " ", absl::StrJoin(costs, " "), "\n");
}

std::string cache_lines(const Arguments& arguments) {
  const bool is_cachegrind = arguments.tool == Tool::cachegrind;
  const auto line = [&](const char* name, const protocol::CacheGeometry& cache) {
    const std::string ways = cache.ways == 1 ? "direct-mapped" : absl::StrCat(cache.ways, "-way associative");
    const std::string shape = absl::StrCat(cache.size_bytes, " B, ", cache.line_bytes, " B, ", ways);
    return absl::StrCat("desc: ", name, " cache: ", is_cachegrind ? "        " : "",
                        is_cachegrind || arguments.cache_sim ? shape : "", "\n");
  };
  return line("I1", arguments.i1) + line("D1", arguments.d1) + line("LL", arguments.ll);
}

class CallgrindBody {
 public:
  CallgrindBody(const Profile& whole, const Arguments& arguments) : whole_(whole), arguments_(arguments) {}

  std::string write(const PartCosts& costs) && {
    Index function = no_index;
    for (const auto& [position, row] : costs.rows) {
      if (position.function != function) {
        if (function != no_index) switch_file(whole_.functions[function].file, function);
        function = position.function;
        text_ += '\n';
        start_function(function);
      }
      switch_file(position.file, function);
      if (!row.own.empty()) text_ += counts_line(place(position), row.own);
      for (const auto& [callee, calls] : row.calls) {
        write_callee(callee, function);
        absl::StrAppend(&text_, "calls=", calls.times, " ", place(calls.target), "\n",
                        counts_line(place(position), calls.inclusive));
      }
    }
    return std::move(text_);
  }

 private:
  /// Compressed, a name is "(3) name" the first time and "(3)" from then on. Each part spells its names again.
  void write_name(const char* key, std::set<Index>& written, Index index, const std::string& name) {
    absl::StrAppend(&text_, key, "=");
    if (arguments_.compresses_names) {
      absl::StrAppend(&text_, "(", index == no_index ? 1 : index + 2, ")");
      if (written.insert(index).second) absl::StrAppend(&text_, " ", name);
    } else {
      text_ += name;
    }
    text_ += '\n';
  }

  void start_function(Index index) {
    const Function& function = whole_.functions[index];
    file_ = function.file;
    write_name("ob", objects_, function.object, path_of(whole_.objects, function.object));
    write_name("fl", files_, function.file, path_of(whole_.files, function.file));
    write_name("fn", functions_, index, on_one_line(function.name));
  }

  /// callgrind_annotate shortens the path after `fl` but not after `cfi`, and then takes them for two files. So the
  /// file is left out wherever it can be.
  void write_callee(Index index, Index caller) {
    const Function& callee = whole_.functions[index];
    if (callee.object != whole_.functions[caller].object) {
      write_name("cob", objects_, callee.object, path_of(whole_.objects, callee.object));
    }
    if (callee.file != file_) write_name("cfi", files_, callee.file, path_of(whole_.files, callee.file));
    write_name("cfn", functions_, index, on_one_line(callee.name));
  }

  void switch_file(Index file, Index function) {
    if (std::exchange(file_, file) == file) return;
    write_name(file == whole_.functions[function].file ? "fe" : "fi", files_, file, path_of(whole_.files, file));
  }

  [[nodiscard]] std::string place(const Position& position) const {
    if (!arguments_.dumps_addresses) return std::to_string(position.line);
    const std::string address = absl::StrCat("0x", absl::Hex(value(position.address)));
    return arguments_.dumps_lines ? absl::StrCat(address, " ", position.line) : address;
  }

  const Profile& whole_;
  const Arguments& arguments_;
  std::string text_;
  std::set<Index> objects_;
  std::set<Index> files_;
  std::set<Index> functions_;
  Index file_ = no_index;
};

}  // namespace

std::string cachegrind_output(const ProgramRun& program, const PartCosts& costs, const Profile& whole,
                              const Arguments& arguments) {
  std::string text = absl::StrCat(cache_lines(arguments), "cmd: ", on_one_line(program.command),
                                  "\nevents: ", absl::StrJoin(event_names(arguments), " "), "\n");
  const Position* last = nullptr;
  for (const auto& [position, row] : costs.rows) {
    const bool is_new_file = last == nullptr || position.file != last->file;
    if (is_new_file) absl::StrAppend(&text, "fl=", path_of(whole.files, position.file), "\n");
    if (is_new_file || position.function != last->function) {
      absl::StrAppend(&text, "fn=", on_one_line(whole.functions[position.function].name), "\n");
    }
    text += counts_line(std::to_string(position.line), row.own);
    last = &position;
  }
  return text + counts_line("summary:", costs.totals);
}

std::string callgrind_output(const ProgramRun& program, const Part& part, const PartCosts& costs, const Profile& whole,
                             const Arguments& arguments, bool starts_file) {
  std::string text;
  if (starts_file) {
    text = absl::StrCat("# callgrind format\nversion: 1\ncreator: whittle\npid: ", program.pid,
                        "\ncmd:  ", on_one_line(program.command));
  }
  absl::StrAppend(&text, "\npart: ", part.number, "\n");
  if (part.thread != 0) absl::StrAppend(&text, "thread: ", part.thread, "\n");
  if (starts_file) absl::StrAppend(&text, "\n\n", cache_lines(arguments));
  absl::StrAppend(&text, "\ndesc: Trigger: ", on_one_line(part.trigger),
                  "\n\npositions:", arguments.dumps_addresses ? " instr" : "", arguments.dumps_lines ? " line" : "",
                  "\nevents: ", absl::StrJoin(event_names(arguments), " "), "\n");
  absl::StrAppend(&text, counts_line("summary:", costs.totals), "\n", CallgrindBody(whole, arguments).write(costs),
                  "\n", counts_line("totals:", costs.totals));
  return text;
}

}  // namespace whittle::valgrind
