#include <gmock/gmock.h>

#include "tests/simulation/cluster.hpp"
#include "vendor/topology/generators.hpp"

namespace ibsmd::support {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::HasSubstr;
using wire::Mad;

struct SickNode : testing::Test {
  // Changes each reply of `node` to a request with this attribute.
  template <class Attribute>
  void falsify(std::string_view node, const std::function<void(Attribute&, Mad&)>& change) {
    fabric.faults().on_smp = [id = fabric.id(node), change](const sim::Journey& journey, Mad& mad) {
      if (journey.from.node == id && mad[Mad::kAttribute] == Attribute::kAttribute) {
        Attribute data = Attribute::from(mad[wire::Smp::kData].bytes);
        change(data, mad);
        mad.set(wire::Smp::kData, wire::SmpData::from(data.bytes));
      }
      return sim::Fate::kDeliver;
    };
  }

  void expect_only_harm_to(std::string_view node, const testing::Matcher<std::string>& complaint) {
    Manager& manager = cluster.bring_up();
    EXPECT_THAT(manager.problems(), complaint);
    EXPECT_THAT(manager.log(), HasSubstr("subnet degraded"));
    EXPECT_TRUE(cluster.judge().ignore(fabric.id(node)).whole()) << manager.log();
    cluster.run_for(100s);
    EXPECT_TRUE(cluster.judge().ignore(fabric.id(node)).whole()) << manager.log();

    fabric.faults().on_smp = nullptr;
    fabric.faults(fabric.id(node)).silent = false;
    cluster.run_for(40s);
    EXPECT_TRUE(cluster.sound()) << manager.log();
    EXPECT_EQ(manager.problems(), "");
  }

  Cluster cluster{sim::fat_tree2(6)};
  sim::Fabric& fabric = cluster.fabric();
};

TEST_F(SickNode, SilentHost) {
  fabric.faults(fabric.id("h4")).silent = true;
  expect_only_harm_to("h4", HasSubstr("the node behind leaf1[2] does not answer NodeInfo"));
}

TEST_F(SickNode, SilentSwitch) {
  fabric.faults(fabric.id("spine0")).silent = true;
  expect_only_harm_to("spine0", HasSubstr("the node behind leaf0[4] does not answer NodeInfo"));
}

TEST_F(SickNode, EntryPortBeyondItsPorts) {
  falsify<wire::NodeInfo>("h4", [](auto& info, Mad&) { info.set(wire::NodeInfo::kLocalPort, 200); });
  expect_only_harm_to("h4", HasSubstr("behind leaf1[2] gives an impossible NodeInfo"));
}

TEST_F(SickNode, ImpossibleMtu) {
  falsify<wire::PortInfo>("h4", [](auto& info, Mad&) { info.set(wire::PortInfo::kMtuCap, wire::Mtu{9}); });
  expect_only_harm_to("h4", HasSubstr("h4[1], behind leaf1[2], gives an impossible PortInfo"));
}

TEST_F(SickNode, MalformedReply) {
  falsify<wire::SwitchInfo>("spine1", [](auto&, Mad& mad) { mad.set(Mad::kModifier, 77); });
  expect_only_harm_to("spine1",
                      AllOf(HasSubstr("behind leaf0[5]"), HasSubstr("malformed reply to SwitchInfo")));
}

TEST_F(SickNode, SwitchWithImpossiblePorts) {
  falsify<wire::PortInfo>("spine1",
                          [](auto& info, Mad&) { info.set(wire::PortInfo::kState, wire::PortState{9}); });
  expect_only_harm_to("spine1", AllOf(HasSubstr("spine1["), HasSubstr("impossible PortInfo")));
}

TEST_F(SickNode, HostThatDoesNotKeepItsLid) {
  falsify<wire::PortInfo>("h4", [](auto& info, Mad&) { info.set(wire::PortInfo::kLid, Lid()); });
  expect_only_harm_to("h4", HasSubstr("h4[1], cabled to leaf1[2], does not keep the LIDs"));
}

TEST_F(SickNode, SwitchThatRefusesItsTableIsRoutedRound) {
  falsify<wire::LftBlock>("spine1",
                          [](auto&, Mad& mad) { mad.set(Mad::kStatus, wire::Status::kInvalidValue); });
  expect_only_harm_to("spine1", HasSubstr("switch spine1 refuses LinearForwardingTable"));
}

TEST_F(SickNode, ASwitchThatFallsSilentIsRoutedRound) {
  Manager& manager = cluster.bring_up();
  fabric.faults(fabric.id("spine0")).silent = true;
  cluster.run_for(20s);
  EXPECT_TRUE(cluster.sound()) << manager.log();
  EXPECT_THAT(manager.log(), testing::ContainsRegex("switch spine0, behind leaf.\\[4\\], does not answer"));
}

TEST_F(SickNode, OurOwnSwitchRefusingItsTableTakesNoRouteAway) {
  Manager& manager = cluster.bring_up();
  falsify<wire::LftBlock>("leaf0",
                          [](auto&, Mad& mad) { mad.set(Mad::kStatus, wire::Status::kInvalidValue); });
  fabric.unlink(fabric.id("spine1"));
  cluster.run_for(10s);
  EXPECT_THAT(manager.problems(), HasSubstr("switch leaf0 refuses"));
  EXPECT_EQ(manager.daemon().manager().view()->routes()->tables.size(), 8);
  EXPECT_TRUE(cluster.judge().can_send(fabric.endport("h4"), fabric.endport("h16")));
}

TEST_F(SickNode, ANewSwitchWithATinyTableIsLeftOut) {
  fabric.unlink(fabric.id("spine1"));
  Manager& manager = cluster.bring_up();
  falsify<wire::SwitchInfo>("spine1", [](auto& info, Mad&) { info.set(wire::SwitchInfo::kLinearCap, 8); });
  fabric.relink(fabric.id("spine1"));
  cluster.settle();
  EXPECT_THAT(manager.problems(), HasSubstr("forwards only 7 LIDs"));
  EXPECT_TRUE(cluster.judge().ignore(fabric.id("spine1")).whole());
}

TEST_F(SickNode, RetriesBackOffAndAreLoggedOnce) {
  fabric.faults(fabric.id("h4")).silent = true;
  Manager& manager = cluster.bring_up();
  cluster.run_for(100s);
  fabric.reset_statistics();
  const std::string log = manager.log();
  cluster.run_for(320s);
  EXPECT_THAT(fabric.statistics().timeouts, AllOf(testing::Ge(9), testing::Le(11)));
  EXPECT_EQ(manager.log(), log);
}

TEST_F(SickNode, DuplicateHostGuidNamesBothPlaces) {
  fabric.duplicate_guid(fabric.id("h1"), fabric.id("h9"));
  Manager& manager = cluster.bring_up();
  EXPECT_THAT(manager.problems(),
              AllOf(HasSubstr("duplicate GUID"), HasSubstr("leaf0[2]"), HasSubstr("leaf3[1]")));
  EXPECT_TRUE(cluster.judge().ignore(fabric.id("h9")).whole());
  EXPECT_FALSE(fabric.port("h9").is_active());

  fabric.unlink(fabric.id("h1"));
  cluster.run_for(40s);
  EXPECT_TRUE(cluster.sound()) << manager.log();
}

TEST_F(SickNode, DuplicateSwitchGuidNamesBothPlaces) {
  fabric.duplicate_guid(fabric.id("spine0"), fabric.id("spine2"));
  Manager& manager = cluster.bring_up();
  EXPECT_THAT(manager.problems(),
              AllOf(HasSubstr("duplicate GUID"), HasSubstr("leaf0[4]"), HasSubstr("leaf0[6]")));
  const auto whole_without = [&](std::string_view node) {
    return bool(cluster.judge().ignore(fabric.id(node)).whole());
  };
  EXPECT_TRUE(whole_without("spine0") || whole_without("spine2")) << manager.log();
}

// Here the twin's only cable enters by a port on which the original has a host, so nothing clashes at first.
TEST(DuplicateSwitch, ThatLooksLikeASecondCableIsFoundOut) {
  sim::Topology topology;
  const sim::NodeId top = topology.add_switch("top");
  const sim::NodeId original = topology.add_switch("original");
  const sim::NodeId twin = topology.add_switch("twin");
  topology.link(topology.add_host("h0"), top);
  topology.link({top, 2}, {original, 1});
  topology.link({top, 3}, {twin, 2});
  topology.link({topology.add_host("h1"), 1}, {original, 2});
  Cluster cluster(topology);
  cluster.fabric().duplicate_guid(original, twin);
  Manager& manager = cluster.bring_up();
  cluster.run_for(10s);
  EXPECT_THAT(manager.problems(),
              AllOf(HasSubstr("duplicate GUID"), HasSubstr("top[2]"), HasSubstr("top[3]")));
}

TEST(DuplicateHost, ThatIsOurOwnTwinIsReported) {
  Cluster cluster(sim::back_to_back());
  cluster.fabric().duplicate_guid(cluster.fabric().id("h0"), cluster.fabric().id("h1"));
  EXPECT_THAT(cluster.bring_up().problems(), HasSubstr("duplicate GUID"));
}

TEST(UnseenSwitch, IsCutOffBeforeAnybodyJoinsThePartitionOfAHostBehindIt) {
  Cluster cluster(sim::leaf_spine(2, 1, 2));
  sim::Fabric& fabric = cluster.fabric();
  const auto with_member = [&](std::string_view host) {
    config::Config config;
    config.partitions.list = {
        {.key = PKey(0x10), .members = {{{.guids = {fabric.port(host).guid}}, config::Membership::kFull}}}};
    return config;
  };
  Manager& manager = cluster.bring_up(with_member("h3"));
  fabric.faults(fabric.id("leaf1")).silent = true;
  cluster.run_for(30s);
  cluster.after_each_event = [&] {
    ASSERT_FALSE(cluster.judge().can_send(fabric.endport("h3"), fabric.endport("h1")));
  };
  manager.reload(with_member("h1"));
  cluster.run_for(10s);
  EXPECT_THAT(fabric.port("h1").pkeys, testing::Contains(PKey(0x8010)));
  fabric.faults(fabric.id("leaf1")).silent = false;
  cluster.run_for(60s);
  EXPECT_TRUE(cluster.sound());
  cluster.after_each_event = nullptr;
}

TEST(OwnSwitch, ThatTakesNoSetsIsSentNothingThatItWouldSendBack) {
  Cluster cluster(sim::torus(4, 1, 1, 1));
  sim::Fabric& fabric = cluster.fabric();
  Manager& manager = cluster.bring_up();
  fabric.faults().on_smp = [own = fabric.id("sw0-0-0")](const sim::Journey& journey, wire::Mad& mad) {
    return journey.to.node == own && mad[wire::Mad::kMethod] == wire::Method::kSet ? sim::Fate::kDrop
                                                                                   : sim::Fate::kDeliver;
  };
  cluster.after_each_event = [&] { ASSERT_TRUE(cluster.judge().no_forwarding_loop()); };
  manager.reload({.subnet = {.lmc = 1}});
  cluster.run_for(30s);
  fabric.faults().on_smp = nullptr;
  cluster.run_for(60s);
  EXPECT_TRUE(cluster.sound());
  cluster.after_each_event = nullptr;
}

}  // namespace
}  // namespace ibsmd::support
