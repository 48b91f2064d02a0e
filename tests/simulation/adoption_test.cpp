// A setting that nobody wrote never changes a running fabric.

#include "daemon/ha/state/state_file.hpp"
#include "tests/simulation/tenancy.hpp"

namespace ibsmd::support {
namespace {

using wire::PortInfo;

struct RunningSetting {
  std::string name;
  config::Config config;

  friend std::ostream& operator<<(std::ostream& out, const RunningSetting& setting) {
    return out << setting.name;
  }
};

struct Adoption : Tenancy {
  // All that an SM chooses for a port, but for its LID and its master.
  std::vector<std::uint64_t> choices_for(sim::PortRef port) const {
    const PortInfo& info = fabric.port(port).info;
    const auto values = [&](auto... field) {
      return std::vector<std::uint64_t>{config::convert<std::uint64_t>(info[field])...};
    };
    std::vector<std::uint64_t> all = values(
        PortInfo::kState, PortInfo::kGidPrefix, PortInfo::kLmc, PortInfo::kMasterSmSl,
        PortInfo::kSubnetTimeout, PortInfo::kMKey, PortInfo::kMKeyProtection, PortInfo::kMKeyLeaseSeconds,
        PortInfo::kOperationalVls, PortInfo::kNeighborMtu, PortInfo::kHeadOfQueueLife,
        PortInfo::kVlStallCount, PortInfo::kLocalPhyErrors, PortInfo::kOverrunErrors, PortInfo::kWidthEnabled,
        PortInfo::kSpeedEnabled, PortInfo::kExtendedSpeedEnabled);
    all.push_back(fabric.node(port.node).switch_info[wire::SwitchInfo::kLifeTime]);
    return all;
  }
  auto choices_for_all() const {
    std::map<std::string, std::vector<std::uint64_t>> all;
    for (sim::NodeId node = 0; node < fabric.nodes().size(); ++node) {
      for (PortNumber port = 0; port <= fabric.node(node).port_count(); ++port) {
        if (!fabric.node(node).has_port(port)) continue;
        auto& choices = all[fabric.nodes().name_of({node, port})] = choices_for({node, port});
        choices.push_back(fabric.port({node, port}).lid().value);
      }
    }
    return all;
  }
};

struct AdoptionOf : Adoption, testing::WithParamInterface<RunningSetting> {};

TEST_P(AdoptionOf, ChangesNothingAndIsStoredForLaterPorts) {
  fabric.unlink(fabric.id("leaf2"));
  kill_and_wipe(start(GetParam().config, "h0"), "h0");
  const auto before = choices_for_all();
  fabric.reset_statistics();
  Manager& heir = start({}, "h7");
  EXPECT_EQ(choices_for_all(), before);
  EXPECT_EQ(cluster.table_sets(), 0);
  EXPECT_THAT(heir.log(), testing::Not(testing::HasSubstr("restarting the link")));
  EXPECT_EQ(problems_of(heir), "");

  fabric.relink(fabric.id("leaf2"));
  cluster.settle();
  EXPECT_EQ(choices_for(host("h4")), choices_for(host("h2")));
  for (const PortNumber port : std::vector<PortNumber>{0, 1, 3})
    EXPECT_EQ(choices_for(fabric.at("leaf2", port)), choices_for(fabric.at("leaf1", port)));

  // After a power cut, only the disk knows.
  const auto whole = choices_for_all();
  heir.stop();
  for (sim::NodeId node = 0; node < fabric.nodes().size(); ++node) fabric.reboot(node);
  start({}, "h7");
  EXPECT_EQ(choices_for_all(), whole);
}

INSTANTIATE_TEST_SUITE_P(
    Each, AdoptionOf,
    testing::Values(
        RunningSetting{"Lanes", {.links = {.max_vls = wire::Vls::k2}}},
        RunningSetting{"Mtu", {.links = {.max_mtu = wire::Mtu::k2048}}},
        RunningSetting{"Prefix", {.subnet = {.prefix = 0xFEC0'0000'0000'0012}}},
        RunningSetting{"Lmc", {.subnet = {.lmc = 2}}}, RunningSetting{"SmSl", {.subnet = {.sm_sl = Sl(3)}}},
        RunningSetting{"SubnetTimeout", {.subnet = {.subnet_timeout = 15}}},
        RunningSetting{"MKey", {.keys = {.m_key = Key(0xABC), .m_key_lease = std::chrono::seconds(60)}}},
        RunningSetting{"LifeTimes",
                       {.links = {.switch_life_time = 17,
                                  .trunk_head_of_queue_life = 15,
                                  .edge_head_of_queue_life = 13}}},
        RunningSetting{"StallCounts", {.links = {.trunk_stall_count = 5, .edge_stall_count = 3}}},
        RunningSetting{"Thresholds", {.links = {.phy_error_threshold = 4, .overrun_threshold = 2}}},
        RunningSetting{"Widths", {.links = {.widths = 2}}},
        RunningSetting{"Speeds", {.links = {.speeds = 3}}},
        RunningSetting{"ExtendedSpeeds", {.links = {.extended_speeds = 3}}}),
    testing::PrintToStringParamName());

TEST_F(Adoption, GivesWayToAWrittenSettingEvenIfThatIsTheDefault) {
  kill_and_wipe(start({.subnet = {.lmc = 1}, .links = {.max_vls = wire::Vls::k2}}, "h0"), "h0");
  start({.provenance = {.written = {"links.max_lanes"}}}, "h7");
  EXPECT_EQ(fabric.port("h2").info[PortInfo::kOperationalVls], wire::Vls::k8);
  EXPECT_EQ(fabric.port("h2").info[PortInfo::kLmc], 1);
}

TEST_F(Adoption, KeepsTheValuesOfBroadcastGroupsWhereNoPartitionsAreWritten) {
  // Without the settings and with the groups, as after a mirror of OpenSM.
  config::Config config = with_tenants(0);
  config.partitions.list->front().groups = {{.mtu = wire::Mtu::k4096, .rate = Rate{40'000}}};
  start(config, "h0").stop();
  const daemon::ByteString stored = cluster.disk("h0").file.value();
  daemon::Archive all(cluster.clock());
  all.apply(daemon::unseal_state(stored).archive, daemon::Archive::Scope::kDisk, true);
  daemon::Archive groups(cluster.clock());
  groups.copy(daemon::ChunkKind::kGroup, all);
  cluster.disk("h7").file = daemon::seal_state(
      {.saved_at = cluster.clock().wall_time(), .archive = groups.encode(daemon::Archive::Scope::kDisk)});

  Manager& heir = start({}, "h7");
  std::map<PKey, std::pair<wire::Mtu, bool>> found;
  for (const auto& [mlid, group] : heir.daemon().persistent().groups)
    found[partition_of(group.pkey())] = {group.parameters[wire::McMemberRecord::kMtu], group.permanent};
  EXPECT_EQ(found, (decltype(found){{kRedKey, {wire::Mtu::k4096, true}},
                                    {kBlueKey, {wire::Mtu::k2048, true}},
                                    {partition_of(kDefaultPKey), {wire::Mtu::k2048, true}}}));
}

}  // namespace
}  // namespace ibsmd::support
