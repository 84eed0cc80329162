#include "analysis/feedback/line_samples.h"

#include <absl/container/flat_hash_map.h>

#include <deque>
#include <set>

#include "analysis/rollup/call_paths.h"
#include "symbols/naming/tidy_path.h"

namespace whittle {
namespace {

// These stand for the targets that have no name here. Without them, clang would take a rare target for the only one.
constexpr std::string_view foreign_callee = "(elsewhere)";
constexpr std::string_view unknown_callee = "(unknown)";

SamplePlace place_in(const FunctionCopy& copy, LinePosition position) {
  return {static_cast<uint16_t>(position.line - copy.line), unpack_discriminator(position.discriminator).base};
}

const FunctionCopy& outermost(const FunctionCopy& copy) {
  const FunctionCopy* outer = &copy;
  while (outer->inlined_into != nullptr) outer = outer->inlined_into;
  return *outer;
}

class LineSampler {
 public:
  LineSampler(const ObjectCounts& counts, const CodeMap& code, CodePositions& positions)
      : counts_(counts), code_(code), positions_(positions) {}

  SampledObject sample(std::span<const Transfer> transfers) && {
    for (const Transfer& transfer : transfers) {
      if (!transfer.is_call) arrivals_[transfer.to].push_back(transfer);
    }
    count_instructions();
    for (const auto& [code, runs] : runs_) {
      const auto& [copy, line, discriminator] = code;
      body_of(*copy).lines[place_in(*copy, {line, discriminator})].runs +=
          runs * unpack_discriminator(discriminator).duplication;
    }
    for (const Transfer& transfer : transfers) {
      if (transfer.is_call) count_call(transfer);
    }
    for (const auto& [name, definitions] : definitions_) {
      if (definitions.size() > 1) result_.shared_names.push_back(name);
    }
    return std::move(result_);
  }

 private:
  /// Its copy is null unless clang could find the function again.
  CodePosition position_at(FileAddress address) {
    CodePosition at = positions_.at(address);
    if (at.copy != nullptr && (outermost(*at.copy).line == 0 || outermost(*at.copy).name.empty())) at.copy = nullptr;
    return at;
  }

  Index row_of(const FunctionCopy& copy) {
    if (const auto known = rows_.find(&copy); known != rows_.end()) return known->second;
    std::vector<FunctionSamples>& bodies = result_.profile.bodies;
    Index row = no_index;
    if (copy.inlined_into == nullptr) {
      row = result_.profile.functions.try_emplace(copy.name, bodies.size()).first->second;
      definitions_[copy.name].emplace(tidy_path(copy.file), copy.line);
    } else {
      const Index caller = row_of(*copy.inlined_into);
      const std::pair call(place_in(*copy.inlined_into, copy.call), copy.name);
      row = bodies[caller].inlined.try_emplace(call, bodies.size()).first->second;
    }
    if (row == bodies.size()) bodies.emplace_back();
    return rows_[&copy] = row;
  }

  FunctionSamples& body_of(const FunctionCopy& copy) { return result_.profile.bodies[row_of(copy)]; }

  void note_runs(const CodePosition& at, Count runs) {
    result_.has_discriminators |= at.position.discriminator != 0;
    if (at.copy == nullptr || at.position.line == 0) return;
    Count& most = runs_[{at.copy, at.position.line, at.position.discriminator}];
    most = std::max(most, runs);
  }

  void list_lines(const FunctionExtent& function) {
    for (FileAddress address = function.start; address < function.end;) {
      const CodePosition at = position_at(address);
      note_runs(at, 0);
      address = at.end;
    }
  }

  /// Clang leaves its factor off some instructions of a vectorised loop. Beside those of their line that have it, they
  /// would pass for the loop that does the remainder, and be added to it.
  void note_block(std::span<const std::pair<CodePosition, Count>> block) {
    const auto line_of = [](const CodePosition& at) {
      return std::tuple(at.copy, at.position.line, unpack_discriminator(at.position.discriminator).base);
    };
    const auto factor_of = [](const CodePosition& at) {
      return unpack_discriminator(at.position.discriminator).duplication;
    };
    std::set<std::tuple<const FunctionCopy*, uint32_t, uint32_t>> multiplied;
    for (const auto& [at, runs] : block) {
      if (factor_of(at) > 1) multiplied.insert(line_of(at));
    }
    for (const auto& [at, runs] : block) {
      if (factor_of(at) > 1 || !multiplied.contains(line_of(at))) note_runs(at, runs);
    }
  }

  void count_instructions() {
    const FunctionExtent* listed = nullptr;
    std::vector<std::pair<CodePosition, Count>> block;
    for (const auto& [site, runs, taken] : counts_.instructions) {
      const FunctionExtent* function = code_.function_at(site.address);
      if (function == nullptr) continue;
      if (function != listed || arrivals_.contains(site.address)) note_block(std::exchange(block, {}));
      const CodePosition at = position_at(site.address);
      result_.instructions += runs;
      if (at.copy == nullptr) {
        result_.undescribed += runs;
        continue;
      }
      if (std::exchange(listed, function) != function) list_lines(*function);
      block.emplace_back(at, runs);
      // LLVM's own converter weighs a function by the bytes that ran, and clang's thresholds are tuned to that.
      for (const FunctionCopy* copy = at.copy; copy != nullptr; copy = copy->inlined_into) {
        body_of(*copy).weight += runs * site.length;
      }
    }
    note_block(block);
  }

  void count_call(const Transfer& call) {
    const FunctionExtent* function = code_.function_at(call.to);
    if (function == nullptr) return count_call_of_no_function(call);
    if (function->start != call.to || !function->is_entry) return;
    const FunctionCopy* callee = position_at(call.to).copy;
    if (callee != nullptr) {
      callee = &outermost(*callee);
      body_of(*callee).entries += call.count;
    }
    charge_call(call.from, callee == nullptr ? std::string(unknown_callee) : callee->name, call.count);
  }

  /// The call went to a PLT stub or to an unknown address. Only a record shows that it left the object.
  void count_call_of_no_function(const Transfer& call) {
    if (call.count == counts_.instructions[counts_.row_at(call.from)].runs) {
      // The instruction called nothing else, so a function of this object in its record is what the stub led to.
      for (const auto& [reached, calls] : counts_.calls_at(call.from)) {
        const FunctionCopy* callee = code_.function_at(reached) == nullptr ? nullptr : position_at(reached).copy;
        if (callee != nullptr) return charge_call(call.from, outermost(*callee).name, call.count);
      }
    }
    const Count foreign = std::min(call.count, counts_.calls_elsewhere_at(call.from));
    charge_call(call.from, std::string(foreign_callee), foreign);
    charge_call(call.from, std::string(unknown_callee), call.count - foreign);
  }

  /// Code that sets up a stack frame has no row in the line table, and seems to belong to whatever lies before it.
  bool has_line_of_earlier_block(FileAddress address) {
    const auto next_block = arrivals_.upper_bound(address);
    return next_block != arrivals_.begin() && positions_.at(std::prev(next_block)->first - 1).end > address;
  }

  /// A compiler merges equal calls at the ends of several blocks into one, which has no line. The calls then go to the
  /// last line on each way there, since that is where their arguments were made.
  void charge_call(FileAddress site, const std::string& callee, Count calls) {
    constexpr int most_steps = 256;  // Ends a loop that has no lines.
    std::deque<std::pair<FileAddress, Count>> pending{{site, calls}};
    for (int step = 0; step < most_steps && !pending.empty(); ++step, pending.pop_front()) {
      const auto [address, count] = pending.front();
      const CodePosition at = position_at(address);
      if (at.copy == nullptr || count == 0) continue;
      if (at.position.line != 0 && (step == 0 || !has_line_of_earlier_block(address))) {
        body_of(*at.copy).lines[place_in(*at.copy, at.position)].calls[callee] += count;
      } else if (const auto ways = arrivals_.find(address); ways != arrivals_.end()) {
        Count all = 0;
        for (const Transfer& way : ways->second) all += way.count;
        Apportioner shares(count, all);
        for (const Transfer& way : ways->second) pending.emplace_back(way.from, shares.take(way.count));
      } else if (const Index row = counts_.row_at(address); row != 0) {
        const Site& before = counts_.instructions[row - 1].site;
        if (before.address + before.length == address && code_.function_at(address)->start != address)
          pending.emplace_back(before.address, count);
      }
    }
  }

  const ObjectCounts& counts_;
  const CodeMap& code_;
  CodePositions& positions_;
  absl::flat_hash_map<const FunctionCopy*, Index> rows_;
  /// By line and whole discriminator, so that an unrolled loop and the loop for its remainder add up.
  absl::flat_hash_map<std::tuple<const FunctionCopy*, uint32_t, uint32_t>, Count> runs_;
  std::map<FileAddress, std::vector<Transfer>> arrivals_;  ///< The edges that lead to each block.
  std::map<std::string, std::set<std::pair<std::string, uint32_t>>> definitions_;
  SampledObject result_;
};

}  // namespace

SampledObject sample_lines(const ObjectCounts& counts, const CodeMap& code, std::span<const Transfer> transfers,
                           CodePositions& positions) {
  return LineSampler(counts, code, positions).sample(transfers);
}

}  // namespace whittle
