#pragma once

#include <set>

#include "sm/context.hpp"
#include "sm/election/state_keeper.hpp"

namespace ibsmd::sm {

// What another SM says of itself.
struct Peer {
  wire::SmInfo info;
  std::optional<std::uint32_t> edition;  // only an ibsmd has one
  bool has_our_sm_key = false;

  Guid guid() const { return info[wire::SmInfo::kGuid]; }
  bool is_master() const { return info[wire::SmInfo::kState] == wire::SmState::kMaster; }
};

// The other subnet managers: every port with IsSM, and what it last said of itself.
class Peers {
 public:
  Peers(Context& context, const config::Config& config, const StateKeeper& keeper)
      : context_(context), config_(config), keeper_(keeper), log_(context.log, context.reactor.clock()) {}

  enum class Whom : std::uint8_t { kNew, kAll };
  vendor::Task<> survey(Whom whom);
  // Those that answered.
  std::vector<Peer> all() const;
  // Of those, the ones with our SM_Key.
  std::vector<wire::SmInfo> answers() const;
  Sibling as_sibling(const Peer& peer) const;
  // The SM that our port names as its master, if its port has IsSM but it did not answer.
  std::optional<Guid> silent_master() const;
  // For one that is no SM itself. Empty if there is just one master.
  std::string fault_of_masters() const;
  std::string name(Guid peer) const;

  // One quick try.
  vendor::Task<std::optional<Peer>> poll(Guid peer);
  // Whether the port still has IsSM; nothing if it does not answer either.
  vendor::Task<std::optional<bool>> has_is_sm(Guid peer);
  // Sends an SMInfo Set, with `self` as its payload.
  vendor::Task<> command(Guid peer, wire::SmControl control, wire::SmInfo self);
  // A master may have changed its LIDs and its M_Key.
  vendor::Task<std::optional<wire::PortInfo>> read_own_port();
  // Makes a master look at us again: it may not have noticed that we outrank it.
  vendor::Task<> nudge(Guid peer);

  // The port that sent a directed SMP, if it is in the subnet.
  std::optional<PortIndex> sender_of(const wire::Mad& request) const;

 private:
  vendor::Task<std::optional<Peer>> ask(Guid peer, std::optional<std::chrono::milliseconds> single_try);
  vendor::Task<> survey_one(Guid peer);
  vendor::SmpTarget target_of(PortIndex port) const;

  Context& context_;
  const config::Config& config_;  // the latest, where the context has the last sweep's
  const StateKeeper& keeper_;
  ThrottledLog log_;
  std::map<Guid, std::optional<Peer>> known_;
};

}  // namespace ibsmd::sm
