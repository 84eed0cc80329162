#include "report/html/machine_code.h"

#include <algorithm>
#include <map>

#include "analysis/annotate/listing.h"
#include "report/profile/branch_report.h"

namespace whittle::html {
namespace {

/// This many instructions are enough to compress well, and few enough to unpack between two key presses.
constexpr size_t instructions_per_part = 10'000;

class MachineCodeWriter {
 public:
  MachineCodeWriter(const Profile& profile, std::span<const Index> function_of, std::span<const Index> file_of)
      : profile_(profile), function_of_(function_of), file_of_(file_of), symbols_(list_all_instructions(profile)) {}

  Page::Part write(Page& page) const {
    for (const ListedSymbol& symbol : symbols_) page.short_names().add(profile_.functions[symbol.function].name);
    std::vector<std::pair<Page::Part, size_t>> places;
    while (places.size() < symbols_.size()) {
      const std::span<const ListedSymbol> batch = batch_from(places.size());
      const Page::Part part = page.add_object([&](JsonWriter& json) {
        json.key("symbols").objects(batch, [&](const ListedSymbol& symbol) { write_symbol(json, symbol); });
      });
      for (size_t slot = 0; slot < batch.size(); ++slot) places.emplace_back(part, slot);
    }
    return page.add_object([&](JsonWriter& json) {
      write_column(json, "name", symbols_,
                   [&](const ListedSymbol& symbol) { return profile_.functions[symbol.function].name; });
      write_column(json, "part", places, [](const auto& place) { return place.first; });
      write_column(json, "slot", places, [](const auto& place) { return place.second; });
      json.field("holders", holders());
    });
  }

 private:
  [[nodiscard]] const Site& site(const ListedInstruction& listed) const { return profile_.sites[listed.site]; }
  [[nodiscard]] const Frame& frame(const ListedInstruction& listed) const {
    return profile_.frames[site(listed).frame];
  }

  [[nodiscard]] std::span<const ListedSymbol> batch_from(size_t first) const {
    size_t end = first;
    for (size_t instructions = 0; end < symbols_.size() && instructions < instructions_per_part; ++end) {
      instructions += symbols_[end].instructions.size();
    }
    return std::span(symbols_).subspan(first, end - first);
  }

  void write_symbol(JsonWriter& json, const ListedSymbol& symbol) const {
    const std::vector<ListedInstruction>& all = symbol.instructions;
    FileAddress address{};
    json.key("addressStep").array([&] {
      for (const auto& listed : all) {
        write_count(json, static_cast<Count>(site(listed).address - address));
        address = site(listed).address;
      }
    });
    write_column(json, "text", all, [&](const auto& listed) {
      const std::optional<BranchCounts> branch = branch_at(profile_, listed.site);
      return branch ? listed.text + "  ; " + branch_words(*branch) : listed.text;
    });
    write_column(json, "afterGap", all, [](const auto& listed) { return listed.after_gap ? 1 : 0; });
    write_column(json, "function", all, [&](const auto& listed) { return function_of_[frame(listed).function]; });
    write_column(json, "file", all, [&](const auto& listed) {
      return position(frame(listed).file == no_index ? no_index : file_of_[frame(listed).file]);
    });
    write_column(json, "line", all, [](const auto& listed) { return listed.line; });
    write_cost_columns(json, "costs", profile_.events.size(), all,
                       [&](const auto& listed) { return profile_.site_costs[listed.site]; });
  }

  /// For each of the page's functions, the symbols that hold code of it, the costliest copy first.
  [[nodiscard]] std::vector<std::vector<Index>> holders() const {
    std::vector<std::map<Index, Count>> copies(std::ranges::max(function_of_) + 1);
    for (Index symbol = 0; symbol < symbols_.size(); ++symbol) {
      copies[function_of_[symbols_[symbol].function]].try_emplace(symbol);
      for (const ListedInstruction& listed : symbols_[symbol].instructions) {
        copies[function_of_[frame(listed).function]][symbol] +=
            profile_.site_costs[listed.site][Profile::default_event];
      }
    }
    std::vector<std::vector<Index>> result;
    for (const std::map<Index, Count>& costs : copies) {
      std::vector<Index>& symbols = result.emplace_back();
      for (const auto& [symbol, cost] : costs) symbols.push_back(symbol);
      std::ranges::stable_sort(symbols, std::greater(), [&](Index symbol) { return costs.at(symbol); });
    }
    return result;
  }

  const Profile& profile_;
  std::span<const Index> function_of_;
  std::span<const Index> file_of_;
  std::vector<ListedSymbol> symbols_;
};

}  // namespace

std::optional<Page::Part> add_machine_code(Page& page, const Profile& profile, std::span<const Index> function_of,
                                           std::span<const Index> file_of) {
  if (!profile.has_addresses()) return std::nullopt;
  return MachineCodeWriter(profile, function_of, file_of).write(page);
}

}  // namespace whittle::html
