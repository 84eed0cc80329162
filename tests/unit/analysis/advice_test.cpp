#include "analysis/advice/advice.h"

#include <elf.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <random>

#include "symbols/elf/instruction_set.h"

namespace whittle {
namespace {

using Role = Operation::Role;
using Bytes = std::vector<uint8_t>;

constexpr Architecture x86_64{EM_X86_64};

Operation operation_of(const Bytes& bytes) {
  return find_instruction_set(x86_64)->operation(bytes, FileAddress{0x100});
}

TEST(Operation, Roles) {
  const std::map<Bytes, Role> roles{
      {{0x48, 0x89, 0xfb}, Role::copy},                            // mov rbx, rdi
      {{0x31, 0xc0}, Role::set},                                   // xor eax, eax
      {{0x31, 0xc8}, Role::other},                                 // xor eax, ecx
      {{0x48, 0x8d, 0x47, 0x08}, Role::set},                       // lea rax, [rdi+8]
      {{0x48, 0x8d, 0x04, 0x37}, Role::other},                     // lea rax, [rdi+rsi]
      {{0x80, 0x3f, 0x00}, Role::compare},                         // cmp byte [rdi], 0
      {{0x83, 0x07, 0x01}, Role::other},                           // add dword [rdi], 1
      {{0x53}, Role::save},                                        // push rbx
      {{0x6a, 0x01}, Role::other},                                 // push 1
      {{0x5b}, Role::restore},                                     // pop rbx
      {{0x48, 0x83, 0xec, 0x08}, Role::frame},                     // sub rsp, 8
      {{0x48, 0x89, 0xe5}, Role::frame},                           // mov rbp, rsp
      {{0x64, 0x48, 0x8b, 4, 0x25, 0x28, 0, 0, 0}, Role::canary},  // mov rax, fs:0x28
      {{0xf3, 0x0f, 0x1e, 0xfa}, Role::padding},                   // endbr64
      {{0xf3, 0xa4}, Role::repeat},                                // rep movsb
      {{0xa4}, Role::other},                                       // movsb
      {{0xf3, 0xc3}, Role::leave},                                 // rep ret
      {{0x0f, 0x05}, Role::system_call},                           // syscall
      {{0x0f}, Role::other},                                       // cut short
  };
  for (const auto& [bytes, role] : roles) EXPECT_EQ(operation_of(bytes).role, role) << testing::PrintToString(bytes);
}

TEST(Operation, Operands) {
  const CallingConvention& convention = find_instruction_set(x86_64)->calling_convention;
  const Operation load = operation_of({0x8b, 0x47, 0x08});  // mov eax, [rdi+8]
  EXPECT_EQ(load.writes, convention.result);
  EXPECT_EQ(load.memory, (MemoryOperand{convention.arguments[0], 8}));
  EXPECT_TRUE(load.loads && !load.stores);
  EXPECT_EQ(operation_of({0x8b, 0x05, 0x10, 0, 0, 0}).memory, (MemoryOperand{0, 0x116}));  // mov eax, [rip+0x10]
  EXPECT_NE(operation_of({0x0f, 0x44, 0xc7}).reads & convention.result, 0);                // cmovz eax, edi
  EXPECT_EQ(operation_of({0x31, 0xd2}).constant, 0);                                       // xor edx, edx

  const Operation call = operation_of({0xe8, 0x10, 0, 0, 0});
  EXPECT_EQ(call.target, FileAddress{0x115});
  EXPECT_EQ(call.writes & (convention.scratch | convention.preserved), convention.scratch);
  EXPECT_FALSE(call.stores);
}

/// Makes random functions that call each other, and counts a random walk through them, so that the counts add up as
/// those of a real run do.
class RandomRun {
 public:
  explicit RandomRun(unsigned seed) : random_(seed) {
    for (Index function = 0; function < functions; ++function) add_function(function);
    runs_.resize(steps_.size());
    taken_.resize(steps_.size());
    for (int start = 0; start < 300; ++start) walk(0);
  }

  /// With each count multiplied by `scale`.
  [[nodiscard]] Profile profile(Count scale) const {
    Profile profile{.architecture = x86_64, .events = {"Ir", "Rep"}, .objects = {{.path = "/home/app"}}};
    profile.files = {{.path = "/home/app.c"}};
    profile.site_costs = CostTable(2);
    profile.branches.emplace();
    for (Index function = 0; function < functions; ++function) {
      profile.functions.push_back({"f" + std::to_string(function), 0, (function * length) + 1, 0});
    }
    for (Index index = 0; index < steps_.size(); ++index) {
      if (runs_[index] == 0) continue;
      const Step& step = steps_[index];
      const auto site_index = static_cast<Index>(profile.sites.size());
      Site& site = profile.sites.emplace_back(Site{FileAddress{address_of(index)}, 0, site_index, width});
      // A segment prefix means nothing in 64-bit code, so it pads every instruction to one width.
      Bytes bytes = step.bytes;
      const auto distance = static_cast<uint32_t>(address_of(step.target) - address_of(index + 1));
      for (int byte = 0; step.target != no_index && byte < 4; ++byte) bytes.push_back(distance >> (8 * byte));
      bytes.insert(bytes.begin(), width - bytes.size(), 0x2e);
      std::ranges::copy(bytes, site.bytes.begin());
      profile.frames.push_back({index / length, 0, index + 1});
      profile.site_costs.add_row()[0] = runs_[index] * scale;
      if (step.role == Role::branch) profile.branches->push_back({site_index, taken_[index] * scale});
    }
    return profile;
  }

 private:
  static constexpr Index functions = 5;
  static constexpr Index length = 14;
  static constexpr uint8_t width = 6;

  struct Step {
    Role role = Role::other;
    Bytes bytes;
    Index target = no_index;
    unsigned percent_taken = 0;
  };

  static uint64_t address_of(Index step) { return 0x1000 + (uint64_t{step} * width); }

  void add_function(Index function) {
    const std::vector<Bytes> plain{{0x53},       {0x5b},          {0x48, 0x89, 0xfb}, {0x85, 0xdb}, {0x83, 0xff, 0x05},
                                   {0x8b, 0x07}, {0x80, 0x3f, 0}, {0x89, 0x06},       {0xff, 0xc3}, {0xf3, 0xa4}};
    for (Index place = 0; place + 1 < length; ++place) {
      const unsigned kind = random_() % 10;
      if (kind < 3) {
        const Index target = random_() % length;
        const std::array<unsigned, 5> odds{0, 2, 50, 90, target > place ? 100U : 90U};
        steps_.push_back({Role::branch, {0x0f, 0x84}, (function * length) + target, odds.at(random_() % odds.size())});
      } else if (kind == 3 && function + 1 < functions) {
        steps_.push_back({Role::call, {0xe8}, (function + 1) * length});
      } else {
        steps_.push_back({Role::other, plain[random_() % plain.size()]});
      }
    }
    steps_.push_back({Role::leave, {0xc3}});
  }

  /// Past a limit no branch goes back, so that the walk ends.
  void walk(Index index) {
    constexpr Count most_steps = 20'000;
    while (true) {
      const Step& step = steps_[index];
      ++runs_[index];
      if (step.role == Role::leave) return;
      if (step.role == Role::call) walk(step.target);
      const bool may_jump = step.role == Role::branch && (++walked_ < most_steps || step.target > index);
      const bool jumps = may_jump && random_() % 100 < step.percent_taken;
      taken_[index] += jumps ? 1 : 0;
      index = jumps ? step.target : index + 1;
    }
  }

  std::mt19937 random_;
  std::vector<Step> steps_;
  std::vector<Count> runs_;
  std::vector<Count> taken_;
  Count walked_ = 0;
};

Count count_named(const Finding& finding, std::string_view name) {
  const auto found = std::ranges::find(finding.counts, name, &std::pair<std::string_view, Count>::first);
  return found == finding.counts.end() ? 0 : found->second;
}

TEST(Advice, HoldsTogetherOnRandomCode) {
  std::map<std::string_view, int> seen;
  for (unsigned seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(seed);
    const Profile profile = RandomRun(seed).profile(1000);
    const Advice advice = advise(profile);
    EXPECT_TRUE(std::ranges::is_sorted(advice.findings, std::greater(), &Finding::at_most));
    for (const Finding& finding : advice.findings) {
      ++seen[finding.kind];
      EXPECT_GT(finding.at_most, 0);
      EXPECT_LE(finding.at_most, advice.total);
      EXPECT_EQ((finding.place.line - 1) / 14, finding.place.function);
      for (const auto& [name, count] : finding.counts) EXPECT_GE(count, 0) << name;
      EXPECT_LE(count_named(finding, "short_calls"), count_named(finding, "calls"));
      EXPECT_LE(count_named(finding, "decided_here") + count_named(finding, "decided_earlier"),
                count_named(finding, "runs"));
    }
  }
  for (const char* kind : {"saved-registers", "tiny-function", "one-way-test", "test-order", "short-rep"}) {
    EXPECT_GT(seen[kind], 0) << kind;
  }
}

TEST(Advice, DoesNotDependOnTheLengthOfTheRun) {
  const auto places = [](const Profile& profile) {
    std::vector<std::pair<uint32_t, std::string_view>> found;
    const Advice advice = advise(profile);
    found.reserve(advice.findings.size());
    for (const Finding& finding : advice.findings) found.emplace_back(finding.place.line, finding.kind);
    std::ranges::sort(found);
    return found;
  };
  for (unsigned seed = 0; seed < 100; ++seed) {
    const RandomRun run(seed);
    EXPECT_EQ(places(run.profile(100'000)), places(run.profile(100'000'000))) << seed;
  }
}

}  // namespace
}  // namespace whittle
