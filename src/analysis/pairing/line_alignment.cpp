// A text diff keeps lines in order, so it calls a moved function removed here and added there, and happily pairs
// the closing `return 0;` of one function with another's. Both would show as large costs that cancel. So, comparing
// lines without their blanks:
//
//   1. Lines that occur once in each version pair up, wherever they are (Heckel's method).
//   2. Each pair grows over equal neighbours, downwards first: a function's end belongs with its body.
//   3. What lies between the same pairs on both sides goes to a patience diff.
//   4. Within each hunk of that, similar lines pair up as edits.

#include "analysis/pairing/line_alignment.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <numeric>

#include "analysis/pairing/patience_diff.h"
#include "analysis/pairing/source_lines.h"

namespace whittle {
namespace {

/// A rewrite larger than this, in old lines times new lines, is not searched for edited lines.
constexpr size_t largest_edit_search = 10'000;
constexpr double least_similarity = 0.6;

std::vector<uint64_t> hash_lines(const SourceLines& lines) {
  std::vector<uint64_t> hashes(lines.size() + 1);
  std::string kept;
  for (uint32_t line = 1; line <= lines.size(); ++line) {
    const std::string_view text = lines[line];
    if (kept.size() < text.size()) kept.resize(text.size());
    char* end = kept.data();
    for (const char character : text) {
      // Every character is stored, and a blank is then overwritten, which is quicker than a branch.
      *end = character;
      end += character != ' ' && character != '\t' ? 1 : 0;
    }
    hashes[line] = std::hash<std::string_view>()({kept.data(), end});
  }
  return hashes;
}

using LetterPairs = std::vector<uint16_t>;

LetterPairs letter_pairs(std::string_view line) {
  const std::string text = without_blanks(line);
  LetterPairs pairs;
  for (size_t at = 1; at < text.size(); ++at) {
    pairs.push_back(static_cast<uint8_t>(text[at - 1]) << 8 | static_cast<uint8_t>(text[at]));
  }
  std::ranges::sort(pairs);
  return pairs;
}

/// Dice's coefficient: from 0 for nothing in common to 1.
double similarity(const LetterPairs& left, const LetterPairs& right) {
  LetterPairs shared;
  std::ranges::set_intersection(left, right, std::back_inserter(shared));
  return shared.empty() ? 0
                        : 2.0 * static_cast<double>(shared.size()) / static_cast<double>(left.size() + right.size());
}

class LineAligner {
 public:
  LineAligner(const SourceLines& before, const SourceLines& after)
      : before_(before),
        after_(after),
        old_hashes_(hash_lines(before)),
        new_hashes_(hash_lines(after)),
        result_(before.size(), after.size()) {}

  LineAlignment align() && {
    pair_unique_lines();
    grow_pairs();
    align_gaps();
    return std::move(result_);
  }

 private:
  [[nodiscard]] bool old_is_free(uint32_t line) const { return before_.has(line) && result_.new_of_old[line] == 0; }
  [[nodiscard]] bool new_is_free(uint32_t line) const { return after_.has(line) && result_.old_of_new[line] == 0; }

  void pair(uint32_t old_line, uint32_t new_line) {
    result_.new_of_old[old_line] = new_line;
    result_.old_of_new[new_line] = old_line;
  }

  void pair_if_equal(uint32_t old_line, uint32_t new_line) {
    if (old_is_free(old_line) && new_is_free(new_line) && old_hashes_[old_line] == new_hashes_[new_line]) {
      pair(old_line, new_line);
    }
  }

  void pair_unique_lines() {
    constexpr uint32_t repeated = UINT32_MAX;
    struct Occurrence {
      uint32_t old_line = 0;
      uint32_t new_line = 0;
    };
    absl::flat_hash_map<uint64_t, Occurrence> occurrences(before_.size());
    const auto note = [](uint32_t& seen, uint32_t line) { seen = seen == 0 ? line : repeated; };
    for (uint32_t line = 1; line <= before_.size(); ++line) note(occurrences[old_hashes_[line]].old_line, line);
    for (uint32_t line = 1; line <= after_.size(); ++line) note(occurrences[new_hashes_[line]].new_line, line);
    for (const auto& [hash, at] : occurrences) {
      if (before_.has(at.old_line) && after_.has(at.new_line)) pair(at.old_line, at.new_line);
    }
  }

  void grow_pairs() {
    const std::vector<uint32_t>& new_of_old = result_.new_of_old;
    for (uint32_t line = 1; line <= before_.size(); ++line) {
      if (new_of_old[line] != 0) pair_if_equal(line + 1, new_of_old[line] + 1);
    }
    for (uint32_t line = before_.size(); line >= 1; --line) {
      if (new_of_old[line] != 0) pair_if_equal(line - 1, new_of_old[line] - 1);
    }
  }

  /// A gap is a run of lines that are still unpaired. Each old gap is aligned with the new gap that follows the same
  /// paired line, or failing that, with the one that precedes the same paired line.
  void align_gaps() {
    for (uint32_t start = 1; start <= before_.size(); ++start) {
      if (!old_is_free(start)) continue;
      uint32_t end = start;
      while (old_is_free(end)) ++end;

      uint32_t new_start = result_.new_of_old[start - 1] + 1;
      if (!new_is_free(new_start)) {
        new_start = before_.has(end) ? result_.new_of_old[end] : after_.size() + 1;
        while (new_is_free(new_start - 1)) --new_start;
      }
      uint32_t new_end = new_start;
      while (new_is_free(new_end)) ++new_end;
      if (new_end > new_start) align_gap({start, end - start, new_start, new_end - new_start});
      start = end;
    }
  }

  void align_gap(const Hunk& gap) {
    const auto old_hashes = std::span(old_hashes_).subspan(gap.old_start, gap.old_count);
    const auto new_hashes = std::span(new_hashes_).subspan(gap.new_start, gap.new_count);
    uint32_t old_line = gap.old_start;
    uint32_t new_line = gap.new_start;
    for (Hunk hunk : patience_diff(old_hashes, new_hashes)) {
      hunk.old_start += gap.old_start;
      hunk.new_start += gap.new_start;
      while (old_line < hunk.old_start) pair(old_line++, new_line++);
      if (is_small(hunk)) pair_edited_lines(hunk);
      old_line += hunk.old_count;
      new_line += hunk.new_count;
    }
    while (old_line < gap.old_start + gap.old_count) pair(old_line++, new_line++);
  }

  static bool is_small(const Hunk& hunk) { return size_t{hunk.old_count} * hunk.new_count <= largest_edit_search; }

  /// Pairs the similar lines of a hunk as edits, starting with the most similar.
  void pair_edited_lines(const Hunk& hunk) {
    if (hunk.old_count == 0) return;
    struct Candidate {
      double similarity;
      uint32_t old_line;
      uint32_t new_line;
    };
    std::vector<LetterPairs> new_pairs(hunk.new_count);
    for (uint32_t offset = 0; offset < hunk.new_count; ++offset) {
      new_pairs[offset] = letter_pairs(after_[hunk.new_start + offset]);
    }
    // One line in the place of another is an edit on less evidence.
    const double least = hunk.old_count == 1 && hunk.new_count == 1 ? least_similarity / 3 : least_similarity;
    std::vector<Candidate> candidates;
    for (uint32_t line = hunk.old_start; line < hunk.old_start + hunk.old_count; ++line) {
      const LetterPairs old_pairs = letter_pairs(before_[line]);
      for (uint32_t offset = 0; offset < hunk.new_count; ++offset) {
        const double score = similarity(old_pairs, new_pairs[offset]);
        if (score >= least) candidates.push_back({score, line, hunk.new_start + offset});
      }
    }
    std::ranges::stable_sort(candidates, std::greater(), &Candidate::similarity);
    for (const Candidate& candidate : candidates) {
      if (old_is_free(candidate.old_line) && new_is_free(candidate.new_line))
        pair(candidate.old_line, candidate.new_line);
    }
  }

  const SourceLines& before_;
  const SourceLines& after_;
  std::vector<uint64_t> old_hashes_;
  std::vector<uint64_t> new_hashes_;
  LineAlignment result_;
};

}  // namespace

LineAlignment align_lines(const SourceLines& before, const SourceLines& after) {
  const auto order = before <=> after;
  if (std::is_lt(order)) return LineAligner(before, after).align();
  if (std::is_gt(order)) {  // Ties are broken by side, so the sides are put in a fixed order.
    LineAlignment swapped = LineAligner(after, before).align();
    std::swap(swapped.new_of_old, swapped.old_of_new);
    return swapped;
  }
  LineAlignment same(before.size(), after.size());
  std::iota(same.new_of_old.begin(), same.new_of_old.end(), 0);
  same.old_of_new = same.new_of_old;
  return same;
}

}  // namespace whittle
