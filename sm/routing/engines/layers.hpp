#pragma once

#include "sm/routing/engines/engine.hpp"
#include "sm/routing/engines/turn_set.hpp"

namespace ibsmd::routing {

// The VLs that the options permit and that every cable has.
std::uint8_t usable_vls(const Job& job);

// Gives each pair of switches one VL for all its routes, both ways, so that no VL has a credit loop.
class Layering {
 public:
  Layering(const Job& job, const LftBuilder& lfts);
  ~Layering();

  // A pair keeps its level in `wanted`, if there is one, where it can. False if stopped or if they do not
  // fit.
  bool assign_all(std::span<const Sl> wanted = {});
  // Makes room for the LFTs' new routes from `sources`. If it cannot, the old ones must be put back.
  bool admit(std::span<const SwitchIndex> sources, const Destination& destination);

  Layers result() const;

 private:
  class Vl;

  std::size_t slot(SwitchIndex from, SwitchIndex to) const {
    return std::size_t{from} * network_.switch_count() + to;
  }
  void assign(SwitchIndex one, SwitchIndex other, Sl level);
  std::optional<Sl> place(SwitchIndex one, SwitchIndex other);
  std::span<const Turn> turns_between(SwitchIndex one, SwitchIndex other);
  void append_turns(SwitchIndex source, const Destination& destination);

  const Job& job_;
  const Network& network_;
  const LftBuilder& lfts_;
  std::size_t most_vls_;
  TurnIndex index_;
  std::vector<Vl> vls_;
  std::vector<Sl> levels_;
  std::vector<Turn> turns_;
};

}  // namespace ibsmd::routing
