#pragma once

#include "sm/election/peers.hpp"

namespace ibsmd::sm {

// Which of the other SMs may have the subnet. Rank decides only among those.
class Admission {
 public:
  Admission(const config::Config& config, const StateKeeper& keeper, const Peers& peers,
            const wire::SmInfo& self)
      : config_(config), keeper_(keeper), peers_(peers), self_(self) {}

  // Those that a master hands over to, or waits for.
  std::vector<wire::SmInfo> admitted() const;
  // Those that a discovering SM stands by for.
  std::vector<wire::SmInfo> possible_superiors() const;
  // The ibsmds whose state is worth having.
  std::vector<Sibling> siblings() const;
  // Whether `allowed_sm_guids` leaves it out.
  bool is_unlisted(Guid peer) const;

  struct Complaint {
    std::string_view kind;
    std::string text;
    std::string remedy;
  };
  std::vector<Complaint> complaints() const;

 private:
  bool is_listed(Guid peer) const;
  bool is_stranger(const Peer& peer) const;
  bool is_admitted(const Peer& peer) const;

  const config::Config& config_;
  const StateKeeper& keeper_;
  const Peers& peers_;
  wire::SmInfo self_;
};

}  // namespace ibsmd::sm
