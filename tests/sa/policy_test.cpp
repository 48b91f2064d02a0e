#include <gmock/gmock.h>

#include "sa/partition_groups.hpp"
#include "tests/sa/bed.hpp"

namespace ibsmd::sa_test {
namespace {

using namespace wire;

struct SaPolicy : testing::Test {
  SaPolicy() {
    bed.config.partitions.list = {{.key = PKey(0x7FFF), .groups = {{}}},
                                  {.key = PKey(0x10), .sl = Sl(3), .groups = {{}}}};
    for (const char* const host : {"h1", "h2"}) bed.set_pkeys(host, {0xFFFF, 0x8010});
  }
  config::Partition& red() { return bed.config.partitions.list->back(); }
  Request<PathRecord> path(std::string_view from, std::string_view to) const {
    return Request<PathRecord>()
        .with(PathRecord::kSourceGid, bed.gid(from))
        .with(PathRecord::kDestinationGid, bed.gid(to));
  }
  int sl_of(const Request<PathRecord>& request) { return bed.get(request)[PathRecord::kSl].value; }

  Bed bed;
  const Gid broadcast{0xFF12'401B'8010'0000, Guid(0xFFFF'FFFF)};
  const Gid all_nodes{0xFF12'601B'8010'0000, Guid(1)};
};

TEST_F(SaPolicy, PartitionsHaveTheirGroupsInAdvance) {
  red().groups.push_back({.mgid = Gid{0xFF10'601B'0000'0000, Guid(1)}, .mtu = Mtu::k1024, .sl = Sl(2)});
  red().groups.push_back({.mgid = Gid{0xFF12'1234'0000'0000, Guid(1)}, .scope = 5});
  bed.publish();
  EXPECT_EQ(bed.set(membership(broadcast, bed.gid("h1")))[McMemberRecord::kQKey], 0x0B1B);
  const auto joined = bed.set(membership(all_nodes, bed.gid("h1")));
  EXPECT_EQ(joined[McMemberRecord::kMtu], Mtu::k1024);
  EXPECT_EQ(joined[McMemberRecord::kSl], Sl(2));
  EXPECT_EQ(joined[McMemberRecord::kPKey], PKey(0x8010));
  EXPECT_EQ(bed.set(membership({0xFF15'1234'0000'0000, Guid(1)}, bed.gid("h1")))[McMemberRecord::kQKey], 0);
  EXPECT_EQ(bed.set(membership(broadcast, bed.gid("h3")), "h3").status, Status::kRequestInvalid);
}

TEST_F(SaPolicy, GroupsFollowAReload) {
  const Lid mlid = bed.set(membership(broadcast, bed.gid("h1")))[McMemberRecord::kMlid];
  ASSERT_EQ(bed.set(creation(all_nodes, bed.gid("h1"))
                        .with(McMemberRecord::kPKey, 0x8010)
                        .with(McMemberRecord::kQKey, 0x0B1B))
                .status,
            Status::kOk);
  red().groups.front().mtu = Mtu::k4096;
  bed.publish();
  EXPECT_EQ(bed.groups.find(mlid)->members.size(), 1);
  for (const Gid mgid : {broadcast, all_nodes})
    EXPECT_EQ(bed.groups.find(mgid)->parameters[McMemberRecord::kMtu], Mtu::k4096);
  red().groups.clear();
  bed.publish();
  EXPECT_EQ(bed.groups.find(broadcast), nullptr);
  EXPECT_NE(bed.groups.find(sa::broadcast_mgid(kDefaultPKey, 2)), nullptr);
}

TEST_F(SaPolicy, AFormerMemberLosesItsGroupsAndServices) {
  for (const char* const host : {"h1", "h2"}) {
    bed.set(membership(broadcast, bed.gid(host)), host);
    bed.set(membership(sa::broadcast_mgid(kDefaultPKey, 2), bed.gid(host)), host);
    const auto service =
        Request<ServiceRecord>().with(ServiceRecord::kId, 7).with(ServiceRecord::kPKey, 0x8010);
    bed.set(Request(service).with(ServiceRecord::kGid, bed.gid(host)), host);
  }
  bed.set_pkeys("h2", {0xFFFF});
  EXPECT_EQ(bed.groups.memberships(bed.guid("h1")).size(), 2);
  EXPECT_EQ(bed.groups.memberships(bed.guid("h2")).size(), 1);
  const auto services = bed.table(Request<ServiceRecord>());
  EXPECT_EQ(services.size(), 1);
  EXPECT_EQ(services[ServiceRecord::kGid], bed.gid("h1"));
}

TEST_F(SaPolicy, PathsTakeTheirPartitionsSlUnlessTheyAskForOne) {
  EXPECT_EQ(sl_of(path("h1", "h2")), 0);
  EXPECT_EQ(sl_of(path("h1", "h2").with(PathRecord::kPKey, 0x8010)), 3);
  EXPECT_EQ(sl_of(path("h1", "h2").with(PathRecord::kPKey, 0x8010).with(PathRecord::kSl, 5)), 5);
}

TEST_F(SaPolicy, TheFirstRuleThatMatchesGivesTheLevel) {
  const auto only = [&](std::string_view host) { return config::QosPorts{{.guids = {bed.guid(host)}}}; };
  bed.config.qos.rules = {
      {.service_ids = {{100, 200}}, .qos_classes = {{7, 7}}, .level = {Sl(1)}},
      {.pkeys = {{0x10, 0x10}}, .level = {Sl(2)}},
      {.source = only("h3"), .destination = only("h4"), .level = {Sl(4)}},
      {.either_end = only("h5"), .level = {Sl(5)}},
      {.destination = config::QosPorts{.partitions = {PKey(0x10)}}, .level = {Sl(6)}},
  };
  bed.config.qos.default_level = {Sl(7)};
  bed.publish();
  EXPECT_EQ(sl_of(path("h3", "h4")), 0);
  bed.config.qos.enabled = true;
  bed.publish();
  EXPECT_EQ(sl_of(path("h3", "h4").with(PathRecord::kServiceId, 200).with(PathRecord::kQosClass, 7)), 1);
  EXPECT_EQ(sl_of(path("h3", "h4").with(PathRecord::kServiceId, 200)), 4);
  EXPECT_EQ(sl_of(path("h1", "h2").with(PathRecord::kPKey, 0x8010)), 2);
  EXPECT_EQ(sl_of(path("h5", "h2")), 5);
  EXPECT_EQ(sl_of(path("h2", "h5")), 5);
  EXPECT_EQ(sl_of(path("h4", "h2")), 6);
  EXPECT_EQ(sl_of(path("h4", "h3")), 7);
  EXPECT_EQ(bed.get(path("h4", "h3").with(PathRecord::kSl, 1)).status, Status::kNoRecords);
}

TEST_F(SaPolicy, ALevelLimitsItsPaths) {
  bed.config.qos = {.enabled = true,
                    .default_level = {{Sl(1), Mtu::k1024, Rate(40'000), 12, {{0x10, 0x10}}}}};
  bed.publish();
  const auto found = bed.get(path("h1", "h2"));
  EXPECT_EQ(found[PathRecord::kPKey], PKey(0x8010));
  EXPECT_EQ(found[PathRecord::kMtu], Mtu::k1024);
  EXPECT_EQ(rate_of(found[PathRecord::kRate]), Rate(40'000));
  EXPECT_EQ(found[PathRecord::kLifetime], 12);
  EXPECT_EQ(bed.get(path("h1", "h2").with(PathRecord::kPKey, 0xFFFF)).status, Status::kNoRecords);
  EXPECT_EQ(bed.get(path("h1", "h3")).status, Status::kNoRecords);
}

TEST_F(SaPolicy, AStoredBroadcastGroupOfTheWrongPartitionGoesEvenIfNoMlidIsFree) {
  const Gid green{0xFF12'401B'8020'0000, Guid(0xFFFF'FFFF)};
  McMemberRecord stored = McMemberRecord().set(McMemberRecord::kPKey, kDefaultPKey);
  bed.groups.create(stored.set(McMemberRecord::kMgid, green).set(McMemberRecord::kMlid, Lid(0xC002)), false);
  stored.set(McMemberRecord::kMgid, Gid{green.prefix, Guid(1)});
  bed.groups.create(stored.set(McMemberRecord::kMlid, Lid(0xC003)), false);
  bed.subnet[bed.port("spine1").node].switch_info.set(SwitchInfo::kMulticastCap, 2);
  bed.config.partitions.list->push_back({.key = PKey(0x20), .groups = {{}}});
  bed.publish();
  EXPECT_EQ(bed.groups.find(green), nullptr);
}

}  // namespace
}  // namespace ibsmd::sa_test
