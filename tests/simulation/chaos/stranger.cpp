#include "tests/simulation/chaos/stranger.hpp"

namespace ibsmd::chaos {

Stranger::Stranger(support::World& world, sim::PortRef place)
    : client_(world, place, vendor::PortRole::kManager), guid_(world.fabric().port(place).guid) {
  client_.on_message = [this](const vendor::Message& request) { answer(request); };
  client_.port().claim_is_sm();
}

void Stranger::answer(const vendor::Message& request) {
  using wire::Mad;
  using wire::SmInfo;
  const Mad& mad = request.mad;
  if (request.timed_out || mad[Mad::kAttribute] != SmInfo::kAttribute || is_response(mad[Mad::kMethod]))
    return;
  was_handed_the_subnet_ |= mad[Mad::kMethod] == wire::Method::kSet &&
                            wire::SmControl{mad[Mad::kModifier]} == wire::SmControl::kHandover;
  const SmInfo self = SmInfo()
                          .set(SmInfo::kGuid, guid_)
                          .set(SmInfo::kSmKey, Key(1))
                          .set(SmInfo::kState, wire::SmState::kStandby);
  client_.port().send(request.address,
                      mad.response().set(wire::Smp::kData, wire::SmpData::from(self.bytes)).bytes, {});
}

}  // namespace ibsmd::chaos
