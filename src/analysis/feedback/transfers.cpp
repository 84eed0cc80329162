#include "analysis/feedback/transfers.h"

#include <algorithm>

#include "analysis/feedback/indirect_calls.h"
#include "analysis/feedback/routing.h"
#include "symbols/elf/instruction_set.h"

namespace whittle {
namespace {

class TransferFinder {
 public:
  TransferFinder(const ObjectCounts& counts, const CodeMap& code, const InstructionSet& instruction_set)
      : counts_(counts), code_(code), after_call_(counts.instructions.size()) {
    for (const auto& [site, runs, taken] : counts.instructions) {
      const bool is_in_function = code.function_at(site.address) != nullptr;
      exits_.push_back(instruction_set.successors(std::span(site.bytes).first(site.length), site.address));
      unexplained_.push_back(is_in_function ? runs : 0);
      unrouted_.push_back(is_in_function ? runs : 0);
    }
  }

  std::vector<Transfer> find() && {
    for_each_instruction(&TransferFinder::follow_known_exits);
    for_each_instruction(&TransferFinder::assume_call_returned);
    route_jumps(true, unexplained_);
    route_jumps(true, after_call_);  // A call that seemed to return to an entry of a table may not have.
    route_jumps(false, unexplained_);
    follow_indirect_calls();
    for_each_instruction(&TransferFinder::add_the_rest);
    std::vector<Transfer> transfers;
    transfers.reserve(transfers_.size());
    for (const auto& [ends, transfer] : transfers_) transfers.push_back(transfer);
    return transfers;
  }

 private:
  [[nodiscard]] FileAddress address_of(Index row) const { return counts_.instructions[row].site.address; }

  void for_each_instruction(void (TransferFinder::*step)(Index)) {
    for (Index row = 0; row < exits_.size(); ++row) {
      if (code_.function_at(address_of(row)) != nullptr) (this->*step)(row);
    }
  }

  /// The row of the instruction that follows in the same function, if that ran.
  [[nodiscard]] Index next_of(Index row) const {
    const FileAddress next = address_of(row) + counts_.instructions[row].site.length;
    return next < code_.function_at(address_of(row))->end ? counts_.row_at(next) : no_index;
  }

  void add(FileAddress from, FileAddress to, Count count, bool is_call) {
    if (count <= 0) return;
    transfers_.try_emplace({from, to}, Transfer{from, to, 0, is_call}).first->second.count += count;
  }

  void leave(Index row, FileAddress to, Count count, bool is_call) {
    count = std::min(count, unrouted_[row]);
    add(address_of(row), to, count, is_call);
    unrouted_[row] -= count;
    if (const Index target = counts_.row_at(to); target != no_index) explain(target, count);
  }

  /// Returns how much of `count` there was to explain. That is less where counting stopped between two instructions.
  Count explain(Index row, Count count) {
    count = std::clamp<Count>(count, 0, unexplained_[row]);
    unexplained_[row] -= count;
    return count;
  }

  void go_on(Index row, Index next, Count count) {
    const bool is_branch = exits_[row].target.has_value();
    if (is_branch || std::ranges::binary_search(code_.labels, address_of(next)))
      add(address_of(row), address_of(next), count, false);
  }

  void follow_known_exits(Index row) {
    const InstructionCounts& instruction = counts_.instructions[row];
    const Successors& exits = exits_[row];
    if (exits.callee) {
      leave(row, *exits.callee, instruction.runs, true);
    } else if (exits.calls || exits.jumps_anywhere) {
      for (const auto& [callee, calls] : counts_.calls_at(address_of(row))) {
        if (code_.function_at(callee) == nullptr) leave(row, callee, calls, true);
      }
    } else if (exits.target) {
      leave(row, *exits.target, exits.goes_on ? instruction.taken : instruction.runs,
            code_.function_at(*exits.target) != code_.function_at(address_of(row)));
    }
    const Index next = exits.goes_on && !exits.calls ? next_of(row) : no_index;
    if (next != no_index) go_on(row, next, explain(next, unrouted_[row]));
  }

  void assume_call_returned(Index row) {
    const Index next = exits_[row].calls ? next_of(row) : no_index;
    if (next != no_index) after_call_[next] = explain(next, counts_.instructions[row].runs);
  }

  [[nodiscard]] IndirectSite indirect_site(Index row) const {
    const FileAddress address = address_of(row);
    IndirectSite site{address, code_.function_at(address)->start, !exits_[row].calls, unrouted_[row],
                      counts_.calls_elsewhere_at(address)};
    for (const auto& [callee, calls] : counts_.calls_at(address)) {
      if (code_.function_at(callee) != nullptr) {
        site.recorded[callee] = calls;
      } else {
        // A call of a PLT stub is on record a second time, as one of the function behind it.
        site.elsewhere -= std::min(calls, site.elsewhere);
      }
    }
    return site;
  }

  [[nodiscard]] Count runs_without_record(Index row) const {
    const IndirectSite site = indirect_site(row);
    Count runs = site.runs - site.elsewhere;
    for (const auto& [callee, calls] : site.recorded) runs -= calls;
    return std::max<Count>(runs, 0);
  }

  [[nodiscard]] std::map<FileAddress, std::set<FileAddress>> jumps_between_functions() const {
    std::map<FileAddress, std::set<FileAddress>> jumped_from;
    const auto note = [&](FileAddress from, FileAddress to) {
      const Index row = counts_.row_at(from);
      const FunctionExtent* origin = code_.function_at(from);
      const FunctionExtent* target = code_.function_at(to);
      if (row != no_index && !exits_[row].calls && origin != nullptr && target != nullptr && origin != target)
        jumped_from[target->start].insert(origin->start);
    };
    for (const auto& [ends, transfer] : transfers_) note(transfer.from, transfer.to);
    for (const auto& [from, callees] : counts_.calls) {
      for (const auto& [callee, calls] : callees) note(from, callee);
    }
    return jumped_from;
  }

  void follow_indirect_calls() {
    IndirectCalls calls{.jumped_from = jumps_between_functions(), .is_record_whole = !counts_.lacks_calls};
    std::map<FileAddress, Count> from_outside = counts_.calls_from_outside;
    for (Index row = 0; row < exits_.size(); ++row) {
      if (code_.function_at(address_of(row)) == nullptr) continue;
      if (unexplained_[row] > 0) calls.entries[address_of(row)] = unexplained_[row];
      const Successors& exits = exits_[row];
      if (const std::optional<FileAddress> target = exits.calls ? exits.callee : exits.target) {
        // A library calls its own exported functions by way of the PLT, as if from outside.
        for (const auto& [callee, count] : counts_.calls_at(address_of(row))) {
          if (callee != *target) from_outside[callee] += std::min(count, counts_.instructions[row].runs);
        }
      } else if ((exits.calls || exits.jumps_anywhere) && unrouted_[row] > 0) {
        calls.sites.push_back(indirect_site(row));
      }
    }
    for (const auto& [callee, count] : from_outside) calls.entries[callee] -= std::min(count, calls.entries[callee]);
    for (const Transfer& call : resolve_indirect_calls(std::move(calls))) {
      leave(counts_.row_at(call.from), call.to, call.count, true);
      transfers_.at({call.from, call.to}).is_inferred = call.is_inferred;
    }
  }

  /// Takes what the jumps account for out of `arrivals`.
  void route_jumps(bool with_own_table, std::vector<Count>& arrivals) {
    std::vector<Route> routes;
    std::vector<Index> source_rows;
    std::vector<Count> supply;
    std::vector<Index> target_rows;
    std::vector<Count> demand;
    std::map<Index, Index> target_of_row;
    for (const auto& [address, choices] : code_.indirect_jumps) {
      const Index row = counts_.row_at(address);
      if (row == no_index || unrouted_[row] == 0 || choices.is_from_table != with_own_table) continue;
      for (const FileAddress choice : choices.targets) {
        const Index reached = counts_.row_at(choice);
        if (reached == no_index || arrivals[reached] == 0) continue;
        const auto [target, is_new] = target_of_row.try_emplace(reached, demand.size());
        routes.push_back({static_cast<Index>(supply.size()), target->second});
        if (!is_new) continue;
        target_rows.push_back(reached);
        demand.push_back(arrivals[reached]);
      }
      source_rows.push_back(row);
      supply.push_back(runs_without_record(row));
    }
    const std::vector<Count> counts = counts_of_routes(routes, supply, demand);
    for (size_t route = 0; route < routes.size(); ++route) {
      const Index from = source_rows[routes[route].source];
      const Index to = target_rows[routes[route].target];
      add(address_of(from), address_of(to), counts[route], false);
      unrouted_[from] -= counts[route];
      arrivals[to] -= counts[route];
    }
  }

  void add_the_rest(Index row) {
    const Successors& exits = exits_[row];
    if (exits.calls || exits.jumps_anywhere) add(address_of(row), FileAddress::unknown, unrouted_[row], true);
    if (const Index next = exits.calls ? next_of(row) : no_index; next != no_index) go_on(row, next, after_call_[next]);
    add(FileAddress::unknown, address_of(row), unexplained_[row], true);
  }

  const ObjectCounts& counts_;
  const CodeMap& code_;
  // By instruction.
  std::vector<Successors> exits_;
  std::vector<Count> unexplained_;  ///< Its runs that have no origin yet.
  std::vector<Count> unrouted_;     ///< Its runs that have no destination yet.
  std::vector<Count> after_call_;   ///< Its runs that are taken for returns from the call before it.
  std::map<std::pair<FileAddress, FileAddress>, Transfer> transfers_;
};

}  // namespace

CodeMap map_counted_code(const ObjectCounts& counts, const ElfFile& file, const SymbolTable& symbols) {
  std::vector<FileAddress> addresses;
  addresses.reserve(counts.instructions.size());
  for (const InstructionCounts& instruction : counts.instructions) addresses.push_back(instruction.site.address);
  return map_code(file, symbols, addresses);
}

std::vector<Transfer> transfers_of(const ObjectCounts& counts, const CodeMap& code, Architecture architecture) {
  return TransferFinder(counts, code, *find_instruction_set(architecture)).find();
}

}  // namespace whittle
