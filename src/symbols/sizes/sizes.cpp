#include "symbols/sizes/sizes.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/function_name.h"
#include "profile/source_finder.h"
#include "symbols/elf/debuginfod.h"
#include "symbols/elf/demangle.h"
#include "symbols/elf/elf_file.h"
#include "symbols/sizes/byte_owners.h"

namespace whittle {
namespace {

/// Bytes by name, and then by the unit of a local symbol.
using SizeTally = std::map<std::pair<std::string, std::string>, Count>;

std::vector<SizeRow> largest_first(const SizeTally& tally) {
  std::vector<SizeRow> rows;
  for (const auto& [key, size] : tally) {
    if (size != 0) rows.push_back({key.first, key.second, size});
  }
  std::ranges::stable_sort(rows, std::greater(), &SizeRow::size);
  return rows;
}

std::optional<SourceSize> measure_source(const Path& given, const Path& binary_folder) {
  constexpr uintmax_t largest_source = uintmax_t{1} << 30;
  const std::vector<Path> candidates = source_candidates(given, "", {&binary_folder, given.is_relative() ? 1U : 0U});
  if (candidates.size() != 1) return std::nullopt;
  const Path& path = candidates.front();
  std::error_code error;
  // On an error, the size is the largest number.
  if (std::filesystem::file_size(path, error) > largest_source) return std::nullopt;
  const std::optional<std::string> text = try_read_file(path);
  if (!text) return std::nullopt;
  const bool open_line = !text->empty() && !text->ends_with('\n');
  return SourceSize{std::ranges::count(*text, '\n') + (open_line ? 1 : 0), static_cast<Count>(text->size())};
}

bool is_system_header(std::string_view path) {
  return path.starts_with("/usr/include/") || path.starts_with("/usr/lib/");
}

class SizeSurvey {
 public:
  SizeSurvey(const Path& path, SizeBy by) : path_(path), report_{.by = by} {}

  SizeReport report() && {
    const size_t others = for_each_elf_member(path_, [&](const ElfMember& member) { add_member(member); });
    report_.file_bytes = static_cast<Count>(std::filesystem::file_size(path_));
    unloaded_[{"[headers and padding]", ""}] += report_.file_bytes - section_bytes_in_file_;
    report_.unloaded = largest_first(unloaded_);
    report_.rows = largest_first(rows_);
    for (SizeRow& row : report_.rows) {
      if (const auto found = instances_.find({row.name, row.file}); found != instances_.end()) {
        row.instances = std::ssize(found->second);
      }
      if (const auto found = folded_.find({row.name, row.file}); found != folded_.end()) {
        row.folded.assign(found->second.begin(), found->second.end());
      }
    }
    add_sources();
    warn(others);
    return std::move(report_);
  }

 private:
  void add_member(const ElfMember& member) {
    for (const MemberSection& section : member.sections) {
      add_section_size(report_.loaded, section.header);
      section_bytes_in_file_ += static_cast<Count>(section.bytes_in_file());
      if (!section.is_loaded()) unloaded_[{section.name, ""}] += static_cast<Count>(section.bytes_in_file());
    }
    const MemberOrigins origins =
        divide_loaded_bytes(path_, member, names_symbols(), [&](const OwnedBytes& bytes) { add_bytes(member, bytes); });
    has_symbols_ = has_symbols_ || !origins.is_stripped;
    lacks_debug_part_ = lacks_debug_part_ || origins.lacks_debug_part;
    for (const std::string& root : origins.roots) {
      if (root.starts_with('/')) narrow_checkout(root);
    }
  }

  void add_bytes(const ElfMember& member, const OwnedBytes& bytes) {
    if (!bytes.source.empty()) sources_.try_emplace(std::string(bytes.source));
    const SizeTally::key_type row = row_of(member, bytes);
    rows_[row] += static_cast<Count>(bytes.size);
    if (!names_symbols() || bytes.symbol == nullptr) return;
    const bool counts_instances = report_.by == SizeBy::template_name;
    if (counts_instances) instances_[row].emplace(without_clone_suffix(bytes.symbol));
    for (const std::string_view other : bytes.folded) {
      std::string name = row_of_symbol(other, "").first;
      if (name != row.first) {
        folded_[row].insert(std::move(name));
      } else if (counts_instances) {
        instances_[row].emplace(without_clone_suffix(other));
      }
    }
  }

  [[nodiscard]] bool names_symbols() const {
    return report_.by == SizeBy::symbol || report_.by == SizeBy::template_name;
  }

  [[nodiscard]] SizeTally::key_type row_of_symbol(std::string_view symbol, std::string_view local_to) const {
    const std::string name = demangled(symbol);
    const std::string shared = report_.by == SizeBy::template_name ? template_name(name) : "";
    if (!shared.empty()) return {shared, ""};
    return {name, std::string(local_to)};
  }

  [[nodiscard]] SizeTally::key_type row_of(const ElfMember& member, const OwnedBytes& bytes) const {
    if (report_.by == SizeBy::section) return {bytes.section->name, ""};
    if (names_symbols() && bytes.symbol != nullptr) return row_of_symbol(bytes.symbol, bytes.local_to);
    if (report_.by == SizeBy::file) {
      if (!bytes.source.empty()) return {std::string(bytes.source), ""};
      if (!member.name.empty()) return {member.name, ""};
    }
    return {'[' + bytes.section->name + ']', ""};
  }

  /// The checkout is the deepest folder that holds every unit.
  void narrow_checkout(const std::string& path) {
    if (!checkout_) checkout_ = path;
    checkout_->erase(std::ranges::mismatch(*checkout_, path).in1, checkout_->end());
    checkout_->erase(checkout_->rfind('/') + 1);
  }

  void add_sources() {
    const Path binary_folder = std::filesystem::weakly_canonical(std::filesystem::absolute(path_)).parent_path();
    for (auto& [path, size] : sources_) {
      size = measure_source(path, binary_folder);
      if (!size || is_system_header(path)) continue;
      const SourceSize so_far = report_.source.value_or(SourceSize());
      report_.source = {so_far.lines + size->lines, so_far.bytes + size->bytes};
    }
    if (report_.by != SizeBy::file) return;
    for (SizeRow& row : report_.rows) {
      if (const auto source = sources_.find(row.name); source != sources_.end()) row.source = source->second;
      if (checkout_ && checkout_->size() > 1 && row.name.starts_with(*checkout_)) row.name.erase(0, checkout_->size());
    }
  }

  void warn(size_t foreign_members) {
    const auto add = [&](const std::string& text) { report_.warnings.push_back(path_.string() + ' ' + text); };
    if (foreign_members > 0)
      add(fmt::format("has {} member(s) that are not ELF objects; they are left out", foreign_members));
    const auto is_for_lto = [](const SizeRow& row) { return row.name.starts_with(".gnu.lto_"); };
    if (std::ranges::any_of(report_.unloaded, is_for_lto)) {
      add("was compiled with -flto, so its code is made at link time; name the linked file");
    } else if (report_.rows.empty()) {
      add("has no loaded sections");
    } else if (names_symbols() && !has_symbols_) {
      add("is stripped, so only what it exports is named; name a copy that is not");
    } else if (report_.by == SizeBy::file && sources_.empty()) {
      add("has no debug information to name source files by; build with -g");
    } else if (report_.by == SizeBy::file && lacks_debug_part_) {
      add("keeps debug information in .dwo, .o, .dwp or dwz files that were not found, or are damaged or of another "
          "build, so some variables have no file; put them where the build left them");
    }
    if (const std::optional<std::string> warning = debuginfod_warning()) report_.warnings.push_back(*warning);
  }

  const Path& path_;
  SizeReport report_;
  SizeTally rows_;
  SizeTally unloaded_;
  std::map<SizeTally::key_type, std::set<std::string>> instances_;  ///< The mangled names in each row.
  std::map<SizeTally::key_type, std::set<std::string>> folded_;
  Count section_bytes_in_file_ = 0;
  bool has_symbols_ = false;
  bool lacks_debug_part_ = false;
  std::map<std::string, std::optional<SourceSize>> sources_;
  std::optional<std::string> checkout_;
};

}  // namespace

LoadedSizes loaded_sizes(const Path& path) {
  LoadedSizes sizes;
  for_each_elf_member(path, [&](const ElfMember& member) {
    for (const MemberSection& section : member.sections) add_section_size(sizes, section.header);
  });
  return sizes;
}

SizeReport measure_sizes(const Path& path, SizeBy by) { return SizeSurvey(path, by).report(); }

}  // namespace whittle
