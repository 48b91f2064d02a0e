#pragma once

#include <set>

#include "sm/sweep/context.hpp"

namespace ibsmd::sm {

// The other subnet managers: every port with IsSM, and what it last said of itself.
class Peers {
 public:
  Peers(Context& context, const config::Config& config)
      : context_(context), config_(config), log_(context.log, context.reactor.clock()) {}

  enum class Whom : std::uint8_t { kNew, kAll };
  vendor::Task<> survey(Whom whom);
  // Those that answered, with our SM_Key.
  std::vector<wire::SmInfo> answers() const;
  std::string name(Guid peer) const;

  // One quick try.
  vendor::Task<std::optional<wire::SmInfo>> poll(Guid peer);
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
  vendor::Task<std::optional<wire::SmInfo>> ask(Guid peer,
                                                std::optional<std::chrono::milliseconds> single_try);
  vendor::Task<> survey_one(Guid peer);
  vendor::SmpTarget target_of(PortIndex port) const;

  Context& context_;
  const config::Config& config_;  // the latest, where the context has the last sweep's
  ThrottledLog log_;
  std::map<Guid, std::optional<wire::SmInfo>> known_;
  std::set<Guid> foreign_;  // already reported for a wrong key
};

}  // namespace ibsmd::sm
