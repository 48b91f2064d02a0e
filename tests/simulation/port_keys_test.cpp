// An M_Key for each port.

#include <gmock/gmock.h>

#include "daemon/problems.hpp"
#include "tests/simulation/cluster.hpp"
#include "tests/support/client.hpp"
#include "vendor/topology/generators.hpp"

namespace ibsmd::support {
namespace {

using namespace std::chrono_literals;
using wire::PortInfo;

config::Config with_port_keys(std::uint64_t seed) {
  return {.keys = {.sm_key = Key(0x51), .sa_key = Key(0x5A), .m_key = Key(seed), .m_key_per_port = true}};
}

void expect_keys_of(const config::Config& config, Cluster& cluster) {
  for (const sim::PortRef place : cluster.judge().endports()) {
    const sim::NodePort& port = cluster.fabric().port(place);
    ASSERT_EQ(port.info[PortInfo::kMKey], sm::m_key_of(config.keys, port.guid))
        << cluster.fabric().nodes().name_of(place);
    ASSERT_EQ(port.info[PortInfo::kMKeyProtection], config.keys.protection_in_force());
  }
  ASSERT_TRUE(cluster.sound());
}

// printf 0002c90300a1b2c3 | xxd -r -p | openssl dgst -sha256 -mac HMAC -macopt hexkey:1111111111111111
TEST(PortKeys, AreMadeAsTheManualSays) {
  EXPECT_EQ(sm::m_key_of(with_port_keys(0x1111'1111'1111'1111).keys, Guid(0x0002'c903'00a1'b2c3)),
            Key(0x58127a81f54712b7));
}

TEST(PortKeys, NoHostIsShownAKeyThatOpensAnotherPort) {
  Cluster cluster(sim::fat_tree2(4));
  sim::Fabric& fabric = cluster.fabric();
  const config::Config config = with_port_keys(0x5EED);
  std::size_t shown = 0;
  fabric.faults().on_smp = [&](const sim::Journey& journey, wire::Mad& mad) {
    const Key key = mad[wire::Smp::kMKey];
    if (fabric.node(journey.to.node).is_switch() || key == Key() || is_response(mad[wire::Mad::kMethod]))
      return sim::Fate::kDeliver;
    ++shown;
    EXPECT_EQ(key, sm::m_key_of(config.keys, fabric.port(journey.to).guid))
        << fabric.nodes().name_of(journey.to);
    return sim::Fate::kDeliver;
  };
  Manager& master = cluster.bring_up(config);
  Manager& standby = cluster.start(config, "h7");
  cluster.settle();
  EXPECT_TRUE(standby.is_in(wire::SmState::kStandby));
  fabric.swap_cables(fabric.endport("h2"), fabric.endport("h5"));
  fabric.reboot(fabric.id("spine0"));
  cluster.run_for(15s);
  master.stop();
  cluster.run_for(15s);
  EXPECT_EQ(standby.problems(), "");
  EXPECT_TRUE(standby.has_swept());
  expect_keys_of(config, cluster);
  EXPECT_GT(shown, 50U);
  EXPECT_EQ(fabric.statistics().m_key_violations, 0);

  fabric.faults().on_smp = nullptr;
  Client intruder(cluster, "h3");
  intruder.m_key = fabric.port("h3").info[PortInfo::kMKey];
  EXPECT_EQ(intruder.get<PortInfo>(fabric.endport("h6"), 1).value()[PortInfo::kMKey], Key());
  EXPECT_FALSE(intruder.set(fabric.endport("h6"), fabric.port("h6").info.unchanged(), 1));
}

TEST(PortKeys, ATrapInAnothersNameIsRepressedWithTheSendersKey) {
  Cluster cluster(sim::star(2));
  sim::Fabric& fabric = cluster.fabric();
  cluster.bring_up(with_port_keys(0x5EED));
  std::vector<Key> shown;
  fabric.faults().on_smp = [&](const sim::Journey&, wire::Mad& mad) {
    if (mad[wire::Mad::kMethod] == wire::Method::kTrapRepress) shown.push_back(mad[wire::Smp::kMKey]);
    if (mad[wire::Mad::kMethod] != wire::Method::kTrap) return sim::Fate::kDeliver;
    auto notice = wire::Notice::from(mad[wire::Smp::kData].bytes);
    mad.set(wire::Smp::kData,
            wire::SmpData::from(notice.set(wire::Notice::kIssuerLid, fabric.port("leaf0").lid()).bytes));
    return sim::Fate::kDeliver;
  };
  fabric.raise_trap(fabric.endport("h1"), wire::TrapNumber::kLocalChange);
  cluster.settle();
  EXPECT_EQ(shown, std::vector{fabric.port("h1").info[PortInfo::kMKey]});
}

TEST(PortKeys, AChangeToOrFromThemSurvivesACrashAfterAnySet) {
  const config::Config shared{.keys = {.m_key = Key(0xA), .m_key_protection = 2}};
  const std::array kinds{shared, with_port_keys(0xB), with_port_keys(0xC), shared};
  for (std::size_t from = 0; from + 1 < kinds.size(); ++from) {
    for (std::size_t sets = 1; sets <= 7; ++sets) {
      SCOPED_TRACE(fmt::format("change {}, Set {}", from, sets));
      Cluster cluster(sim::leaf_spine(2, 1, 2));
      Manager& manager = cluster.bring_up(kinds.at(from));
      cluster.fabric().reset_statistics();
      manager.reload(kinds.at(from + 1));
      ASSERT_TRUE(cluster.run_until([&] { return cluster.fabric().statistics().sets.total() >= sets; }, 1s));
      manager.kill();
      ASSERT_EQ(cluster.bring_up(with_port_keys(0xD)).problems(), "");
      expect_keys_of(with_port_keys(0xD), cluster);
    }
  }
}

TEST(PortKeys, AKeyThatWasSharedIsNoSecret) {
  Cluster cluster(sim::star(2));
  config::Config config = with_port_keys(0xA);
  config.keys.m_key_per_port = false;
  Manager& manager = cluster.bring_up(config);
  manager.reload(with_port_keys(0xA));
  cluster.settle();
  EXPECT_THAT(find_problems(manager.daemon()),
              testing::ElementsAre(testing::Field(&daemon::Problem::kind, "weak_keys")));
  manager.reload(with_port_keys(0xB));
  cluster.settle();
  EXPECT_TRUE(find_problems(manager.daemon()).empty());
  const Guid own = cluster.fabric().port("h0").guid;
  EXPECT_FALSE(manager.daemon().persistent().m_keys.admits(sm::m_key_of(with_port_keys(0xA).keys, own), own,
                                                           with_port_keys(0xB).keys));
}

// Another SM has locked each port with a key of its own, against reads too.
TEST(PortKeys, ThoseOfAnotherSmAreImportedAndReplaced) {
  for (const config::Config& config :
       {with_port_keys(0x5EED), config::Config{.keys = {.m_key = Key(0xA), .m_key_protection = 2}}}) {
    Cluster cluster(sim::fat_tree2(4));
    sim::Fabric& fabric = cluster.fabric();
    cluster.bring_up({}, "h1").kill();
    auto& files = cluster.disk("h0").opensm_files;
    for (const sim::PortRef place : cluster.judge().endports()) {
      const Guid guid = fabric.port(place).guid;
      {
        Client client(cluster, "h1");
        PortInfo info = client.get<PortInfo>(place, place.port).value().unchanged();
        ASSERT_EQ(
            client.set(place, info.set(PortInfo::kMKey, Key(~guid.value)).set(PortInfo::kMKeyProtection, 2),
                       place.port),
            wire::Status::kOk);
      }
      files["guid2mkey"] += fmt::format("{} {:#018x}\n\n", guid, ~guid.value);
      for (PortNumber number = 1; number <= fabric.node(place.node).port_count(); ++number) {
        const sim::PortRef peer = fabric.port({place.node, number}).peer.value();
        files["neighbors"] += fmt::format("{}:{} {}:{}\n\n", guid, number,
                                          fabric.port(fabric.nodes().endport_of(peer)).guid, peer.port);
      }
    }
    EXPECT_EQ(cluster.bring_up(config).problems(), "");
    expect_keys_of(config, cluster);
    EXPECT_LT(fabric.statistics().m_key_violations, 8);
  }
}

}  // namespace
}  // namespace ibsmd::support
