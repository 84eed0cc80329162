#pragma once

// Makes a second-tier fragment's blocks and edges out of the code that paths.h has chosen. From there on, the first
// tier's passes do the work. This is a hot function that calls `strlen` through the PLT, and another hot function
// directly:
//
//   open door ─▶ A ─push─▶  bet  ─▶ stub's jump ─▶ strlen's blocks ─drop─▶ B ─call─▶ closed door ─▶ ... ret
//                            └─▶ stub's jump, by the landing table         open door, after the call ─▶ C
//
// Calls and inlined returns are edges of the flow graph, so one counter can serve all the way from a door to a real
// return. No block of the program's is open. Threads come in by doors, which are blocks with no instructions: a door
// that is seldom used takes the counter that its way needs, and the hot way has none.

#include <deque>

#include "engine/translate/hot/body.h"
#include "engine/translate/hot/profile.h"

namespace whittle::engine {

class UnitBuilder {
 public:
  /// The fragment must have been started for the second tier.
  UnitBuilder(Fragment& fragment, HotProfile& profile, const Body& body)
      : fragment_(fragment),
        blocks_(fragment.blocks),
        program_(*fragment.request.program),
        profile_(profile),
        root_{body} {}

  /// It has a door for each entry point that the code index has for its code, and one for the request's arrival if the
  /// request names an address. The fragment's instructions are valid for as long as this lives.
  void build();

 private:
  /// One copy of a body in the fragment.
  struct Copy {
    const Body& body;
    float scale = 1;  ///< Turns the body's runs into the fragment's.
    Copy* caller = nullptr;
    Address return_address{};
    uint16_t first_block = 0;       ///< Each stretch has one, in their order.
    std::vector<uint16_t> entries;  ///< For each stretch, where its edges lead: its block, or a hook before that.
  };

  uint16_t add(const Block& block);
  uint16_t add_empty(Block::Role role, Address address, float runs);
  void add_blocks(Copy& copy);
  void connect(Copy& copy);

  Edge edge_to(Copy& copy, Address target, float times);
  Edge branch_to(Copy& copy, Address target, float times);
  Edge outside_edge(Address target, bool must_be_open);
  Edge call_edge(Address target, float times);
  Edge return_edge(Address return_address, float times);

  void connect_ways(Copy& copy, const Body::Stretch& stretch, uint16_t block);
  uint16_t split_off_transfer(uint16_t block);
  uint16_t add_transfer(const Block& like, float runs);
  void send(Copy& copy, uint16_t block, const Way& way);
  void leave_to_tables(Copy& copy, uint16_t block, bool has_landing);

  void add_doors();
  uint16_t add_door(Address address, Arrival arrival, float runs);

  Fragment& fragment_;
  std::vector<Block>& blocks_;
  ProgramView& program_;
  HotProfile& profile_;
  Copy root_;
  std::vector<uint32_t> ranks_;  ///< For each block: which stretch of the root it was made for.
  uint32_t rank_ = 0;
  std::vector<float> entered_;  ///< For each stretch of the root: the runs that the fragment's own edges explain.
  std::vector<uint16_t> closed_doors_;  ///< For each of them; 0 for none.
  std::deque<x86::Shape> shapes_;
};

}  // namespace whittle::engine
