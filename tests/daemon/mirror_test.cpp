#include <gtest/gtest.h>

#include "daemon/ha/mirror/mirror_client.hpp"
#include "daemon/ha/mirror/protocol.hpp"
#include "tests/sa/bed.hpp"

namespace ibsmd::sa_test {
namespace {

using namespace std::chrono_literals;
using namespace wire;

TEST(SaMirror, AStandbyReachesTheMasterThoughATenantsKeyHasIndexZero) {
  Bed bed;
  const sim::PortRef standby = bed.world.fabric().endport("h0");
  support::Client master(bed.world, "h1", vendor::PortRole::kManager);
  PKeyBlock first;
  first.put(0, PKey(0x8001));
  PKeyBlock second;
  second.put(3, partition_of(kDefaultPKey));
  support::Client& installer = bed.client("h0");
  installer.set(standby, first, 0);
  installer.set(standby, second, 1);
  installer.set(standby, bed.port("h0").info.unchanged().set(PortInfo::kMasterSmLid, bed.lid("h1")),
                standby.port);

  const sm::KnownMKeys m_keys;
  daemon::KeyRing keys;
  const daemon::Archive own(bed.reactor.clock());
  daemon::MirrorClient mirror({bed.reactor, bed.dispatcher, bed.smps, bed.config, bed.log, m_keys},
                              bed.administrator.client(), keys, own, [] {});
  const vendor::Task<> fetching = mirror.fetch_once(200ms);
  bed.world.run_for(10ms);
  ASSERT_EQ(master.other_messages.size(), 1U);
  EXPECT_EQ(master.other_messages.front().mad[Mad::kAttribute], daemon::kMirrorAttribute);
}

}  // namespace
}  // namespace ibsmd::sa_test
