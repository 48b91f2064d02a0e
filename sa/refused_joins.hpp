#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "sa/context.hpp"
#include "sa/problem.hpp"
#include "sa/selectors.hpp"

namespace ibsmd::sa {

class GroupKeeper;

struct RefusedJoin {
  enum class Cause : std::uint8_t { kMtu, kRate, kMismatch, kNoBroadcastGroup, kNoMlid, kQuota };

  Cause cause = Cause::kMtu;
  Gid mgid;
  // The group whose parameters stand in the way: itself, or its IPoIB broadcast group.
  Gid model;
  wire::McMemberRecord parameters;  // the model's, at the time
  wire::McMemberRecord asked;
  wire::ComponentMask mask = 0;
  std::string_view reason;  // a literal
  TimePoint time;
};

// The best that a port can give a group.
Quality quality_of_port(const sm::Subnet& subnet, const sm::Port& port, const config::Config& config);
// "needs 200 Gb/s (rate code 17), but the link runs at 40 Gb/s (rate code 7)". For kMtu and kRate.
std::string describe_unfit_port(RefusedJoin::Cause cause, const Quality& group, const Quality& port);

// The joins that ports have been refused, for as long as the cause lasts. Once it is gone, a host that has
// stopped trying is asked to register again.
class RefusedJoins {
 public:
  RefusedJoins(Context& context, const GroupKeeper& keeper)
      : context_(context), keeper_(keeper), review_(context.reactor) {}

  // By base GUID.
  void note(Guid port, const RefusedJoin& refusal);
  void note_success(Guid port, Gid mgid);
  void clear();

  // Hosts that are refused a group for the same reason share one. The SA must be answering.
  std::vector<Problem> problems() const;

 private:
  enum class Standing : std::uint8_t { kStands, kMended, kMoot };

  Standing standing_of(Guid port, const RefusedJoin& refusal) const;
  // Its text follows the names of the hosts.
  Problem describe(const sm::Port& port, const RefusedJoin& refusal) const;
  void review();

  Context& context_;
  const GroupKeeper& keeper_;
  std::map<Guid, std::vector<RefusedJoin>> by_port_;  // oldest first
  vendor::Timer review_;
};

}  // namespace ibsmd::sa
