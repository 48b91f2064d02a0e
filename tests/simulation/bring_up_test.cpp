#include <gmock/gmock.h>

#include "tests/simulation/cluster.hpp"
#include "tests/support/client.hpp"
#include "vendor/topology/generators.hpp"

namespace ibsmd::support {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using wire::PortInfo;

void expect_clean_bring_up(sim::Topology topology, std::string_view node = {}) {
  Cluster cluster(std::move(topology));
  Manager& manager = cluster.bring_up({}, node);
  EXPECT_TRUE(cluster.sound()) << manager.log();
  EXPECT_EQ(manager.problems(), "");
  EXPECT_EQ(cluster.fabric().statistics().refusals.total(), 0) << cluster.fabric().statistics().last_refusal;
  EXPECT_EQ(cluster.fabric().statistics().refused_sends, 0);

  cluster.fabric().reset_statistics();
  cluster.run_for(60s);
  EXPECT_EQ(cluster.fabric().statistics().sets.total(), 0) << "a settled fabric is only polled";
  EXPECT_EQ(manager.stop(), 0);
}

TEST(BringUp, TwoLevelTree) { expect_clean_bring_up(sim::fat_tree2(8)); }
TEST(BringUp, ThreeLevelTree) { expect_clean_bring_up(sim::fat_tree3(4)); }
TEST(BringUp, Torus) { expect_clean_bring_up(sim::torus(3, 4, 2, 1)); }
TEST(BringUp, Dragonfly) { expect_clean_bring_up(sim::dragonfly(3, 1, 2)); }
TEST(BringUp, TwoAdaptersBackToBack) { expect_clean_bring_up(sim::back_to_back()); }
TEST(BringUp, FromASwitch) { expect_clean_bring_up(sim::fat_tree2(4), "spine1"); }

TEST(BringUp, RoutersAdaptersWithSeveralPortsAndLoopbackCables) {
  sim::Topology topology;
  const sim::NodeId own = topology.add_host("h0", 2);
  const sim::NodeId one = topology.add_switch("one", 12);
  const sim::NodeId two = topology.add_switch("two");
  const sim::NodeId dual = topology.add_host("dual", 2);
  topology.node(two).capabilities.enhanced_port0 = true;
  topology.link(own, one);
  topology.link(own, two);
  topology.link(one, two);
  topology.link(one, two);
  topology.link(dual, one);
  topology.link(dual, two);
  topology.link(topology.add_router("router"), two);
  topology.link({one, 11}, {one, 12});
  expect_clean_bring_up(topology);
}

TEST(BringUp, BothEndsOfALinkGetTheSmallerMtuAndVls) {
  sim::Topology topology = sim::star(3);
  topology.node(topology.id("h1")).capabilities.mtu = wire::Mtu::k1024;
  topology.node(topology.id("h2")).capabilities.vls = wire::Vls::k2;
  Cluster cluster(topology);
  cluster.bring_up();
  const sim::Fabric& fabric = cluster.fabric();
  EXPECT_TRUE(cluster.sound());
  EXPECT_EQ(fabric.port(fabric.at("leaf0", 1)).info[PortInfo::kNeighborMtu], wire::Mtu::k4096);
  EXPECT_EQ(fabric.port(fabric.at("leaf0", 2)).info[PortInfo::kNeighborMtu], wire::Mtu::k1024);
  EXPECT_EQ(fabric.port(fabric.at("leaf0", 3)).info[PortInfo::kOperationalVls], wire::Vls::k2);
}

TEST(BringUp, PortsGetTheConfiguredSettings) {
  config::Config config;
  config.subnet.prefix = 0xFEC0'0000'0000'0007;
  config.subnet.subnet_timeout = 15;
  Cluster cluster(sim::fat_tree2(4));
  cluster.bring_up(config);
  const sim::Fabric& fabric = cluster.fabric();
  const sim::NodePort& host = fabric.port("h5");
  EXPECT_EQ(host.info[PortInfo::kGidPrefix], config.subnet.prefix);
  EXPECT_EQ(host.info[PortInfo::kSubnetTimeout], 15);
  EXPECT_EQ(host.info[PortInfo::kMasterSmLid], fabric.port("h0").lid());
  EXPECT_EQ(host.pkey(0), kDefaultPKey);
  EXPECT_EQ(host.reregistrations, 1);
  EXPECT_EQ(fabric.port(fabric.at("leaf1", 1)).info[PortInfo::kHeadOfQueueLife], 16);
  EXPECT_EQ(fabric.port(fabric.at("leaf1", 3)).info[PortInfo::kHeadOfQueueLife], 18);
  EXPECT_EQ(fabric.node("leaf1").switch_info[wire::SwitchInfo::kLifeTime], 18);
}

TEST(BringUp, KnowsEverySpeedFromSdrToNdr) {
  const std::vector<std::pair<sim::LinkRate, std::uint32_t>> rates{
      {{1, LinkSpeed::kSdr}, 2'500},  {{4, LinkSpeed::kDdr}, 20'000},  {{12, LinkSpeed::kQdr}, 120'000},
      {{4, LinkSpeed::kFdr}, 56'000}, {{8, LinkSpeed::kEdr}, 200'000}, {{2, LinkSpeed::kHdr}, 100'000},
      {{4, LinkSpeed::kNdr}, 400'000}};
  sim::Topology topology;
  const sim::NodeId leaf = topology.add_switch("leaf0");
  for (const auto& [rate, mbps] : rates)
    topology.link(topology.add_host(fmt::format("h{}", mbps)), leaf, rate);
  Cluster cluster(topology);
  const auto view = cluster.bring_up().daemon().manager().view();
  for (const auto& [rate, mbps] : rates) {
    const sm::Port& port =
        view->subnet()[view->find_endport(cluster.fabric().port(fmt::format("h{}", mbps)).guid).value()];
    EXPECT_EQ(port.rate.value, mbps);
    EXPECT_EQ(view->subnet()[port.peer].rate.value, mbps);
  }
}

TEST(BringUp, ReloadingAnotherNumberOfVlsRestartsTheHostsLinks) {
  Cluster cluster(sim::star(3));
  Manager& manager = cluster.bring_up();
  config::Config config;
  config.links.max_vls = wire::Vls::k2;
  std::vector<std::string> restarted;
  bool has_lost_one = false;
  cluster.fabric().faults().on_smp = [&](const sim::Journey& journey, wire::Mad& mad) {
    const bool is_down =
        mad[wire::Mad::kMethod] == wire::Method::kSet && mad[wire::Mad::kAttribute] == PortInfo::kAttribute &&
        PortInfo::from(mad[wire::Smp::kData].bytes)[PortInfo::kState] == wire::PortState::kDown;
    if (is_down && !std::exchange(has_lost_one, true)) return sim::Fate::kDrop;
    if (is_down) restarted.push_back(cluster.fabric().node(journey.to.node).name);
    return sim::Fate::kDeliver;
  };
  manager.reload(config);
  cluster.settle();
  EXPECT_TRUE(cluster.sound()) << manager.log();
  EXPECT_EQ(cluster.fabric().port("h2").info[PortInfo::kOperationalVls], wire::Vls::k2);
  ASSERT_THAT(restarted, testing::UnorderedElementsAre("h0", "h1", "h2")) << "the lost one is sent again";
  EXPECT_EQ(restarted.back(), "h0");
}

TEST(BringUp, SurvivesLossAndSlowDevices) {
  Cluster cluster(sim::fat_tree3(4));
  cluster.fabric().faults().request_loss = 0.03;
  cluster.fabric().faults().reply_loss = 0.03;
  cluster.fabric().slow_down_smas(200us, 8);
  Manager& manager = cluster.bring_up();
  EXPECT_TRUE(cluster.sound()) << manager.log();
  EXPECT_EQ(cluster.fabric().statistics().overruns, 0);
}

TEST(BringUp, WaitsForItsOwnLink) {
  Cluster cluster(sim::star(3));
  cluster.fabric().unlink(cluster.fabric().id("h0"));
  Manager& manager = cluster.start();
  cluster.run_for(30s);
  EXPECT_THAT(manager.log(), HasSubstr("has no link; waiting"));
  cluster.fabric().relink(cluster.fabric().id("h0"));
  cluster.settle();
  EXPECT_TRUE(cluster.sound()) << manager.log();
}

TEST(Lids, AreAlignedToTheLmc) {
  config::Config config;
  config.subnet.lmc = 2;
  Cluster cluster(sim::fat_tree2(4));
  cluster.bring_up(config);
  EXPECT_TRUE(cluster.sound());
  EXPECT_EQ(cluster.fabric().port("h3").lid_count(), 4);
  EXPECT_EQ(cluster.fabric().port("leaf0").lid_count(), 1);
}

TEST(Lids, TheWholeRangeOfAnAbsentHostIsKeptForIt) {
  config::Config config;
  config.subnet.lmc = 2;
  Cluster cluster(sim::fat_tree2(4));
  sim::Fabric& fabric = cluster.fabric();
  fabric.unlink(fabric.id("spine1"));
  cluster.bring_up(config);
  const Lid lid = fabric.port("h1").lid();
  fabric.unlink(fabric.id("h1"));
  fabric.relink(fabric.id("spine1"));
  cluster.settle();
  fabric.relink(fabric.id("h1"));
  cluster.settle();
  EXPECT_EQ(fabric.port("h1").lid(), lid);
}

TEST(Lids, ThatPortsHoldAreKeptUnlessTheyClash) {
  Cluster cluster(sim::star(4));
  {
    Client client(cluster, "h0");
    for (const auto& [host, lid] : {std::pair("h1", 700), {"h2", 41}, {"h3", 41}}) {
      const sim::PortRef port = cluster.fabric().endport(host);
      PortInfo info = client.get<PortInfo>(port, 1).value().unchanged();
      info.set(PortInfo::kLid, lid_at(lid)).set(PortInfo::kMasterSmLid, Lid(9));
      ASSERT_EQ(client.set(port, info, 1), wire::Status::kOk);
    }
  }
  cluster.bring_up();
  EXPECT_TRUE(cluster.sound());
  EXPECT_EQ(cluster.fabric().port("h1").lid(), Lid(700));
  EXPECT_EQ(cluster.fabric().port("h2").lid(), Lid(41));
}

TEST(Lids, OfTwoPortsThatHoldOneTheRightfulOwnerKeepsIt) {
  Cluster cluster(sim::star(3));
  sim::Fabric& fabric = cluster.fabric();
  cluster.bring_up().stop();
  const Lid usurpers = fabric.port("h1").lid();
  const Lid owners = fabric.port("h2").lid();
  const wire::PortInfo clash = fabric.port("h1").info.unchanged().set(wire::PortInfo::kLid, owners);
  ASSERT_EQ(Client(cluster, "h0").set(fabric.endport("h1"), clash, 1), wire::Status::kOk);
  cluster.bring_up();
  EXPECT_EQ(fabric.port("h2").lid(), owners);
  EXPECT_EQ(fabric.port("h1").lid(), usurpers);
}

TEST(Lids, RunningOutIsReportedAndTheRestComesUp) {
  sim::Topology topology = sim::star(20);
  topology.node(topology.id("leaf0")).capabilities.linear_entries = 64;
  config::Config config;
  config.subnet.lmc = 2;
  Cluster cluster(topology);
  Manager& manager = cluster.bring_up(config);
  EXPECT_THAT(manager.problems(),
              HasSubstr("out of LIDs: 5 ports have none, among them h15[1]; switch leaf0 forwards only 63"));
  EXPECT_TRUE(cluster.fabric().port("h14").is_active());
  EXPECT_FALSE(cluster.fabric().port("h15").is_active());
  EXPECT_EQ(cluster.fabric().statistics().refusals.total(), 0) << cluster.fabric().statistics().last_refusal;
}

TEST(Once, ExitsWithZeroOnlyIfTheSubnetIsUp) {
  const auto run_once = [](const std::function<void(sim::Fabric&)>& damage) {
    Cluster cluster(sim::fat_tree2(4));
    damage(cluster.fabric());
    Manager manager(cluster, cluster.fabric().endport("h0"), {}, Mode::kOnce);
    cluster.run_until([&] { return !manager.is_running(); });
    return manager.daemon().exit_code();
  };
  EXPECT_EQ(run_once([](sim::Fabric&) {}), 0);
  EXPECT_EQ(run_once([](sim::Fabric& fabric) { fabric.faults(fabric.id("h3")).silent = true; }), 1);
  EXPECT_EQ(run_once([](sim::Fabric& fabric) { fabric.unlink(fabric.id("h0")); }), 1);
}

}  // namespace
}  // namespace ibsmd::support
