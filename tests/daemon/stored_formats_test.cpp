// Every later release must open the files in fixtures/, so they are never written again.

#include <fstream>

#include "daemon/ha/chunks.hpp"
#include "daemon/ha/entries.hpp"
#include "daemon/ha/state/state_file.hpp"
#include "tests/simulation/requests.hpp"
#include "tests/simulation/tenancy.hpp"

namespace ibsmd::daemon {
namespace {

using testing::ElementsAre;

ByteString read_fixture(const std::string& name) {
  std::ifstream file(IBSMD_FIXTURES "/" + name, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

TEST(Format1, KeepsItsContentsWhenADaemonStartsOnItAndStoresItAgain) {
  sim::Topology topology = sim::star(2);
  topology.node(topology.id("h0")).ports.at(1).guid = Guid(0x11);
  topology.node(topology.id("h1")).ports.at(1).guid = Guid(0x21);
  support::Cluster cluster(std::move(topology));
  // The first start finds a cold fabric, whose hosts have no registrations to keep.
  for (int start = 0; start < 2; ++start) {
    cluster.disk("h0").file = read_fixture("state-v1");
    cluster.bring_up().stop();
  }
  EXPECT_EQ(unseal_state(cluster.disk("h0").file.value()).version, kStateVersion);

  support::Manager& manager = cluster.bring_up();
  const sim::Fabric& fabric = cluster.fabric();
  EXPECT_EQ(fabric.port("h0").lid(), Lid(7));
  EXPECT_EQ(fabric.port("h1").lid(), Lid(300));
  const sm::PersistentState& kept = manager.daemon().persistent();
  EXPECT_THAT(kept.drained, ElementsAre(sm::Place{Guid(0x100), 20}));
  EXPECT_THAT(kept.m_keys.shared, testing::IsSupersetOf({Key(0xA), Key(0xB)}));
  const Archive& archive = manager.daemon().continuity().archive();
  EXPECT_TRUE(decode_group(archive.get({ChunkKind::kGroup, 0xC005})).members.contains(Guid(0xA1)));
  EXPECT_EQ(decode_services(archive.get({ChunkKind::kServices}), archive).at(0).identity().id, 77);
  EXPECT_TRUE(decode_subscriptions(archive.get({ChunkKind::kSubscriptions})).contains(Guid(0x21)));
  EXPECT_EQ(decode_aliases(archive.get({ChunkKind::kAliases})).at({Guid(0x11), 9}), Guid(0xA1));
}

// The master on h0 stored it, on this fabric. It had found tenants and two VLs there, and its file had an
// M_Key and a subnet timeout that its standby's file then changed.
struct Format2 : support::Tenancy {
  Format2() { archive.apply(unseal_state(file).archive, Archive::Scope::kDisk, true); }

  Guid guid(std::string_view name) const { return fabric.port(name).guid; }
  sm::Place uplink(std::string_view leaf) const { return {fabric.node(leaf).guid, 3}; }
  config::SettingTexts texts(ChunkKind kind) const { return decode_texts(archive.get({kind})); }

  const ByteString file = read_fixture("state-v2");
  Archive archive{cluster.clock()};
};

TEST_F(Format2, OpensWithWhatHostsHadRegistered) {
  EXPECT_EQ(unseal_state(file).version, 2);
  EXPECT_EQ(decode_lids(archive.get({ChunkKind::kLids})).size(), 14);
  const sm::multicast::Group group = decode_group(archive.get(archive.ids(ChunkKind::kGroup).back()));
  EXPECT_EQ(group.mgid(), support::test_mgid(0));
  EXPECT_THAT(group.members, ElementsAre(testing::Key(guid("h0"))));
  EXPECT_EQ(decode_services(archive.get({ChunkKind::kServices}), archive).at(0).identity().id, 77);
  EXPECT_EQ(decode_subscriptions(archive.get({ChunkKind::kSubscriptions})).at(guid("h4")).size(), 1);
  EXPECT_EQ(decode_aliases(archive.get({ChunkKind::kAliases})).at({guid("h6"), 1}), Guid(0xA1));
}

TEST_F(Format2, OpensWithItsSettings) {
  using Origin = SettingInForce::Origin;
  const Settings settings = decode_settings(archive.get({ChunkKind::kSettings}));
  EXPECT_EQ(settings.at("subnet.lmc").origin, Origin::kDefault);
  EXPECT_EQ(settings.at("links.max_lanes").origin, Origin::kFabric);
  EXPECT_EQ(settings.at("keys.m_key").origin, Origin::kFirstReading);
  EXPECT_EQ(settings.at("subnet.subnet_timeout").origin, Origin::kEdit);
  EXPECT_EQ(newest_of(settings).author, guid("h7"));
  const ResolvedSettings resolved = resolve(FileSettings({}), settings);
  EXPECT_EQ(resolved.config, (config::Config{.subnet = {.subnet_timeout = 16},
                                             .links = {.max_vls = wire::Vls::k2},
                                             .keys = {.m_key = Key(0xB)}}));

  EXPECT_EQ(decode_keys(archive.get({ChunkKind::kMKeys})).at(0), Key(0xB));
  EXPECT_THAT(decode_found_pkeys(archive.get({ChunkKind::kFoundPKeys})).tables.at(guid("h4")),
              ElementsAre(partition_of(kDefaultPKey), as_full_member(kBlueKey)));
  EXPECT_EQ(texts(ChunkKind::kRunningSettings).at("links.max_lanes"), "2");
  EXPECT_THAT(texts(ChunkKind::kFileDifferences), ElementsAre(testing::Key("subnet.subnet_timeout")));
  // Other digests would make an untouched file pass for an edit.
  EXPECT_EQ(texts(ChunkKind::kFileAsLastRead),
            FileSettings({.subnet = {.subnet_timeout = 17}, .keys = {.m_key = Key(0xB)}}).digests());
  EXPECT_EQ(archive.get({ChunkKind::kSettingsInForce}).size(), 5);
}

TEST_F(Format2, OpensWithItsHistory) {
  const History history = History::decode(archive.get({ChunkKind::kHistory}));
  EXPECT_EQ(history.hosts, 8);
  const Stamp drain = history.last_change.at(ChunkKind::kDrains);
  EXPECT_TRUE(history.covers(drain));
  const Entries drains =
      split_entries(ChunkKind::kDrains, archive.get({ChunkKind::kDrains}),
                    archive.get({ChunkKind::kStamps, static_cast<std::uint16_t>(ChunkKind::kDrains)}));
  ASSERT_EQ(drains.size(), 1);
  EXPECT_EQ(drains.begin()->second.stamp, drain);
  EXPECT_THAT(decode_places(archive.get({ChunkKind::kDrains})), ElementsAre(uplink("leaf2")));
  const sm::HoldDown held = decode_hold_downs(archive.get({ChunkKind::kHoldDowns}), {}).at(0);
  EXPECT_THAT((std::array{held.one.place, held.other.place}), testing::Contains(uplink("leaf1")));
  EXPECT_EQ(held.kind, sm::LinkProblem::Kind::kFlapping);
}

TEST_F(Format2, BringsAColdFabricBackAsItWas) {
  cluster.disk("h0").file = file;
  support::Manager& manager = start({.subnet = {.subnet_timeout = 17}, .keys = {.m_key = Key(0xB)}}, "h0");
  EXPECT_TRUE(cluster.sound());
  EXPECT_TRUE(talk("h1", "h2"));
  EXPECT_FALSE(talk("h1", "h4"));
  EXPECT_EQ(fabric.port("h3").info[wire::PortInfo::kOperationalVls], wire::Vls::k2);
  EXPECT_EQ(fabric.port("h3").info[wire::PortInfo::kSubnetTimeout], 16);
  EXPECT_THAT(manager.daemon().persistent().drained, ElementsAre(uplink("leaf2")));
}

// A master on tests/osmtest/tree.net stored these two, after some tenant commands and the loss of spine1.
TEST(Format2WithTenants, OpensWithThemAndWithItsRecords) {
  support::Cluster cluster(sim::star(2));
  cluster.disk("h0").file = read_fixture("state-v2-tenants");
  cluster.disk("h0").records_file.file = read_fixture("records-v2");
  Daemon& daemon = cluster.start().daemon();
  const Tenants& tenants = daemon.settings().tenancy()->tenants;
  const Tenant& blue = tenants.by_key.at(PKey(1));
  EXPECT_EQ(std::tie(blue.name, blue.mtu, blue.rate, blue.sl),
            std::tuple("blue", wire::Mtu::k4096, Rate(100'000), Sl(1)));
  EXPECT_TRUE(tenants.has_closed_fabric && tenants.by_key.at(PKey(0x30)).is_deleted);
  EXPECT_NE(tenants.membership(Guid(0xF1), PKey(0x10)), nullptr);
  EXPECT_TRUE(tenants.members.at(Guid(0x0200'C900'0000'0301)).memberships.empty());
  const Member& limited = tenants.members.at(Guid(0x0200'C900'0000'0501));
  EXPECT_EQ(limited.name, "h4");
  EXPECT_THAT(limited.memberships, ElementsAre(Membership{PKey(1), blue.created, false, false}));

  const sm::Baseline baseline = daemon.cabling().baseline().decode();
  EXPECT_EQ(baseline.wiring.cables.size(), 12);
  EXPECT_EQ(baseline.gone.size(), 6);
  EXPECT_THAT(
      daemon.journal().events().after(0),
      testing::Contains(testing::Field(&Event::text, testing::StartsWith("switch spine1 is missing"))));
}

using RunningOnce = support::Tenancy;

TEST_F(RunningOnce, FailsIfItsStateCannotBeStored) {
  for (const bool is_full : {true, false}) {
    cluster.disk("h0").is_full = is_full;
    support::Manager& manager = cluster.start({}, "h0", support::Mode::kOnce);
    ASSERT_TRUE(cluster.run_until([&] { return !manager.is_running(); }));
    EXPECT_TRUE(cluster.sound());
    EXPECT_EQ(manager.daemon().exit_code(), is_full ? EXIT_FAILURE : EXIT_SUCCESS) << manager.log();
    manager.kill();
  }
}

}  // namespace
}  // namespace ibsmd::daemon
