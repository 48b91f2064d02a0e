// Speeds beyond NDR and beside QDR, planes, and switches that take wildcards.

#include <gmock/gmock.h>
#include <infiniband/mad.h>

#include "daemon/problems.hpp"
#include "tests/simulation/cluster.hpp"
#include "tests/simulation/requests.hpp"
#include "vendor/topology/generators.hpp"
#include "vendor/wire/adaptive_routing.hpp"

namespace ibsmd::support {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using wire::PortInfo;
using wire::SlToVl;

sim::Topology at_rate(sim::Topology topology, sim::LinkRate rate) {
  for (sim::NodeId id = 0; id < topology.nodes().size(); ++id) {
    for (sim::PortSpec& port : topology.node(id).ports) port.rate = rate;
  }
  return topology;
}

TEST(Xdr, PathsHaveItsRates) {
  for (const auto& [width, code] :
       std::map<std::uint8_t, std::uint8_t>{{1, 17}, {2, 21}, {4, 23}, {8, 25}, {12, 26}}) {
    Cluster cluster(at_rate(sim::star(3), {width, LinkSpeed::kXdr}));
    EXPECT_EQ(cluster.bring_up().problems(), "");
    const auto path = find_path(cluster, cluster.fabric().endport("h1"), cluster.fabric().port("h2").guid);
    EXPECT_EQ(path.value()[wire::PathRecord::kRate], RateCode{code});
  }
}

TEST(Xdr, IsEnabledUnlessTheSettingSaysUnchanged) {
  for (const std::uint8_t setting : std::array<std::uint8_t, 3>{0, 1, 7}) {
    Cluster cluster(at_rate(sim::star(2), {4, LinkSpeed::kXdr}));
    // The simulator has no code that disables it, since none is public.
    auto& info = const_cast<PortInfo&>(cluster.fabric().port("h1").info);
    info.set(PortInfo::kExtendedSpeed2Enabled, 0);
    EXPECT_EQ(cluster.bring_up({.links = {.extended_speeds2 = setting}}).problems(), "");
    EXPECT_EQ(info[PortInfo::kExtendedSpeed2Enabled], setting == 0 ? 0 : 1);
  }
}

TEST(Xdr, ALinkThatFallsBackToNdrIsSlow) {
  Cluster cluster(at_rate(sim::star(2), {4, LinkSpeed::kXdr}));
  for (const sim::PortRef end : {cluster.fabric().endport("h1"), cluster.fabric().at("leaf0", 2)})
    const_cast<PortInfo&>(cluster.fabric().port(end).info).set(PortInfo::kExtendedSpeed2Active, 0);
  EXPECT_THAT(find_problems(cluster.bring_up().daemon()),
              testing::ElementsAre(testing::Field(&daemon::Problem::text,
                                                  HasSubstr("runs at 4xNDR, though both ends can do XDR"))));
}

TEST(Fdr10, IsSetOnNvidiasDevicesAloneAndOnlyWhenAskedFor) {
  constexpr auto kAttribute = wire::ExtendedPortInfo::kAttribute;
  sim::Topology topology = at_rate(sim::star(4), {4, LinkSpeed::kQdr});
  for (const char* const name : {"leaf0", "h1", "h2"})
    topology.node(topology.id(name)).vendor_id = wire::kMellanoxVendorId;
  for (const char* const name : {"leaf0", "h1", "h3"})
    topology.node(topology.id(name)).capabilities.fdr10 = true;
  Cluster cluster(std::move(topology));
  sim::Fabric& fabric = cluster.fabric();
  const auto is_enabled = [&](sim::PortRef port) {
    return fabric.port(port).sparse && fabric.port(port).sparse->has_fdr10_enabled;
  };
  Manager& manager = cluster.bring_up();
  EXPECT_EQ(fabric.statistics().gets[kAttribute], 0U);

  manager.reload({.links = {.fdr10 = config::Fdr10::kEnabled}});
  cluster.run_for(30s);
  EXPECT_TRUE(is_enabled(fabric.endport("h1")) && is_enabled(fabric.at("leaf0", 2)));
  EXPECT_FALSE(is_enabled(fabric.endport("h3")));
  EXPECT_EQ(fabric.statistics().sets[kAttribute], 3U);
  EXPECT_EQ(manager.problems(), "");

  fabric.faults(fabric.id("leaf0")).ignores_sets_of = kAttribute;
  manager.reload({.links = {.fdr10 = config::Fdr10::kDisabled}});
  cluster.settle();
  EXPECT_FALSE(is_enabled(fabric.endport("h1")));
  EXPECT_THAT(manager.problems(), HasSubstr("on 2 of the ports: leaf0[2] does not keep the MlnxExtPortInfo"));
}

TEST(Fdr10, IsAProblemWhileItsSmpsAreLostAndIsSetByTheNextSweep) {
  sim::Topology topology = at_rate(sim::star(2), {4, LinkSpeed::kQdr});
  for (const char* const name : {"leaf0", "h1"}) {
    topology.node(topology.id(name)).vendor_id = wire::kMellanoxVendorId;
    topology.node(topology.id(name)).capabilities.fdr10 = true;
  }
  Cluster cluster(std::move(topology));
  sim::Fabric& fabric = cluster.fabric();
  fabric.faults().on_smp = [](const sim::Journey&, wire::Mad& mad) {
    return mad[wire::Mad::kAttribute] == wire::ExtendedPortInfo::kAttribute ? sim::Fate::kDrop
                                                                            : sim::Fate::kDeliver;
  };
  Manager& manager = cluster.bring_up({.links = {.fdr10 = config::Fdr10::kEnabled}});
  EXPECT_THAT(manager.problems(), HasSubstr("does not answer MlnxExtPortInfo; run `ibsmctl sweep`"));

  fabric.faults().on_smp = nullptr;
  manager.daemon().manager().demand(sm::SubnetManager::Demand::kHeavySweep);
  cluster.run_for(30s);
  EXPECT_EQ(manager.problems(), "");
  for (const sim::PortRef end : {fabric.endport("h1"), fabric.at("leaf0", 2)})
    EXPECT_TRUE(fabric.port(end).sparse && fabric.port(end).sparse->has_fdr10_enabled);
}

TEST(Planes, AreRecognisedWhetherOrNotTheyShareAPortGuid) {
  for (const bool share_guid : {false, true}) {
    sim::Topology topology;
    const sim::NodeId own = topology.add(wire::NodeType::kAdapter, "h0", 1);
    const sim::NodeId host = topology.add(wire::NodeType::kAdapter, "gpu", 2);
    const sim::NodeId one = topology.add(wire::NodeType::kSwitch, "U1", 3);
    const sim::NodeId other = topology.add(wire::NodeType::kSwitch, "U2", 3);
    topology.node(other).system_guid = topology.node(one).system_guid;
    if (share_guid) topology.node(host).ports[2].guid = topology.node(host).ports[1].guid;
    topology.link({own, 1}, {one, 2});
    topology.link({one, 3}, {other, 3});
    topology.link({host, 1}, {one, 1}, {1, LinkSpeed::kXdr});
    topology.link({host, 2}, {other, 1}, {1, LinkSpeed::kXdr});
    Cluster cluster(std::move(topology));
    EXPECT_THAT(cluster.bring_up().problems(), testing::AllOf(HasSubstr("gpu is cabled to several planes"),
                                                              testing::Not(HasSubstr("duplicate"))));
  }
}

struct WildcardSlToVl : testing::Test {
  static sim::Topology with_wildcards() {
    sim::Topology topology = sim::star(8);
    topology.node(topology.id("leaf0")).capabilities.wildcard_sl_to_vl = true;
    topology.node(topology.id("h3")).capabilities.vls = wire::Vls::k2;
    return topology;
  }
  void expect_whole_tables() {
    for (PortNumber out = 1; out <= 8; ++out) {
      for (PortNumber in = 0; in <= 8; ++in)
        EXPECT_EQ(fabric.port(fabric.at("leaf0", out)).sl_to_vl(in).at(7), out == 4 ? 1 : 7);
    }
  }

  Cluster cluster{with_wildcards()};
  sim::Fabric& fabric = cluster.fabric();
  config::Config config{.qos = {.enabled = true}};
};

TEST_F(WildcardSlToVl, CostsOneSetForEachOutputAsLibibmadReadsIt) {
  std::map<std::uint32_t, std::string> tables;
  fabric.faults().after_set = [&](const sim::Journey& journey, wire::Mad mad) {
    if (journey.to.node != fabric.id("leaf0") ||
        mad_get_field(mad.bytes.data(), 0, IB_MAD_ATTRID_F) != IB_ATTR_SLVL_TABLE)
      return;
    std::array<char, 200> text{};
    mad_dump_sltovl(text.data(), text.size(), &mad.bytes[IB_SMP_DATA_OFFS], SlToVl::kSize);
    tables[mad_get_field(mad.bytes.data(), 0, IB_MAD_ATTRMOD_F)] = text.data();
  };
  EXPECT_EQ(cluster.bring_up(config).problems(), "");
  wire::SwitchInfo info = fabric.node("leaf0").switch_info;
  EXPECT_EQ(mad_get_field(info.bytes.data(), 0, IB_SW_OPT_SLTOVL_MAPPING_F), 1U);
  EXPECT_EQ(fabric.statistics().sets[SlToVl::kAttribute], 8U + 8U);
  EXPECT_EQ(tables[0x20001], "| 0| 1| 2| 3| 4| 5| 6| 7| 0| 1| 2| 3| 4| 5| 6| 7|\n");
  EXPECT_EQ(tables[0x20004], "| 0| 1| 0| 1| 0| 1| 0| 1| 0| 1| 0| 1| 0| 1| 0| 1|\n");
  expect_whole_tables();
}

TEST_F(WildcardSlToVl, ASwitchThatOnlyPretendsGetsEachPair) {
  fabric.faults().on_smp = [](const sim::Journey&, wire::Mad& mad) {
    if (mad[wire::Mad::kAttribute] == SlToVl::kAttribute && mad[wire::Mad::kMethod] == wire::Method::kSet)
      mad.set(wire::Mad::kModifier, mad[wire::Mad::kModifier] & ~SlToVl::kAllInputs);
    return sim::Fate::kDeliver;
  };
  EXPECT_EQ(cluster.bring_up(config).problems(), "");
  expect_whole_tables();
}

}  // namespace
}  // namespace ibsmd::support
