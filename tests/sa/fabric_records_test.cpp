#include <gmock/gmock.h>

#include "tests/sa/bed.hpp"

namespace ibsmd::sa_test {
namespace {

using namespace std::chrono_literals;
using namespace wire;

constexpr std::size_t kEndports = 10;

TEST(SaMasks, AreThoseThatLinuxSends) {
  using Path = PathRecord;
  using Mc = McMemberRecord;
  EXPECT_EQ(mask_of(Path::kServiceId, Path::kDestinationGid, Path::kSourceGid, Path::kReversible,
                    Path::kPathCount, Path::kPKey, Path::kQosClass),
            0x780FU);
  EXPECT_EQ(mask_of(Mc::kMgid, Mc::kPortGid, Mc::kPKey, Mc::kJoinState), 0x10083U);
  EXPECT_EQ(mask_of(nested(PortInfoRecord::kInfo, PortInfo::kCapabilities2)), ComponentMask{1} << 52);
  EXPECT_EQ(mask_of(MultiPathRecord::kSourceCount, MultiPathRecord::kDestinationCount), 0x180000U);
}

TEST(SaRecords, ClassPortInfoAdvertisesSendOnlyFullMembers) {
  Bed bed;
  const auto info = bed.get(Request<ClassPortInfo>());
  EXPECT_EQ(info[ClassPortInfo::kClassVersion], 2);
  EXPECT_EQ(info[ClassPortInfo::kCapabilities], 0x2600);
  EXPECT_NE(info[ClassPortInfo::kCapabilities2] & 1U << 12, 0U);
}

TEST(SaRecords, ClassPortInfoAdvertisesTheWidthsAndSpeedsOfTodaysLinks) {
  Bed bed;
  const auto info = bed.get(Request<ClassPortInfo>());
  // 2x, HDR, NDR, the second set of extended speeds, and XDR
  for (const int bit : {13, 15, 17, 19, 20})
    EXPECT_NE(info[ClassPortInfo::kCapabilities2] & 1U << bit, 0U) << bit;
}

TEST(SaRecords, NodesAreFoundByAnyComponent) {
  Bed bed;
  const auto port_guid = nested(NodeRecord::kInfo, NodeInfo::kPortGuid);
  EXPECT_EQ(bed.table(Request<NodeRecord>()).size(), kEndports);
  EXPECT_EQ(bed.get(Request<NodeRecord>().with(NodeRecord::kLid, bed.lid("h4")))[port_guid], bed.guid("h4"));
  EXPECT_EQ(bed.get(Request<NodeRecord>().with(port_guid, bed.guid("h4")))[NodeRecord::kLid], bed.lid("h4"));
  EXPECT_EQ(
      bed.get(Request<NodeRecord>().with(NodeRecord::kDescription, NodeDescription::of("spine1")))[port_guid],
      bed.guid("spine1"));
  const auto type = nested(NodeRecord::kInfo, NodeInfo::kType);
  EXPECT_EQ(bed.table(Request<NodeRecord>().with(type, NodeType::kSwitch)).size(), 4U);
}

TEST(SaRecords, AGetNeedsExactlyOneMatchAndATableNone) {
  Bed bed;
  const auto nobody = Request<NodeRecord>().with(NodeRecord::kLid, kPermissiveLid);
  EXPECT_EQ(bed.get(Request<NodeRecord>()).status, Status::kTooManyRecords);
  EXPECT_EQ(bed.get(nobody).status, Status::kNoRecords);
  const auto empty = bed.client("h1").ask_sa(Request(nobody).trusted().mad(Method::kGetTable)).value();
  EXPECT_EQ(empty.mad[Mad::kStatus], Status::kOk);
  EXPECT_EQ(empty.length, Sa::kHeaderSize);
  EXPECT_TRUE(empty.mad[Sa::kRmppActive]);
  EXPECT_EQ(empty.mad[Sa::kSmKey], Key());
}

TEST(SaRecords, AnyLidOfAPortFindsIt) {
  Bed bed(sim::star(3), 2);
  EXPECT_EQ(bed.get(Request<NodeRecord>().with(NodeRecord::kLid, bed.lid("h2") + 3))[NodeRecord::kLid],
            bed.lid("h2"));
  EXPECT_EQ(bed.get(Request<LinkRecord>().with(LinkRecord::kToLid, bed.lid("h2") + 1))[LinkRecord::kFromPort],
            3);
}

TEST(SaRecords, OnlyPortsThatShareAPartitionAreSeen) {
  Bed bed;
  bed.set_pkeys("h1", {0x7FFF, 0x8001});
  bed.set_pkeys("h2", {0x7FFF, 0x0001});
  bed.set_pkeys("h3", {0x7FFF, 0x8002});
  const auto status_of = [&](std::string_view node) {
    return bed.get(Request<NodeRecord>().with(NodeRecord::kLid, bed.lid(node)).trusted()).status;
  };
  EXPECT_EQ(status_of("h2"), Status::kOk);
  EXPECT_EQ(status_of("h3"), Status::kNoRecords);
  EXPECT_EQ(bed.table(Request<NodeRecord>()).size(), kEndports - 1);
  EXPECT_EQ(bed.table(Request<LinkRecord>()).size(), 18U);
}

TEST(SaRecords, AnMKeyCanBeNeitherReadNorGuessedWithoutTrust) {
  Bed bed;
  bed.port("h2").info.set(PortInfo::kMKey, Key(77));
  bed.publish();
  const auto m_key = nested(PortInfoRecord::kInfo, PortInfo::kMKey);
  auto request = Request<PortInfoRecord>().with(PortInfoRecord::kLid, bed.lid("h2"));
  EXPECT_EQ(bed.get(request)[m_key], Key());
  EXPECT_EQ(bed.get(request.with(m_key, 77)).status, Status::kNoRecords);
  EXPECT_EQ(bed.get(request.trusted()).status, Status::kNoRecords) << "every host knows the default key";
  bed.config.keys.sa_key = Key(9);
  EXPECT_EQ(bed.get(request.trusted(Key(9)))[m_key], Key(77));
}

TEST(SaRecords, CapabilitiesMatchAsASubsetOnRequest) {
  Bed bed;
  const auto capabilities = nested(PortInfoRecord::kInfo, PortInfo::kCapabilities);
  auto request = Request<PortInfoRecord>().with(capabilities, Capability::kClientReregister);
  EXPECT_EQ(bed.table(request).size(), 0U);
  request.modifier = PortInfoRecord::kCapabilitySubsetModifier;
  EXPECT_EQ(bed.table(request).size(), 6U);
}

TEST(SaRecords, ASwitchShowsItsPortsLinksAndRoutes) {
  Bed bed;
  const Lid leaf = bed.lid("leaf1");
  EXPECT_EQ(bed.table(Request<PortInfoRecord>().with(PortInfoRecord::kLid, leaf)).size(), 6U);
  EXPECT_EQ(bed.table(Request<SwitchInfoRecord>()).size(), 4U);
  const auto link =
      bed.get(Request<LinkRecord>().with(LinkRecord::kFromLid, leaf).with(LinkRecord::kFromPort, 2));
  EXPECT_EQ(link[LinkRecord::kToLid], bed.lid("h4"));
  EXPECT_EQ(link[LinkRecord::kToPort], 1);
  const auto routes = bed.get(Request<LinearTableRecord>().with(LinearTableRecord::kLid, leaf));
  EXPECT_EQ(routes[LinearTableRecord::kTable].at(bed.lid("h4").value), 2);
  EXPECT_EQ(bed.table(Request<LinearTableRecord>().with(LinearTableRecord::kBlock, 1)).size(), 0U);
}

TEST(SaRecords, SmInfoNeverShowsTheKey) {
  Bed bed;
  bed.administrator.set_manager_source([&] {
    const SmInfo info = SmInfo().set(SmInfo::kSmKey, Key(5));
    return std::vector{std::pair(bed.guid("h0"), SmInfo(info).set(SmInfo::kState, SmState::kMaster)),
                       std::pair(bed.guid("h5"), info)};
  });
  EXPECT_EQ(bed.table(Request<SmInfoRecord>()).size(), 2U);
  const auto master = bed.get(
      Request<SmInfoRecord>().with(nested(SmInfoRecord::kInfo, SmInfo::kState), SmState::kMaster).trusted());
  EXPECT_EQ(master[SmInfoRecord::kLid], bed.lid("h0"));
  EXPECT_EQ(master[SmInfoRecord::kInfo][SmInfo::kSmKey], Key());
}

TEST(SaRecords, PKeyTablesNeedTrust) {
  Bed bed;
  bed.set_pkeys("h2", {0xFFFF, 0, 0x8005});
  auto request = Request<PKeyTableRecord>().with(PKeyTableRecord::kLid, bed.lid("h2"));
  EXPECT_EQ(bed.table(request).status, Status::kRequestInvalid);
  const auto blocks = bed.table(request.trusted());
  EXPECT_EQ(blocks.size(), 4U);
  EXPECT_EQ(blocks[PKeyTableRecord::kTable].at(2), PKey(0x8005));
  // As saquery sends the block, and as it reads it.
  EXPECT_EQ(bed.get(request.with(PKeyTableRecord::kBlock, 1))[PKeyTableRecord::kBlock], 0x0100);

  const auto of_leaf = Request<PKeyTableRecord>().with(PKeyTableRecord::kLid, bed.lid("leaf1")).trusted();
  const std::size_t with_every_link = bed.table(of_leaf).size();
  bed.remove("h4");
  EXPECT_EQ(bed.table(of_leaf).size(), with_every_link - 1);
}

TEST(SaRecords, WhatTheViewLacksIsReadFromTheDeviceWithOneSmpEach) {
  Bed bed;
  const sim::PortRef leaf = bed.world.fabric().endport("leaf1");
  const Lid lid = bed.lid("leaf1");
  SlToVl vls;
  vls.put(3, 2);
  VlArbitrationBlock weights;
  weights.put(0, 0x0140);
  MftBlock masks;
  masks.put(1, 0x6);
  PKeyBlock keys;
  keys.put(4, PKey(0x8009));
  support::Client& installer = bed.client("h0");
  installer.set(leaf, vls, SlToVl::modifier(1, 4));
  installer.set(leaf, weights, VlArbitrationBlock::modifier(4, 3));
  installer.set(leaf, masks, MftBlock::modifier(0, 0));
  installer.set(leaf, keys, PKeyBlock::modifier(4, 0));

  using Vls = SlToVlRecord;
  using Weights = VlArbitrationRecord;
  using Masks = MulticastTableRecord;
  using Keys = PKeyTableRecord;
  EXPECT_EQ(
      bed.get(Request<Vls>().with(Vls::kLid, lid).with(Vls::kInPort, 1).with(Vls::kOutPort, 4))[Vls::kTable],
      vls);
  EXPECT_EQ(bed.get(Request<Weights>()
                        .with(Weights::kLid, lid)
                        .with(Weights::kPort, 4)
                        .with(Weights::kBlock, 3))[Weights::kTable],
            weights);
  EXPECT_EQ(bed.get(Request<Masks>().with(Masks::kLid, lid))[Masks::kTable], masks);
  EXPECT_EQ(bed.get(Request<Keys>().with(Keys::kLid, lid).with(Keys::kPort, 4).trusted())[Keys::kTable],
            keys);
  EXPECT_EQ(bed.smps.counters().gets, 4U);
  EXPECT_EQ(bed.table(Request<Weights>().with(Weights::kLid, bed.lid("h2")).with(Weights::kPort, 0)).size(),
            4U);
  EXPECT_EQ(bed.smps.counters().gets, 6U);
}

TEST(SaRecords, ASilentDeviceIsAskedOnceAndLeftOut) {
  Bed bed;
  bed.world.fabric().faults(bed.world.fabric().id("leaf1")).silent = true;
  bed.client("h1").patience.timeout = 5s;
  const auto tables = bed.table(Request<SlToVlRecord>().with(SlToVlRecord::kOutPort, 1));
  EXPECT_EQ(tables.size(), 6U + 6 + 3 + 3);  // the hosts, leaf0 and the spines
  EXPECT_EQ(bed.smps.counters().failed, 1U);
  EXPECT_THAT(bed.log_text.str(), testing::HasSubstr("leaf1[0] does not answer SLtoVLMappingTable"));
}

TEST(SaRecords, ABasePortZeroHasAnSlToVlRecordThoughItHasNoTable) {
  Bed bed;
  using Record = SlToVlRecord;
  ASSERT_TRUE(bed.world.fabric().node("leaf1").is_base_port0(0));
  const auto request = Request<Record>()
                           .with(Record::kLid, bed.lid("leaf1"))
                           .with(Record::kInPort, 0)
                           .with(Record::kOutPort, 0);
  EXPECT_EQ(bed.get(request).status, Status::kOk);
}

Request<GuidInfoRecord> alias_request(Lid lid, std::size_t slot, Guid alias = {}) {
  auto request =
      Request<GuidInfoRecord>().with(GuidInfoRecord::kLid, lid).with(GuidInfoRecord::kBlock, slot / 8);
  GuidBlock guids;
  guids.put(slot % 8, alias);
  request.record.set(GuidInfoRecord::kGuids, guids);
  request.mask |= GuidInfoRecord::slot_mask(slot % 8);
  return request;
}

constexpr Guid kAlias{0xA11A5};

TEST(SaAliases, ReachThePortAndWorkInPathsAndJoins) {
  Bed bed;
  const Gid alias{kLinkLocalPrefix, kAlias};
  EXPECT_EQ(bed.set(alias_request(bed.lid("h1"), 9, kAlias))[GuidInfoRecord::kGuids].at(1), kAlias);
  EXPECT_EQ(bed.get(alias_request(bed.lid("h1"), 9, kAlias), "h4").status, Status::kOk);
  EXPECT_EQ(bed.world.fabric().port("h1").guid_at(9), kAlias);

  const auto path = bed.get(Request<PathRecord>().with(PathRecord::kDestinationGid, alias), "h4");
  EXPECT_EQ(path[PathRecord::kDestinationGid], alias);
  EXPECT_EQ(path[PathRecord::kDestinationLid], bed.lid("h1"));
  const Lid mlid = bed.set(creation(test_mgid(1), alias))[McMemberRecord::kMlid];
  EXPECT_EQ(bed.groups.find(mlid)->members.at(kAlias).port, bed.guid("h1"));

  EXPECT_EQ(bed.erase(alias_request(bed.lid("h1"), 9)).status, Status::kDenied);
  bed.erase(membership(test_mgid(1), alias));
  EXPECT_EQ(bed.erase(alias_request(bed.lid("h1"), 9)).status, Status::kOk);
  bed.world.run_for(1s);
  EXPECT_EQ(bed.world.fabric().port("h1").guid_at(9), Guid());
}

TEST(SaAliases, AreAssignedOnceAndNeverDuplicated) {
  Bed bed;
  const auto granted = [&](const std::string& host, Guid wanted) {
    return bed.set(alias_request(bed.lid(host), 1, wanted), host)[GuidInfoRecord::kGuids].at(1);
  };
  const Guid assigned = granted("h1", Guid());
  EXPECT_EQ(assigned.value >> 40, 0x001405U);
  EXPECT_EQ(granted("h1", Guid()), assigned);
  EXPECT_EQ(granted("h2", assigned), Guid());
  EXPECT_EQ(granted("h2", bed.guid("h3")), Guid());
  bed.remove("h1");
  EXPECT_EQ(granted("h2", assigned), assigned);
}

TEST(SaAliases, BadChangesAreRefused) {
  Bed bed;
  const Lid own = bed.lid("h1");
  EXPECT_EQ(bed.set(alias_request(own, 0, kAlias)).status, Status::kRequestInvalid);
  EXPECT_EQ(bed.set(alias_request(own, 32, kAlias)).status, Status::kNoRecords);
  EXPECT_EQ(bed.set(alias_request(own, 1).without(GuidInfoRecord::kBlock)).status,
            Status::kInsufficientComponents);
  EXPECT_EQ(bed.set(alias_request(own, 1, kAlias), "h2").status, Status::kDenied);
  EXPECT_EQ(bed.set(alias_request(own, 1, kAlias).trusted(), "h2").status, Status::kOk);
}

TEST(SaAliases, AreWrittenAgainOnlyAfterARestart) {
  Bed bed;
  const auto writes_after_publishing = [&] {
    bed.publish();
    bed.world.run_for(1s);
    return bed.world.fabric().statistics().sets[GuidBlock::kAttribute];
  };
  bed.set(alias_request(bed.lid("h1"), 1, kAlias));
  bed.world.run_for(1s);
  EXPECT_EQ(writes_after_publishing(), 1U);
  bed.subnet.reincarnate(bed.port("h1").node);
  EXPECT_EQ(writes_after_publishing(), 2U);
  EXPECT_EQ(writes_after_publishing(), 2U);
}

}  // namespace
}  // namespace ibsmd::sa_test
