#include "engine/launcher/stretches.h"

#include <algorithm>
#include <cstdio>

#include "engine/launcher/damage.h"

namespace whittle::launcher {

using protocol::no_number;

/// Copies into each stretch the paths on which it gained something.
class Stretches::Divider {
 public:
  Divider(Stretches& all, const LoggedCalls& logged, std::vector<int64_t> words, AddNode add_node)
      : all_(all), words_(std::move(words)), add_node_(add_node), no_costs_(all.node_events_) {
    for (uint32_t number = 0; number < words_.size() / node_words(); ++number) {
      const auto root = logged.roots.find(number);
      const bool is_known_root = root != logged.roots.end();
      roots_.push_back(!is_root(number) ? roots_[node(number).parent] : is_known_root ? &root->second : nullptr);
    }
  }

  void take_logged(uint32_t phase, std::span<const int64_t> rows) {
    copies_.clear();
    for (; !rows.empty(); rows = rows.subspan(2 + all_.node_events_)) {
      require_intact(rows[0] >= 0 && rows[0] < std::ssize(roots_), "the call path of a dump");
      const auto number = static_cast<uint32_t>(rows[0]);
      const std::span<const int64_t> gained = rows.subspan(2, all_.node_events_);
      copy(phase, number, rows[1], gained);
      words_[(number * node_words()) + (offsetof(protocol::CallNode, calls) / sizeof(int64_t))] -= rows[1];
      std::ranges::transform(costs(number), gained, costs(number).begin(), std::minus());
    }
  }

  void take_rest() {
    copies_.clear();
    for (uint32_t number = 0; number < roots_.size(); ++number) {
      if (node(number).calls != 0 || !std::ranges::equal(costs(number), no_costs_)) {
        copy(Stretch::last_phase, number, node(number).calls, costs(number));
      }
    }
  }

 private:
  static constexpr size_t head_words = sizeof(protocol::CallNode) / sizeof(int64_t);

  [[nodiscard]] size_t node_words() const { return head_words + all_.node_events_; }
  [[nodiscard]] protocol::CallNode node(uint32_t number) const {
    protocol::CallNode found{};
    std::memcpy(&found, &words_[number * node_words()], sizeof found);
    return found;
  }
  [[nodiscard]] bool is_root(uint32_t number) const {
    return node(number).parent == no_number || node(number).function == 0;
  }
  std::span<int64_t> costs(uint32_t number) {
    return std::span(words_).subspan((number * node_words()) + head_words, all_.node_events_);
  }

  /// A phase's nodes come in order, so an ancestor that is still missing has gained nothing itself.
  void copy(uint32_t phase, uint32_t number, int64_t calls, std::span<const int64_t> gained) {
    const protocol::CallRootRecord* const root = roots_[number];
    if (root == nullptr) return;
    CallPaths& paths = all_.calls_.try_emplace({root->process, phase, root->thread}, all_.events_).first->second;
    std::vector<uint32_t> missing{number};
    while (!is_root(missing.back()) && !copies_.contains(node(missing.back()).parent)) {
      missing.push_back(node(missing.back()).parent);
    }
    for (; !missing.empty(); missing.pop_back()) {
      const uint32_t each = missing.back();
      protocol::CallNode part = node(each);
      part.calls = each == number ? calls : 0;
      const Index parent = is_root(each) ? no_index : copies_[part.parent];
      copies_[each] = add_node_(paths, part, parent, each == number ? gained : no_costs_);
    }
  }

  Stretches& all_;
  std::vector<int64_t> words_;
  AddNode add_node_;
  const std::vector<int64_t> no_costs_;
  std::vector<const protocol::CallRootRecord*> roots_;  ///< For each node; null in a tree that no thread used.
  absl::flat_hash_map<uint32_t, Index> copies_;         ///< Within one phase.
};

void Stretches::add(const protocol::PhaseRecord& record, std::string label) {
  programs_[record.process].phase_ends.push_back(
      {record.phase, record.thread, record.discarded != 0, std::move(label)});
}

void Stretches::read_record(uint32_t space, protocol::RecordType type, ByteReader bytes) {
  if (type == protocol::RecordType::native_exec) {
    const auto record = bytes.fixed<protocol::NativeExecRecord>();
    programs_[record.process].ended_by_exec = record.has_failed == 0;
  } else if (type == protocol::RecordType::call_root) {
    const auto record = bytes.fixed<protocol::CallRootRecord>();
    logged_[space].roots[record.node] = record;
  } else {
    const auto record = bytes.fixed<protocol::CallCostsRecord>();
    std::vector<int64_t>& rows = logged_[space].rows[record.phase];
    for (size_t left = record.rows * (2 + node_events_); left > 0; --left) rows.push_back(bytes.fixed<int64_t>());
  }
}

void Stretches::divide_calls(uint32_t space, std::vector<int64_t> words, AddNode add_node) {
  const LoggedCalls logged = std::exchange(logged_[space], {});
  Divider divider(*this, logged, std::move(words), add_node);
  for (const auto& [phase, rows] : logged.rows) divider.take_logged(phase, rows);
  divider.take_rest();
}

std::vector<ProgramRun> Stretches::take_programs(Profile& profile, const std::map<uint32_t, Process>& processes,
                                                 std::span<const Index> sites_of_places) {
  std::map<Key, Stretch> stretches;
  for (Case& own : std::exchange(profile.cases, {})) {
    Key key;
    auto& [process, phase, thread] = key;
    require_intact(std::sscanf(own.name.c_str(), "%u %u %u", &process, &phase, &thread) == 3, "the name of a region");
    stretches[key].own = std::move(own);
  }
  for (auto& [key, paths] : calls_) paths.move_to(stretches[key].calls, sites_of_places, sites_of_places);
  for (auto& [key, stretch] : stretches) {
    uint32_t process = 0;
    std::tie(process, stretch.phase, stretch.thread) = key;
    programs_[process].stretches.push_back(std::move(stretch));
  }

  for (const auto& [id, process] : processes) {
    ProgramRun& program = programs_[id];
    program.pid = process.pid;
    program.command = process.command;
    if (!processes.contains(process.parent)) continue;
    ProgramRun& parent = programs_[process.parent];
    program.began_by_fork = parent.pid != program.pid;
    program.parent_pid = program.began_by_fork ? parent.pid : parent.parent_pid;
    parent.ended_by_exec |= !program.began_by_fork;
  }
  require_intact(programs_.size() == processes.size(), "the process of a dump");
  std::vector<ProgramRun> programs;
  programs.reserve(programs_.size());
  for (auto& [id, program] : programs_) programs.push_back(std::move(program));
  // Under `whittle valgrind` every process is selected, so the profile has them all, in this order.
  for (const Thread& thread : profile.threads) ++programs.at(thread.process).threads;
  return programs;
}

}  // namespace whittle::launcher
