#pragma once

#include "sm/context.hpp"

namespace ibsmd::sm {

// What each kind of adapter has shown of its virtual ports. It sends only Gets.
class DeviceKinds {
 public:
  enum class Verdict : std::uint8_t { kUndecided, kConfirmed, kRefuted };

  explicit DeviceKinds(Context& context) : context_(context), subnet_(context.subnet) {}

  // Asks adapters of each new kind until one answers, since not all say it in their PortInfo. A silent one
  // holds up the sweep, so at most `tries` of a kind are asked.
  vendor::Task<> meet(const std::vector<PortIndex>& hosts, std::size_t tries);
  // Every kind is asked and tried again, but for those that are confirmed.
  void forget_doubts();
  bool is_capable(PortIndex port) const;

  // Whether this port's kind takes the modifiers as they are recalled. An undecided one is tried on this
  // port: two indexes must give two GUIDs, and the states that the table of states shows.
  vendor::Task<Verdict> try_modifiers(PortIndex port, std::uint16_t top_index);
  bool is_confirmed(PortIndex port) const { return facts_of(port).verdict == Verdict::kConfirmed; }
  // Empty unless the kind is refuted.
  const std::string& objection(PortIndex port) const { return facts_of(port).objection; }
  void refute(PortIndex port, std::string objection);

 private:
  using Kind = std::tuple<std::uint32_t, std::uint16_t, std::uint32_t>;  // vendor, device, revision
  struct Facts {
    std::optional<bool> has_capability;
    std::size_t silences = 0;
    Verdict verdict = Verdict::kUndecided;
    std::string objection;
  };

  Kind kind_of(PortIndex port) const;
  const Facts& facts_of(PortIndex port) const { return kinds_.at(kind_of(port)); }

  Context& context_;
  const Subnet& subnet_;
  std::map<Kind, Facts> kinds_;
};

}  // namespace ibsmd::sm
