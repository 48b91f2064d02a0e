#include <gmock/gmock.h>

#include "sm/policy/vl_settings.hpp"
#include "tests/simulation/cluster.hpp"
#include "tests/simulation/requests.hpp"
#include "vendor/topology/generators.hpp"

namespace ibsmd::support {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using wire::PortInfo;
using wire::SlToVl;
using wire::VlArbitrationBlock;

std::string lanes_of(const SlToVl& table) {
  std::string digits;
  for (std::size_t sl = 0; sl < SlToVl::kEntries; ++sl) digits += fmt::format("{:x}", table.at(sl));
  return digits;
}

std::string weights_of(const VlArbitrationBlock& block) {
  std::string text;
  for (std::size_t at = 0; at < VlArbitrationBlock::kEntries; ++at) {
    if ((block.at(at) & 0xFF) != 0) text += fmt::format("{}:{} ", block.at(at) >> 8, block.at(at) & 0xFF);
  }
  return text;
}

struct QosTables : testing::Test {
  static sim::Topology mixed_fabric() {
    sim::Topology topology = sim::leaf_spine(2, 2, 2);
    topology.node(topology.id("h3")).capabilities.vls = wire::Vls::k2;
    topology.node(topology.id("spine1")).capabilities.enhanced_port0 = true;
    return topology;
  }
  std::pair<std::uint64_t, std::uint64_t> sets_since_last() {
    const std::pair sets{fabric.statistics().sets[SlToVl::kAttribute],
                         fabric.statistics().sets[VlArbitrationBlock::kAttribute]};
    fabric.reset_statistics();
    return sets;
  }

  Cluster cluster{mixed_fabric()};
  sim::Fabric& fabric = cluster.fabric();
  config::Config config{.qos = {.enabled = true}};
};

TEST_F(QosTables, AreLeftAloneUnlessEnabled) {
  config.qos = {.all_ports = {.high_limit = 9}};
  cluster.bring_up(config);
  EXPECT_THAT(sets_since_last(), testing::Pair(0, 0));
  EXPECT_EQ(fabric.port("h1").info[PortInfo::kVlHighLimit], 0);
}

TEST_F(QosTables, DependOnTheKindOfPortAndItsVls) {
  config.qos.all_ports.high_limit = 6;
  config.qos.adapters = {.high_limit = 9, .low_arbitration = {{{1, 10}, {2, 20}}}};
  config.qos.switch_port0.sl_to_vl = {{15}};
  EXPECT_EQ(cluster.bring_up(config).problems(), "");
  EXPECT_EQ(lanes_of(fabric.port("h1").sl_to_vl(0)), "0123456701234567");
  EXPECT_EQ(lanes_of(fabric.port("h3").sl_to_vl(0)), "0101010101010101");
  EXPECT_EQ(lanes_of(fabric.port(fabric.at("leaf1", 2)).sl_to_vl(3)), "0101010101010101");
  EXPECT_EQ(lanes_of(fabric.port("spine1").sl_to_vl(1)), "f000000000000000");
  EXPECT_EQ(weights_of(fabric.port("h1").arbitration(1)), "1:10 2:20 ");
  EXPECT_EQ(weights_of(fabric.port("h3").arbitration(1)), "1:10 0:20 ");
  EXPECT_EQ(weights_of(fabric.port(fabric.at("leaf0", 3)).arbitration(1)), "1:4 2:4 3:4 4:4 5:4 6:4 7:4 ");
  EXPECT_EQ(weights_of(fabric.port("h1").arbitration(3)), "0:4 ");
  EXPECT_EQ(fabric.port("h1").info[PortInfo::kVlHighLimit], 9);
  EXPECT_EQ(fabric.port(fabric.at("leaf0", 3)).info[PortInfo::kVlHighLimit], 6);
}

TEST_F(QosTables, AreInPlaceBeforeALinkIsActive) {
  fabric.faults().after_set = [&](const sim::Journey& journey, const wire::Mad&) {
    const sim::Node& node = fabric.node(journey.to.node);
    for (PortNumber out = 1; out <= node.port_count(); ++out) {
      for (PortNumber in = 0; node.ports[out].is_active() && in <= node.port_count(); ++in) {
        if (in != 0 && !(node.is_switch() && node.ports[in].is_active())) continue;
        ASSERT_EQ(node.ports[out].sl_to_vl(in).at(1), 1) << node.name;
      }
    }
  };
  fabric.unlink(fabric.at("leaf0", 3));
  cluster.bring_up(config);
  fabric.relink(fabric.at("leaf0", 3));
  fabric.reboot(fabric.id("h2"));
  fabric.reboot(fabric.id("spine1"));
  cluster.settle();
  EXPECT_TRUE(cluster.sound());
}

TEST_F(QosTables, OnlyDifferencesAreSent) {
  Manager& manager = cluster.bring_up(config);
  sets_since_last();
  fabric.unlink(fabric.at("leaf0", 3));
  cluster.run_for(30s);
  EXPECT_THAT(sets_since_last(), testing::Pair(0, 0));
  config.qos.adapters.high_arbitration = {{{1, 1}}};
  manager.reload(config);
  cluster.settle();
  EXPECT_THAT(sets_since_last(), testing::Pair(0, 4));
}

TEST(QosRoutes, PathsOnSeveralVlsAreFreeOfCreditLoops) {
  Cluster cluster(sim::torus(7, 1, 1, 1));
  const config::Config config{.routing = {.engines = {"dfsssp"}},
                              .qos = {.enabled = true, .all_ports = {.sl_to_vl = {{0}}}}};
  Manager& manager = cluster.bring_up(config);
  const auto sl_of_path = [&](sim::PortRef source, Lid destination) {
    wire::PathRecord path;
    path.set(wire::PathRecord::kSourceLid, cluster.fabric().port(source).lid());
    path.set(wire::PathRecord::kDestinationLid, destination);
    auto request =
        wire::Mad::request(wire::MadClass::kSubnetAdministration, wire::Method::kGet, path.kAttribute);
    request.set(wire::Sa::kComponentMask, wire::mask_of(path.kSourceLid, path.kDestinationLid));
    request.set(wire::Sa::kData, wire::Bytes<200>::from(path.bytes));
    const auto reply = Client(cluster, source).ask_sa(request);
    return wire::PathRecord::from(reply.value().mad[wire::Sa::kData].bytes)[wire::PathRecord::kSl];
  };
  EXPECT_FALSE(cluster.judge().no_credit_loop());
  EXPECT_TRUE(cluster.judge().no_credit_loop(sl_of_path));
  EXPECT_THAT(manager.problems(), testing::HasSubstr("overrules the SL-to-VL mapping"));
}

TEST(VlSettings, RoutesOnSeveralVlsGetTheirMappingAndWeight) {
  const config::Config config{.qos = {.all_ports = {.high_arbitration = {{{0, 9}}},
                                                    .low_arbitration = {{{1, 20}, {1, 20}, {7, 5}, {6, 5}}},
                                                    .sl_to_vl = {{3, 3, 15, 3, 7}}}}};
  const sm::VlProfile profile{.operational_vls = 8, .low_entries = 4, .high_entries = 1};
  const sm::VlSettings settings = sm::vl_settings(config.qos, profile, 4);
  EXPECT_EQ(lanes_of(settings.sl_to_vl), "0123700000000000");
  EXPECT_EQ(weights_of(settings.arbitration[0].value()), "1:20 2:20 7:5 3:20 ");
  EXPECT_THAT(sm::settings_against_routes(config, 4), ElementsAre(testing::HasSubstr("SL-to-VL")));
  EXPECT_THAT(sm::settings_against_routes(config, 1), ElementsAre());
}

TEST(LinkSettings, EnableOnlyWhatIsAskedForAndSupported) {
  Cluster cluster(sim::star(2));
  const PortInfo& info = cluster.fabric().port("h1").info;
  Manager& manager = cluster.bring_up({.links = {.widths = 1, .speeds = 3, .extended_speeds = 30}});
  const auto enabled = [&] {
    return std::array{info[PortInfo::kWidthEnabled], info[PortInfo::kSpeedEnabled],
                      info[PortInfo::kExtendedSpeedEnabled]};
  };
  EXPECT_THAT(enabled(), ElementsAre(1, 3, 0));
  manager.reload({.links = {.widths = 8, .speeds = 0, .extended_speeds = 3}});
  cluster.settle();
  EXPECT_THAT(enabled(), ElementsAre(1, 3, 3));
  manager.reload({});
  cluster.settle();
  EXPECT_THAT(enabled(), ElementsAre(info[PortInfo::kWidthSupported], info[PortInfo::kSpeedSupported],
                                     info[PortInfo::kExtendedSpeedSupported]));
}

}  // namespace
}  // namespace ibsmd::support
