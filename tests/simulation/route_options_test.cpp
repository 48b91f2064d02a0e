// What sites ask of OpenSM's engines: an order of the hosts, classes of them, a torus, and routers.

#include <gmock/gmock.h>

#include "tests/simulation/cluster.hpp"
#include "tests/simulation/requests.hpp"
#include "vendor/topology/generators.hpp"

namespace ibsmd::support {
namespace {

using namespace std::chrono_literals;
using wire::PathRecord;

// Four leaves with eight hosts each, under four spines. In cabling order, hosts four apart share a spine.
struct HostOrder : testing::Test {
  std::vector<Guid> ports_of(std::initializer_list<int> hosts) {
    std::vector<Guid> guids;
    for (const int host : hosts) guids.push_back(fabric.port(fmt::format("h{}", host)).guid);
    return guids;
  }
  // By which the last leaf reaches them.
  std::size_t spines_towards(std::initializer_list<int> hosts) {
    std::set<PortNumber> uplinks;
    for (const int host : hosts)
      uplinks.insert(fabric.node("leaf3").route(fabric.port(fmt::format("h{}", host)).lid()));
    return uplinks.size();
  }
  void reload(config::Routing routing) {
    manager.reload({.routing = std::move(routing)});
    cluster.run_for(60s);
    EXPECT_TRUE(cluster.sound());
  }

  Cluster cluster{sim::leaf_spine(4, 4, 8)};
  sim::Fabric& fabric = cluster.fabric();
  Manager& manager = cluster.bring_up();
};

TEST_F(HostOrder, HostsThatFollowEachOtherTakeDifferentSpines) {
  EXPECT_EQ(spines_towards({0, 8, 16, 4}), 1U);
  reload({.order = ports_of({0, 8, 16, 4})});
  EXPECT_EQ(spines_towards({0, 8, 16, 4}), 4U);
}

TEST_F(HostOrder, StorageHostsAreSpreadAmongThemselves) {
  EXPECT_EQ(spines_towards({1, 5, 9, 13}), 1U);
  reload({.io_ports = ports_of({1, 5, 9, 13})});
  EXPECT_EQ(spines_towards({1, 5, 9, 13}), 4U);
}

TEST_F(HostOrder, SoAreComputeHostsBeforeThem) {
  reload({.compute_ports = ports_of({0, 1, 4, 5}), .io_ports = ports_of({2, 3, 6, 7})});
  EXPECT_EQ(spines_towards({0, 1, 4, 5}), 4U);
  EXPECT_EQ(spines_towards({2, 3, 6, 7}), 4U);
}

TEST(Torus2Qos, HasTwoLevelsAndKeepsItsSlsThroughFaults) {
  Cluster cluster(sim::torus(4, 4, 3, 1));
  sim::Fabric& fabric = cluster.fabric();
  config::Config config{.routing = {.engines = {"torus-2qos", "no_fallback"}}, .qos = {.enabled = true}};
  config.qos.rules.push_back(
      {.destination = config::QosPorts{{.guids = {fabric.port("h9").guid}}}, .level = {.sl = Sl(8)}});
  Manager& manager = cluster.bring_up(config);
  EXPECT_THAT(manager.log(), testing::HasSubstr("routed by torus-2qos"));
  const std::vector<sim::PortRef> trunks = sim::trunks(fabric.topology());
  for (std::size_t faults = 0; faults < 12; ++faults) {
    ASSERT_TRUE(cluster.sound()) << "after " << faults;
    for (int host = 1; host < 48; ++host) {
      const auto path = find_path(cluster, fabric.endport("h20"), fabric.port(fmt::format("h{}", host)).guid);
      ASSERT_EQ(path.value()[PathRecord::kSl], Sl(host == 9 ? 8 : 0));
    }
    fabric.unlink(trunks[faults * 11]);
    if (faults == 5) fabric.reboot(fabric.id("sw2-2-2"));
    cluster.settle();
  }
  const auto levels_at = [&](sim::PortRef port, PortNumber in) {
    const wire::SlToVl table = fabric.port(port).sl_to_vl(in);
    return std::array{table.at(0), table.at(7), table.at(8), table.at(15)};
  };
  EXPECT_THAT(levels_at(trunks[1], 1), testing::ElementsAre(0, 0, 4, 4));
  EXPECT_THAT(levels_at(fabric.endport("h1"), 0), testing::ElementsAre(0, 0, 1, 1));
}

TEST(PrefixRoutes, LeadToTheFirstRouterThatIsThere) {
  constexpr std::uint64_t kNear = 0xFEC0'0000'0000'0002;
  constexpr std::uint64_t kFar = 0xFEC0'0000'0000'0003;
  sim::Topology topology = sim::star(5);
  for (const char* const name : {"h3", "h4"}) topology.node(topology.id(name)).type = wire::NodeType::kRouter;
  Cluster cluster(std::move(topology));
  sim::Fabric& fabric = cluster.fabric();
  const auto lid_towards = [&](std::uint64_t prefix) {
    const Gid gid{prefix, fabric.port("h2").guid};
    const auto path = find_path(cluster, fabric.endport("h1"), gid);
    if (!path) return Lid();
    EXPECT_EQ((*path)[PathRecord::kDestinationGid], gid);
    EXPECT_EQ((*path)[PathRecord::kHopLimit], 255);
    return (*path)[PathRecord::kDestinationLid];
  };
  config::Config config{
      .subnet = {.prefix_routes = {{kFar, fabric.port("h2").guid}, {kNear, fabric.port("h4").guid}}}};
  Manager& manager = cluster.bring_up(config);
  EXPECT_EQ(lid_towards(kNear), fabric.port("h4").lid());
  EXPECT_EQ(lid_towards(kFar), Lid());

  config.subnet.prefix_routes.emplace_back();
  manager.reload(config);
  fabric.unlink(fabric.endport("h4"));
  cluster.settle();
  EXPECT_EQ(lid_towards(kNear), fabric.port("h3").lid());
  EXPECT_EQ(lid_towards(kFar), fabric.port("h3").lid());

  config.partitions.list = {
      {.key = PKey(1), .members = {{{.guids = {fabric.port("h3").guid}}, config::Membership::kFull}}}};
  manager.reload(config);
  cluster.settle();
  EXPECT_EQ(lid_towards(kFar), Lid());
}

}  // namespace
}  // namespace ibsmd::support
