#include <random>

#include "asking.hpp"
#include "tests/simulation/requests.hpp"
#include "tests/simulation/tenancy.hpp"
#include "vendor/sim/forwarding.hpp"

namespace ibsmd::control {
namespace {

using support::Manager;
using wire::PortInfo;

// What a plan foretells, or what the fabric has seen. Ports go by their GUID.
struct Writes {
  std::map<std::string, std::uint64_t> new_lids;
  std::map<std::string, std::vector<std::string>> new_pkeys;
  std::set<std::string> restarts;
  std::map<std::string, std::uint64_t> blocks;
};

Writes foretold_by(const boost::json::value& plan) {
  const auto text = [](const boost::json::value& value) { return std::string(value.as_string()); };
  Writes writes;
  for (const auto& port : plan.at("lids").as_array())
    writes.new_lids[text(port.at("port_guid"))] = port.at("after").to_number<std::uint64_t>();
  for (const auto& port : plan.at("pkeys").as_array()) {
    auto& keys = writes.new_pkeys[text(port.at("port_guid"))];
    for (const auto& key : port.at("after").as_array()) keys.push_back(text(key));
  }
  for (const auto& port : plan.at("restarts").as_array()) writes.restarts.insert(text(port.at("port_guid")));
  for (const auto& table : plan.at("table_blocks").as_array())
    writes.blocks[text(table.at("what"))] = table.at("count").to_number<std::uint64_t>();
  return writes;
}

Writes seen_during(support::Cluster& cluster, const std::function<void()>& action) {
  sim::Fabric& fabric = cluster.fabric();
  const auto guid_of = [&](sim::PortRef port) {
    return fmt::format("{}", fabric.port(fabric.nodes().endport_of(port)).guid);
  };
  std::map<sim::PortRef, std::pair<Lid, std::vector<PKey>>> before;
  for (const sim::PortRef port : cluster.judge().endports())
    before[port] = {fabric.port(port).lid(), fabric.port(port).pkeys};

  Writes writes;
  fabric.reset_statistics();
  fabric.faults().after_set = [&](const sim::Journey& journey, const wire::Mad& set) {
    if (set[wire::Mad::kAttribute] == PortInfo::kAttribute &&
        PortInfo::from(set[wire::Smp::kData].bytes)[PortInfo::kState] == wire::PortState::kDown)
      writes.restarts.insert(guid_of(journey.to));
  };
  action();
  cluster.settle();
  fabric.faults().after_set = nullptr;

  for (const auto& [port, old] : before) {
    const sim::NodePort& now = fabric.port(port);
    if (now.lid() != old.first) writes.new_lids[guid_of(port)] = now.lid().value;
    if (now.pkeys == old.second) continue;
    for (const PKey key : now.pkeys) writes.new_pkeys[guid_of(port)].push_back(fmt::format("{}", key));
  }
  const sim::Tally& sets = fabric.statistics().sets;
  writes.blocks = {{"LFT", sets[wire::LftBlock::kAttribute]},
                   {"MFT", sets[wire::MftBlock::kAttribute]},
                   {"P_Key", sets[wire::PKeyBlock::kAttribute]},
                   {"SL-to-VL", sets[wire::SlToVl::kAttribute]},
                   {"VLArb", sets[wire::VlArbitrationBlock::kAttribute]}};
  return writes;
}

// A running fabric of some shape and some settings, with a multicast group.
struct SeededPlan : testing::TestWithParam<unsigned> {
  unsigned below(unsigned limit) { return static_cast<unsigned>(dice() % limit); }

  sim::Topology some_topology() {
    switch (GetParam() % 4) {
      case 0:
        return sim::fat_tree2(4 + 2 * below(2));
      case 1:
        return sim::leaf_spine(2 + below(3), 1 + below(3), 3);
      case 2:
        return sim::torus(3, 3, 1, 1);
      default:
        return sim::random_fabric(6, 3, 2, GetParam());
    }
  }
  config::Config some_settings() {
    config::Config config;
    if (below(3) == 0) config.subnet.lmc = below(2) == 0 ? 1 : 2;
    if (below(3) == 0) config.links.max_vls = below(2) == 0 ? wire::Vls::k2 : wire::Vls::k4;
    if (below(4) == 0) config.links.max_mtu = wire::Mtu::k2048;
    if (below(4) == 0) config.routing.engines = {"updn"};
    config.qos.enabled = below(3) == 0;
    if (below(2) == 0)
      config.partitions = support::Tenancy::with_tenants(0, fmt::format("h[1-{}]", 1 + below(3))).partitions;
    return config;
  }

  void SetUp() override {
    cluster.settle();
    for (const char* const name : {"h1", "h4"})
      ASSERT_TRUE(join(cluster, fabric.endport(name), support::test_mgid(0)));
    cluster.settle();
  }
  Writes plan_on(Manager& manager, std::string_view parameters = R"("":"")") {
    cluster.settle();
    fabric.reset_statistics();
    const Writes planned = foretold_by(result_of(cluster, manager, "plan", parameters));
    EXPECT_EQ(fabric.statistics().sets.total(), 0);
    return planned;
  }
  void expect_to_come_true(const Writes& planned, const std::function<void()>& action) {
    const Writes seen = seen_during(cluster, action);
    EXPECT_EQ(planned.new_lids, seen.new_lids);
    EXPECT_EQ(planned.new_pkeys, seen.new_pkeys);
    EXPECT_EQ(planned.restarts, seen.restarts);
    EXPECT_EQ(planned.blocks, seen.blocks);
    const support::Judge judge = cluster.judge();
    EXPECT_EQ(judge.links_ready().failure + judge.lids_sound().failure, "");
    // Kept tables are mended for hosts and the SM, and not for what one switch would send to another.
    const std::vector<sim::PortRef> endports = judge.endports();
    for (const sim::PortRef from : endports) {
      if (fabric.node(from.node).is_switch()) continue;
      for (const sim::PortRef to : endports)
        EXPECT_TRUE(sim::follow_lid(fabric.nodes(), from, fabric.port(to).lid(), std::nullopt).arrived());
    }
  }

  std::mt19937 dice{GetParam()};
  support::Cluster cluster{some_topology(), GetParam()};
  sim::Fabric& fabric = cluster.fabric();
  Manager& master = cluster.bring_up(some_settings(), "h0");
  const config::Config next = some_settings();
};

// With the master gone, only the ports tell what was in force, as after an SM of another make.
TEST_P(SeededPlan, OfAnObserverMatchesTheStartThatFollows) {
  master.kill();
  if (below(3) == 0) fabric.unlink(sim::trunks(fabric.topology()).back());
  if (below(3) == 0) fabric.reboot(fabric.id("h2"));
  Manager& observer = cluster.start(next, "h1", support::Mode::kObserve);
  const Writes planned = plan_on(observer);
  observer.stop();
  expect_to_come_true(planned, [&] { cluster.bring_up(next, "h1"); });
}

TEST_P(SeededPlan, OfAStandbyMatchesItsTakeover) {
  Manager& standby = cluster.start(next, "h3");
  expect_to_come_true(plan_on(standby), [&] { master.kill(); });
  EXPECT_TRUE(standby.has_swept());
}

TEST_P(SeededPlan, OfAFileMatchesItsReload) {
  master.other_files["/next.yaml"] = next;
  expect_to_come_true(plan_on(master, R"("file":"/next.yaml")"), [&] { master.reload(next); });
}

INSTANTIATE_TEST_SUITE_P(Seeds, SeededPlan, testing::Range(0U, 40U));

using Planning = support::Tenancy;

TEST_F(Planning, GivesTheSettingBehindEachChange) {
  Manager& master = start({}, "h0");
  config::Config next = with_tenants(0);
  next.subnet.lmc = 1;
  next.links.max_vls = wire::Vls::k2;
  master.other_files["/next.yaml"] = next;
  const boost::json::value plan = result_of(cluster, master, "plan", R"("file":"/next.yaml")");
  EXPECT_EQ(plan.at_pointer("/lids/0/cause"), "subnet.lmc");
  EXPECT_EQ(plan.at_pointer("/pkeys/0/cause"), "partitions.list");
  EXPECT_EQ(plan.at_pointer("/restarts/0/cause"), "links.max_lanes");
  EXPECT_EQ(master.daemon().config(), config::Config());
}

}  // namespace
}  // namespace ibsmd::control
