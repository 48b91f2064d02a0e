// Switches that are less forgiving than ibsim's, or that another SM has left in a state of its own.

#include <gmock/gmock.h>

#include "sm/program/lft_programmer.hpp"
#include "tests/simulation/cluster.hpp"
#include "tests/simulation/requests.hpp"
#include "vendor/topology/generators.hpp"
#include "vendor/wire/adaptive_routing.hpp"

namespace ibsmd::support {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using wire::LftBlock;
using wire::Mad;
using wire::MftBlock;
using wire::SwitchInfo;

// Leaves `block` in a switch, above the top that it has now.
template <class Block, class TopField>
void hide_above_top(Cluster& cluster, std::string_view name, TopField top, Lid high, std::uint32_t modifier,
                    const Block& block) {
  Client client(cluster, "h1");
  const sim::PortRef port = cluster.fabric().endport(name);
  const SwitchInfo info = cluster.fabric().node(name).switch_info;
  ASSERT_EQ(client.set(port, SwitchInfo(info).set(top, high)), wire::Status::kOk);
  ASSERT_EQ(client.set(port, block, modifier), wire::Status::kOk);
  ASSERT_EQ(client.set(port, info), wire::Status::kOk);
}

TEST(PortsThatIgnoreSomeSettings, AreAskedAgainOnlyForSomethingNew) {
  using wire::PortInfo;
  constexpr std::uint8_t k1x = 1;
  constexpr std::uint8_t k4x = 2;
  Cluster cluster(sim::leaf_spine(2, 2, 2));
  sim::Fabric& fabric = cluster.fabric();
  fabric.faults().on_smp = [&](const sim::Journey& /*journey*/, Mad& mad) {
    if (mad[Mad::kAttribute] == PortInfo::kAttribute && mad[Mad::kMethod] == wire::Method::kGetResponse) {
      PortInfo info = PortInfo::from(mad[wire::Smp::kData].bytes);
      info.set(PortInfo::kWidthEnabled, k4x).set(PortInfo::kLocalPhyErrors, 0);
      mad.set(wire::Smp::kData, wire::SmpData::from(info.bytes));
    }
    return sim::Fate::kDeliver;
  };
  Manager& manager = cluster.bring_up();
  cluster.settle();

  fabric.reset_statistics();
  fabric.unlink(sim::trunks(fabric.topology()).back());
  cluster.settle();
  EXPECT_NE(fabric.statistics().sets[LftBlock::kAttribute], 0);
  EXPECT_EQ(fabric.statistics().sets[PortInfo::kAttribute], 0);

  config::Config config;
  config.links.widths = k1x;
  manager.reload(config);
  cluster.settle();
  EXPECT_EQ(fabric.port("h1").info[PortInfo::kWidthEnabled], k1x);
}

TEST(TableTops, RiseBeforeTheLftBlocksAndBringNoOldLoopIntoForce) {
  Cluster cluster(sim::leaf_spine(3, 1, 2));
  sim::Fabric& fabric = cluster.fabric();
  fabric.unlink(fabric.id("leaf2"));
  config::Config config;
  config.subnet.lmc = 5;
  Manager& manager = cluster.bring_up(config);
  const std::uint32_t next_block = fabric.node("leaf0").switch_info[SwitchInfo::kLinearTop].value / 64 + 1;
  for (const auto& [name, port] : {std::pair("leaf1", 3), {"spine0", 2}}) {
    LftBlock towards_the_other;
    towards_the_other.bytes.fill(static_cast<PortNumber>(port));
    hide_above_top(cluster, name, SwitchInfo::kLinearTop, Lid(1000), next_block, towards_the_other);
  }
  fabric.faults().after_set = [&](const sim::Journey&, const Mad&) {
    ASSERT_TRUE(cluster.judge().no_forwarding_loop());
  };
  fabric.relink(fabric.id("leaf2"));
  cluster.settle();
  EXPECT_GE(fabric.node("leaf1").switch_info[SwitchInfo::kLinearTop].value / 64, next_block);
  EXPECT_TRUE(cluster.sound()) << manager.log();
  EXPECT_EQ(fabric.statistics().refusals.total(), 0) << fabric.statistics().last_refusal;
}

TEST(TableTops, RiseBeforeTheMftBlocksAndFallAfterThem) {
  Cluster cluster(sim::leaf_spine(2, 2, 2));
  sim::Fabric& fabric = cluster.fabric();
  cluster.bring_up();
  MftBlock flood;
  flood.bytes.fill(0xFF);
  for (const std::string_view name : {"leaf0", "leaf1", "spine0", "spine1"})
    hide_above_top(cluster, name, SwitchInfo::kMulticastTop, Lid(0xC03F), 1, flood);
  const sim::PortRef sender = fabric.endport("h1");
  const sim::PortRef receiver = fabric.endport("h3");
  fabric.faults().after_set = [&](const sim::Journey&, const Mad&) {
    ASSERT_TRUE(cluster.judge().multicast(sender, Lid(0xC020)).loop_free);
  };
  for (int round = 0; round < 2; ++round) {
    for (std::uint16_t group = 0; group < 33; ++group) {
      for (const sim::PortRef host : {sender, receiver}) join(cluster, host, test_mgid(group));
    }
    cluster.settle();
    EXPECT_THAT(cluster.judge().multicast(sender, Lid(0xC021)).copies,
                testing::ElementsAre(std::pair(receiver, 1)));
    EXPECT_THAT(cluster.judge().multicast(sender, Lid(0xC022)).copies, testing::IsEmpty());
    for (std::uint16_t group = 0; group < 33; ++group) {
      for (const sim::PortRef host : {sender, receiver}) leave(cluster, host, test_mgid(group));
    }
    cluster.settle();
    EXPECT_EQ(fabric.node("spine1").switch_info[SwitchInfo::kMulticastTop], Lid(0xC01F));
  }
  EXPECT_EQ(fabric.statistics().refusals.total(), 0) << fabric.statistics().last_refusal;
}

TEST(TableTops, OfZeroDoNotProveThatTheMftIsEmpty) {
  Cluster cluster(sim::leaf_spine(2, 2, 2));
  MftBlock flood;
  flood.bytes.fill(0xFF);
  ASSERT_EQ(Client(cluster, "h1").set(cluster.fabric().endport("spine1"), flood), wire::Status::kOk);
  cluster.bring_up();
  EXPECT_THAT(cluster.fabric().node("spine1").multicast_ports(Lid(0xC005)), testing::IsEmpty());
}

// The switch answers a Set with success, and goes on holding what it held.
struct IgnoredSets : testing::Test {
  void expect_recovery(Manager& manager) {
    fabric.faults(fabric.id("spine1")) = {};
    cluster.run_for(40s);
    EXPECT_EQ(manager.problems(), "");
    EXPECT_TRUE(cluster.sound());
  }
  template <class Attribute>
  void falsify_replies(const std::function<void(Attribute&)>& change, bool of_sets_only) {
    fabric.faults().on_smp = [change, of_sets_only, sets = std::set<std::uint64_t>()](const sim::Journey&,
                                                                                      Mad& mad) mutable {
      if (mad[Mad::kAttribute] != Attribute::kAttribute) return sim::Fate::kDeliver;
      if (mad[Mad::kMethod] == wire::Method::kSet) sets.insert(mad[Mad::kTransaction]);
      if (is_response(mad[Mad::kMethod]) && (!of_sets_only || sets.contains(mad[Mad::kTransaction]))) {
        Attribute data = Attribute::from(mad[wire::Smp::kData].bytes);
        change(data);
        mad.set(wire::Smp::kData, wire::SmpData::from(data.bytes));
      }
      return sim::Fate::kDeliver;
    };
  }

  Cluster cluster{sim::leaf_spine(2, 2, 2)};
  sim::Fabric& fabric = cluster.fabric();
};

TEST_F(IgnoredSets, OfTheLftHaveTheSwitchRoutedRound) {
  fabric.faults(fabric.id("spine1")).ignores_sets_of = LftBlock::kAttribute;
  Manager& manager = cluster.bring_up();
  EXPECT_THAT(manager.problems(), HasSubstr("switch spine1 does not keep the LinearForwardingTable"));
  EXPECT_TRUE(cluster.judge().ignore(fabric.id("spine1")).whole());
  expect_recovery(manager);
}

TEST_F(IgnoredSets, OfTheTopHaveTheSwitchRoutedRound) {
  fabric.faults().on_smp = [&](const sim::Journey& journey, Mad& mad) {
    if (journey.to.node == fabric.id("spine1") && mad[Mad::kAttribute] == SwitchInfo::kAttribute) {
      SwitchInfo info = SwitchInfo::from(mad[wire::Smp::kData].bytes);
      mad.set(wire::Smp::kData, wire::SmpData::from(info.set(SwitchInfo::kLinearTop, Lid()).bytes));
    }
    return sim::Fate::kDeliver;
  };
  EXPECT_THAT(cluster.bring_up().problems(), HasSubstr("switch spine1 does not keep the SwitchInfo"));
  EXPECT_TRUE(cluster.judge().ignore(fabric.id("spine1")).whole());
}

TEST_F(IgnoredSets, OfTheMftAreAProblem) {
  Manager& manager = cluster.bring_up();
  fabric.faults(fabric.id("leaf1")).ignores_sets_of = MftBlock::kAttribute;
  for (const std::string_view host : {"h1", "h3"}) join(cluster, fabric.endport(host), test_mgid(0));
  cluster.settle();
  EXPECT_THAT(manager.problems(), HasSubstr("switch leaf1 does not keep the MulticastForwardingTable"));
  fabric.faults(fabric.id("leaf1")) = {};
  expect_recovery(manager);
  EXPECT_EQ(cluster.judge().multicast(fabric.endport("h1"), Lid(0xC001)).copies.size(), 1);
}

TEST(IgnoredQosTables, AreAProblemButCostNoLinkAndAreNotRepeated) {
  for (const wire::AttributeId table : {wire::SlToVl::kAttribute, wire::VlArbitrationBlock::kAttribute}) {
    Cluster cluster(sim::leaf_spine(2, 2, 2));
    sim::Fabric& fabric = cluster.fabric();
    fabric.faults(fabric.id("spine1")).ignores_sets_of = table;
    Manager& manager = cluster.bring_up({.qos = {.enabled = true}});
    cluster.settle();
    fabric.reset_statistics();
    manager.daemon().manager().demand(sm::SubnetManager::Demand::kProgramming);
    cluster.run_for(60s);
    EXPECT_THAT(manager.problems(), HasSubstr(fmt::format("on 2 of the ports: spine1[1] does not keep the {}",
                                                          wire::smp_attribute_name(table))));
    EXPECT_TRUE(cluster.sound());
    EXPECT_EQ(fabric.statistics().sets.total(), 0);

    fabric.faults(fabric.id("spine1")) = {};
    manager.daemon().manager().demand(sm::SubnetManager::Demand::kHeavySweep);
    cluster.settle();
    EXPECT_EQ(manager.problems(), "");
  }
}

TEST(IgnoredQosTables, CostTheLinkIfRoutesNeedSeveralVls) {
  Cluster cluster(sim::torus(6, 6, 1, 1));
  config::Config config{.qos = {.enabled = true}};
  config.routing.engines = {"dfsssp"};
  cluster.fabric().faults(cluster.fabric().id("h7")).ignores_sets_of = wire::SlToVl::kAttribute;
  Manager& manager = cluster.bring_up(config);
  ASSERT_GT(manager.daemon().manager().view()->routes()->vls, 1);
  EXPECT_THAT(manager.problems(),
              HasSubstr("does not keep the SLtoVLMappingTable that it is given, and is left out"));
  EXPECT_FALSE(cluster.fabric().port("h7").is_active());
  EXPECT_TRUE(cluster.fabric().port("h8").is_active());
}

TEST_F(IgnoredSets, OfTheLifeTimeAreLoggedAndNotRepeated) {
  falsify_replies<SwitchInfo>([](SwitchInfo& info) { info.set(SwitchInfo::kLifeTime, 20); }, false);
  Manager& manager = cluster.bring_up();
  cluster.settle();
  EXPECT_THAT(manager.log(), HasSubstr("switch spine1 keeps a LifeTimeValue of 20, not the 18"));
  fabric.reset_statistics();
  manager.daemon().manager().demand(sm::SubnetManager::Demand::kProgramming);
  cluster.run_for(60s);
  EXPECT_EQ(fabric.statistics().sets.total(), 0);
  EXPECT_EQ(manager.problems(), "");
}

TEST_F(IgnoredSets, AreNotInferredFromAReplyThatIsNoEcho) {
  falsify_replies<LftBlock>([](LftBlock& block) { block = {}; }, true);
  Manager& manager = cluster.bring_up();
  EXPECT_EQ(manager.problems(), "");
  EXPECT_TRUE(cluster.sound());
  EXPECT_EQ(fabric.statistics().gets[LftBlock::kAttribute], 4);
}

TEST(Vl15Window, ShrinksToWhatTheFirstSwitchCanRelay) {
  Cluster cluster(sim::fat_tree3(8));
  sim::Fabric& fabric = cluster.fabric();
  sim::NodeFaults& first = fabric.faults(fabric.port("h0").peer.value().node);
  first.relay_time = 200us;
  first.relay_limit = 10;
  Manager& manager = cluster.bring_up();
  const vendor::Vl15Queue& smps = manager.daemon().smps();
  EXPECT_TRUE(cluster.sound()) << manager.log();
  EXPECT_EQ(smps.counters().failed, 0);
  EXPECT_LT(smps.window(), 16);
  EXPECT_LT(fabric.statistics().overruns, 100);
}

TEST(Vl15Window, ReachesItsLimitsOnASoundFabric) {
  Cluster cluster(sim::fat_tree3(8));
  const vendor::Vl15Queue& smps = cluster.bring_up().daemon().smps();
  EXPECT_EQ(smps.window(), 64);
  EXPECT_EQ(smps.device_window(), 4);
}

// Another SM has left leaf0 adaptive, and leaf1 able but static. spine0 is too old, and spine1 not NVIDIA's.
struct LeftAdaptive : testing::Test {
  static sim::Topology mixed_switches() {
    sim::Topology topology = sim::leaf_spine(2, 2, 2);
    for (const auto& [name, device] : {std::pair("leaf0", 0xD2F0), {"leaf1", 0xD2F2}, {"spine0", 0xBD36}}) {
      topology.node(topology.id(name)).vendor_id = wire::kMellanoxVendorId;
      topology.node(topology.id(name)).device_id = static_cast<std::uint16_t>(device);
    }
    return topology;
  }

  LeftAdaptive() {
    config.subnet.lmc = 5;
    cluster.bring_up(config).kill();
    fabric.enable_adaptive_routing(fabric.id("leaf0"));
    fabric.reset_statistics();
    fabric.faults().after_set = [this](const sim::Journey& journey, const Mad& set) {
      if (set[Mad::kAttribute] == LftBlock::kAttribute)
        writes.push_back(fmt::format("{}:{}", fabric.node(journey.to.node).name, set[Mad::kModifier]));
    };
  }
  void drop_requests_to_leaf1(wire::AttributeId attribute) {
    fabric.faults().on_smp = [this, attribute](const sim::Journey& journey, Mad& mad) {
      const bool is_dropped = mad[Mad::kAttribute] == attribute && journey.to.node == fabric.id("leaf1");
      return is_dropped ? sim::Fate::kDrop : sim::Fate::kDeliver;
    };
  }

  Cluster cluster{mixed_switches()};
  sim::Fabric& fabric = cluster.fabric();
  config::Config config;
  std::vector<std::string> writes;
};

TEST_F(LeftAdaptive, HasEachBlockWrittenOnceAndNoRouteChanged) {
  const std::vector<PortNumber> before = fabric.node("leaf0").linear_table;
  Manager& manager = cluster.bring_up(config, "h3");
  manager.daemon().manager().demand(sm::SubnetManager::Demand::kProgramming);
  cluster.run_for(60s);
  EXPECT_THAT(writes, testing::UnorderedElementsAre("leaf0:0", "leaf0:1", "leaf0:2"));
  EXPECT_THAT(fabric.node("leaf0").adaptive_blocks, testing::IsEmpty());
  EXPECT_EQ(fabric.node("leaf0").linear_table, before);
  EXPECT_EQ(manager.problems(), "");

  const sim::Statistics& statistics = fabric.statistics();
  EXPECT_EQ(statistics.gets[wire::GeneralInfo::kAttribute], 3) << "another vendor's switch is not asked";
  EXPECT_EQ(statistics.gets[wire::ArInfo::kAttribute], 2);
  EXPECT_EQ(statistics.sets[wire::GeneralInfo::kAttribute] + statistics.sets[wire::ArInfo::kAttribute], 0);
}

TEST_F(LeftAdaptive, HasNoBlockWrittenTwiceWhenRoutesChangeToo) {
  fabric.unlink(fabric.id("spine1"));
  cluster.bring_up(config, "h3");
  std::erase_if(writes, [](const std::string& write) { return !write.starts_with("leaf0"); });
  EXPECT_THAT(writes, testing::UnorderedElementsAre("leaf0:0", "leaf0:1", "leaf0:2"));
  EXPECT_TRUE(cluster.judge().can_send(fabric.endport("h0"), fabric.endport("h2")));
}

TEST_F(LeftAdaptive, CountsASwitchThatDoesNotSayAsAdaptiveAndKeepsIt) {
  for (const wire::AttributeId question : {wire::GeneralInfo::kAttribute, wire::ArInfo::kAttribute}) {
    writes.clear();
    drop_requests_to_leaf1(question);
    Manager& manager = cluster.bring_up(config, "h3");
    EXPECT_THAT(writes, testing::UnorderedElementsAre("leaf0:0", "leaf0:1", "leaf0:2", "leaf1:0", "leaf1:1",
                                                      "leaf1:2"));
    EXPECT_EQ(manager.problems(), "");
    manager.kill();
  }
}

TEST(ManySwitchesOfOneModel, AreAllAskedUnlessTheFirstThreeAreSilent) {
  sim::Topology topology = sim::fat_tree2(8);
  for (sim::NodeId node = 0; node < topology.nodes().size(); ++node) {
    topology.node(node).vendor_id = wire::kMellanoxVendorId;
    topology.node(node).device_id = 0xD2F0;
  }
  for (const bool is_silent : {false, true}) {
    Cluster cluster(topology);
    cluster.bring_up().kill();
    cluster.fabric().reset_statistics();
    std::set<sim::NodeId> asked;
    cluster.fabric().faults().on_smp = [&](const sim::Journey& journey, Mad& mad) {
      if (mad[Mad::kAttribute] != wire::GeneralInfo::kAttribute || is_response(mad[Mad::kMethod]))
        return sim::Fate::kDeliver;
      if (cluster.fabric().node(journey.to.node).is_switch()) asked.insert(journey.to.node);
      return is_silent ? sim::Fate::kDrop : sim::Fate::kDeliver;
    };
    cluster.bring_up({}, "h3");
    EXPECT_EQ(asked.size(), is_silent ? 3 : 12);
    EXPECT_EQ(cluster.table_sets(), is_silent ? 12 : 0);
  }
}

TEST_F(LeftAdaptive, IsListedAfterGetsAlone) {
  drop_requests_to_leaf1(wire::ArInfo::kAttribute);
  Manager& manager = cluster.bring_up(config, "h3");
  const sm::Subnet subnet = manager.daemon().manager().view()->subnet();
  manager.kill();

  vendor::MadPool pool(64);
  vendor::Reactor reactor(cluster.clock());
  vendor::Dispatcher dispatcher(
      reactor, pool, fabric.open_port(reactor, fabric.endport("h3"), vendor::PortRole::kManager), nullptr);
  vendor::Vl15Queue smps(reactor, pool, dispatcher, {.window = 4, .device_window = 2});
  Log log("silent");
  const sm::KnownMKeys keys;
  sm::Context context({reactor, dispatcher, smps, config, log, keys});
  context.subnet = subnet;
  sm::Quarantine quarantine(context);
  sm::LftProgrammer tables(context, quarantine);
  dispatcher.start(vendor::PortRole::kManager);
  cluster.add(reactor);
  const vendor::Task<> reading = tables.read_unknown_tables(subnet.switches());
  EXPECT_TRUE(cluster.run_until([&] { return !reading.running(); }));
  cluster.remove(reactor);

  std::vector<std::tuple<std::string, sm::AdaptiveRouting, std::size_t>> listed;
  for (const sm::AdaptiveSwitch& each : tables.adaptive_switches())
    listed.emplace_back(subnet.name(each.node), each.state, each.blocks_to_write);
  EXPECT_THAT(listed, testing::UnorderedElementsAre(std::tuple("leaf0", sm::AdaptiveRouting::kOn, 3),
                                                    std::tuple("leaf1", sm::AdaptiveRouting::kMayBeOn, 3)));
  EXPECT_EQ(smps.counters().sets, 0);
}

}  // namespace
}  // namespace ibsmd::support
