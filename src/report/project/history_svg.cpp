// A still picture of a history. A README shows it through <img>, where there is no script and no outside style.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "base/text.h"
#include "report/diff/change_text.h"
#include "report/project/history_report.h"

namespace whittle {
namespace {

// In pixels.
constexpr double width = 880;
constexpr double left = 72;
constexpr double right = width - 28;
constexpr double inset = 12;
constexpr double title_height = 36;
constexpr double cost_height = 220;
constexpr double size_height = 72;
constexpr double labels_height = 34;

constexpr std::string_view styles = R"(
svg { --paper: #fff; --ink: #1b212c; --faint: #626c7c; --rule: #e3e7ec; --more: #c4500d; --less: #1a6bd3 }
@media (prefers-color-scheme: dark) {
  svg { --paper: #14171d; --ink: #e4e8ef; --faint: #96a0b1; --rule: #2e3440; --more: #ffa45e; --less: #78b6ff }
}
text { font: 11px system-ui, sans-serif; text-anchor: middle; fill: #626c7c; fill: var(--faint) }
.paper { fill: #fff; fill: var(--paper) }
.title { font-size: 13px; font-weight: 600; text-anchor: start; fill: var(--ink) }
.value, .note, .more, .less { text-anchor: end }
.grid { stroke: #e3e7ec; stroke: var(--rule) }
.gap { fill: #e3e7ec; fill: var(--rule); opacity: 0.7 }
.line { fill: none; stroke: #1b212c; stroke: var(--ink); stroke-width: 1.6px; stroke-linecap: round }
circle { fill: var(--ink) }
.more { font-weight: 600; fill: var(--more) }
.less { font-weight: 600; fill: var(--less) }
)";

/// XML allows neither control characters nor the last two code points of the first plane.
std::string escaped(std::string_view text) {
  std::string result = printable(text);
  for (const auto& [from, to] :
       {std::pair("&", "&amp;"), {"<", "&lt;"}, {">", "&gt;"}, {"\uFFFE", "\\ufffe"}, {"\uFFFF", "\\uffff"}}) {
    result = with_replaced(result, from, to);
  }
  return result;
}

std::string text_at(double x, double y, std::string_view kind, std::string_view text) {
  return fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\" class=\"{}\">{}</text>\n", x, y, kind, escaped(text));
}

using Percents = std::vector<std::optional<double>>;

/// The graph of one quantity, in a horizontal band of the picture.
class Panel {
 public:
  Panel(Percents percents, double top, double height) : percents_(std::move(percents)), top_(top), height_(height) {
    for (const std::optional<double>& percent : percents_) {
      low_ = std::min(low_, percent.value_or(100));
      high_ = std::max(high_, percent.value_or(100));
    }
    const double padding = high_ - low_ > 1e-9 ? (high_ - low_) * 0.1 : 1;
    low_ -= padding;
    high_ += padding;
  }

  [[nodiscard]] double spacing() const {
    return (right - left - (2 * inset)) / static_cast<double>(std::max<size_t>(percents_.size(), 2) - 1);
  }
  [[nodiscard]] double x(size_t point) const { return left + inset + (spacing() * static_cast<double>(point)); }

  [[nodiscard]] std::string draw() const { return gaps() + grid() + line(); }

  /// The percentages of the largest steps, as far as they keep clear of each other.
  [[nodiscard]] std::string label(std::vector<Step> steps) const {
    std::erase_if(steps, [&](const Step& step) { return !percents_[step.from] || !percents_[step.to]; });
    const auto rise = [&](const Step& step) { return y(*percents_[step.from]) - y(*percents_[step.to]); };
    std::ranges::stable_sort(steps, std::greater(), [&](const Step& step) { return std::abs(rise(step)); });
    std::vector<std::pair<double, double>> taken;
    std::string svg;
    for (const Step& step : steps) {
      if (std::abs(rise(step)) < 8 || taken.size() == 8) break;
      // The label goes to the left of where the step ends. The line is at the old height there, so it is not in the
      // way.
      const std::pair spot(std::max(x(step.to) - 3, left + 42), y(*percents_[step.to]) + (rise(step) > 0 ? -3 : 13));
      const auto collides = [&](const auto& other) {
        return std::abs(other.first - spot.first) < 50 && std::abs(other.second - spot.second) < 14;
      };
      if (std::ranges::any_of(taken, collides)) continue;
      taken.push_back(spot);
      svg += text_at(spot.first, spot.second, step.delta() > 0 ? "more" : "less",
                     percent_change_text(step.delta(), step.before));
    }
    return svg;
  }

 private:
  [[nodiscard]] double y(double percent) const { return top_ + (height_ * (high_ - percent) / (high_ - low_)); }

  [[nodiscard]] std::string grid() const {
    const double least = (high_ - low_) / std::max(height_ / 32, 3.0);
    const double power = std::pow(10, std::floor(std::log10(least)));
    double step = 10 * power;  // The smallest round step that is at least `least`.
    if (least <= 5 * power) step = 5 * power;
    if (least <= 2 * power) step = 2 * power;
    const int decimals = std::max(-static_cast<int>(std::floor(std::log10(step) + 1e-9)), 0);
    std::string svg;
    for (auto tick = static_cast<int64_t>(std::ceil(low_ / step)); static_cast<double>(tick) * step <= high_; ++tick) {
      const double percent = static_cast<double>(tick) * step;
      svg += fmt::format("<path class=\"grid\" d=\"M{} {:.0f}.5H{}\"/>\n", left, std::floor(y(percent)), right);
      svg += text_at(left - 8, y(percent) + 4, "value", fmt::format("{:.{}f}%", percent, decimals));
    }
    return svg;
  }

  [[nodiscard]] std::string gaps() const {
    std::string path;
    for (size_t point = 0; point < percents_.size(); ++point) {
      if (percents_[point]) continue;
      const double half = std::max(spacing() / 2, 0.5);
      const double from = std::max(x(point) - half, left);
      path += fmt::format("M{0:.1f} {1}H{2:.1f}v{3}H{0:.1f}z", from, top_, std::min(x(point) + half, right), height_);
    }
    return path.empty() ? "" : fmt::format("<path class=\"gap\" d=\"{}\"/>\n", path);
  }

  [[nodiscard]] std::string line() const {
    std::string path;
    std::string dots;
    for (size_t point = 0; point < percents_.size(); ++point) {
      if (!percents_[point]) continue;
      const double height = y(*percents_[point]);
      const bool continues = point > 0 && percents_[point - 1];
      path += continues ? fmt::format("H{:.1f}V{:.1f}", x(point), height)
                        : fmt::format("M{:.1f} {:.1f}h0", x(point), height);
      if (spacing() >= 7) dots += fmt::format("<circle cx=\"{:.1f}\" cy=\"{:.1f}\" r=\"2.2\"/>\n", x(point), height);
    }
    return fmt::format("<path class=\"line\" d=\"{}\"/>\n{}", path, dots);
  }

  Percents percents_;
  double top_;
  double height_;
  double low_ = 100;
  double high_ = 100;
};

/// As many evenly spaced labels as there is room for.
std::string point_labels(const BenchmarkHistory& benchmark, const Panel& panel, double y) {
  const auto label = [&](size_t point) { return shortened(printable(benchmark.points[point].label), 12); };
  size_t widest = 0;
  for (size_t point = 0; point < benchmark.points.size(); ++point) {
    widest = std::max(widest, display_width(label(point)));
  }
  const auto every = static_cast<size_t>(std::ceil(static_cast<double>((7 * widest) + 20) / panel.spacing()));
  std::string svg;
  for (size_t point = 0; point < benchmark.points.size(); point += every) {
    svg += text_at(std::min(panel.x(point), width - (3.5 * static_cast<double>(widest))), y, "label", label(point));
  }
  return svg;
}

/// Draws from the height `top` down, and moves `top` to the chart's end.
std::string benchmark_chart(const History& history, const BenchmarkHistory& benchmark, double& top) {
  Percents costs;
  Percents sizes;
  for (const HistoryPoint& point : benchmark.points) {
    costs.push_back(benchmark.percent(point, history.event));
    sizes.push_back(benchmark.size_percent(point));
  }
  std::string svg;
  const auto add_panel = [&](const std::string& title, const Percents& percents, double height) {
    Panel panel(percents, top + title_height, height);
    svg += text_at(left, top + title_height - 10, "title", title) + panel.draw();
    top += title_height + height;
    return panel;
  };
  svg += text_at(right, top + title_height - 10, "note",
                 benchmark.baseline ? benchmark.points[*benchmark.baseline].label + " = 100%" : "nothing was measured");
  const std::string_view event = history.event == name_of("Ir"_event) ? row_of("Ir"_event).label : history.event;
  const Panel cost = add_panel(fmt::format("{}, {}: {}", history.title, benchmark.name, event), costs, cost_height);
  svg += cost.label(benchmark.steps);
  if (std::ranges::any_of(sizes, &std::optional<double>::has_value)) add_panel("size", sizes, size_height);
  svg += point_labels(benchmark, cost, top + 18);
  top += labels_height;
  return svg;
}

}  // namespace

std::string history_svg(const History& history) {
  double height = 0;
  std::string charts;
  for (const BenchmarkHistory& benchmark : history.benchmarks) charts += benchmark_chart(history, benchmark, height);
  return fmt::format(R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}">
<title>{2}</title>
<style>{3}</style>
<rect class="paper" width="100%" height="100%" rx="6"/>
{4}</svg>
)",
                     width, height, escaped(history.title), styles, charts);
}

}  // namespace whittle
