#include "osmtest/flows.hpp"

namespace ibsmd::osmtest {
namespace {

vendor::Address address_of_sa(const Station& self) {
  const Lid master = self.info()[wire::PortInfo::kMasterSmLid];
  require(self.info()[wire::PortInfo::kState] == wire::PortState::kActive && is_unicast(master),
          "the local port is not Active; check its cable, and that an SM is running");
  const auto key = std::ranges::find(self.pkeys, self.membership(kDefaultPKey).value_or(kDefaultPKey));
  return {.lid = master,
          .qp = wire::kGeneralQp,
          .sl = self.info()[wire::PortInfo::kMasterSmSl],
          .pkey_index = static_cast<std::uint16_t>(key == self.pkeys.end() ? 0 : key - self.pkeys.begin())};
}

}  // namespace

Trial::Trial(Session& open_session, const Options& chosen)
    : session(open_session),
      options(chosen),
      fabric(session),
      sa(session, address_of_sa(fabric.self())),
      random(chosen.seed) {}

PKey Trial::first_pkey() const {
  require(!self().pkeys.empty() && partition_of(self().pkeys.front()) != PKey(),
          "the local port has no P_Key at index 0");
  return as_full_member(self().pkeys.front());
}

std::vector<const Station*> Trial::sample(const std::function<bool(const Station&)>& qualifies) {
  std::vector<const Station*> chosen;
  for (const Station& station : fabric.stations()) {
    if (qualifies(station)) chosen.push_back(&station);
  }
  std::ranges::shuffle(chosen, random);
  chosen.resize(std::min(chosen.size(), options.sample));
  return chosen;
}

std::vector<const Station*> Trial::sample_visible() {
  return sample([&](const Station& station) { return self().can_see(station); });
}

std::vector<const Station*> Trial::sample_peers(PKey partition) {
  return sample([&](const Station& station) {
    return !station.is_switch() && &station != &self() && self().can_talk_to(station, partition);
  });
}

}  // namespace ibsmd::osmtest
