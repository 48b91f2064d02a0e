#include <gmock/gmock.h>

#include "tests/sa/bed.hpp"

namespace ibsmd::sa_test {
namespace {

using namespace std::chrono_literals;
using namespace wire;

using Service = ServiceRecord;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pair;

Request<Service> service(const Bed& bed, std::uint64_t id, std::string_view host = "h1") {
  return Request<Service>().with(Service::kId, id).with(Service::kGid, bed.gid(host));
}

template <std::size_t Size>
Bytes<Size> text(std::string_view letters) {
  return Bytes<Size>::from(NodeDescription::of(letters).bytes);
}

TEST(SaServices, AreRegisteredReplacedFoundAndDeleted) {
  Bed bed;
  const auto named = [](std::string_view name) {
    return Request<Service>().with(Service::kName, text<64>(name));
  };
  EXPECT_EQ(bed.set(named("nfs")).status, Status::kRequestInvalid);
  bed.set(service(bed, 1).with(Service::kName, text<64>("old")));
  bed.set(service(bed, 1).with(Service::kName, text<64>("nfs")));
  bed.set(service(bed, 2));
  EXPECT_EQ(bed.get(named("old")).status, Status::kNoRecords);
  EXPECT_EQ(bed.get(named("nfs"), "h4")[Service::kId], 1U);
  EXPECT_EQ(bed.erase(Request<Service>()).status, Status::kTooManyRecords);
  EXPECT_EQ(bed.table(Request<Service>()).size(), 2U);
  EXPECT_EQ(bed.erase(named("nfs")).status, Status::kOk);
  EXPECT_EQ(bed.erase(named("nfs")).status, Status::kNoRecords);
}

TEST(SaServices, LeasesRunDownAndCanBeRenewed) {
  Bed bed;
  bed.set(service(bed, 1).with(Service::kLeaseSeconds, 10));
  bed.set(service(bed, 2).with(Service::kLeaseSeconds, 10));
  bed.set(service(bed, 3));
  bed.world.run_for(4s);
  EXPECT_EQ(bed.get(service(bed, 1))[Service::kLeaseSeconds], 6U);
  bed.set(service(bed, 2).with(Service::kLeaseSeconds, 10));
  bed.world.run_for(6s);
  EXPECT_EQ(bed.get(service(bed, 1)).status, Status::kNoRecords);
  EXPECT_EQ(bed.get(service(bed, 2)).status, Status::kOk);
  bed.world.run_for(10min);
  EXPECT_EQ(bed.get(Request<Service>())[Service::kLeaseSeconds], Service::kEndlessLease);
}

TEST(SaServices, AKeyIsHiddenAndGuardsItsService) {
  Bed bed;
  const auto key = text<16>("secret");
  bed.set(service(bed, 1).with(Service::kKey, key));
  EXPECT_EQ(bed.get(service(bed, 1), "h2")[Service::kKey], Bytes<16>());
  EXPECT_EQ(bed.get(service(bed, 1).trusted(), "h2")[Service::kKey], Bytes<16>());
  bed.config.keys.sa_key = Key(9);
  EXPECT_EQ(bed.get(service(bed, 1).trusted(Key(9)), "h2")[Service::kKey], key);
  EXPECT_EQ(bed.get(service(bed, 1).with(Service::kKey, text<16>("guess"))).status, Status::kNoRecords);
  EXPECT_EQ(bed.set(service(bed, 1), "h2").status, Status::kDenied);
  EXPECT_EQ(bed.erase(service(bed, 1), "h2").status, Status::kDenied);
  EXPECT_EQ(bed.erase(service(bed, 1).with(Service::kKey, key), "h2").status, Status::kOk);
}

TEST(SaServices, StayWithinTheirPartition) {
  Bed bed;
  bed.set_pkeys("h1", {0xFFFF, 0x8001});
  EXPECT_EQ(bed.set(service(bed, 1).with(Service::kPKey, 0x8001)).status, Status::kOk);
  EXPECT_EQ(bed.set(service(bed, 2).with(Service::kPKey, 0x8001), "h2").status, Status::kRequestInvalid);
  EXPECT_EQ(bed.table(Request<Service>(), "h2").size(), 0U);
}

TEST(SaServices, OfOneTenantCannotBeChangedOrForgedByAnother) {
  Bed bed;
  for (const char* const host : {"h1", "h3"}) bed.set_pkeys(host, {0x7FFF, 0x8001});
  bed.set_pkeys("h2", {0x7FFF, 0x8002});
  const auto shared = service(bed, 1).with(Service::kPKey, 0xFFFF);
  ASSERT_EQ(bed.set(shared).status, Status::kOk);
  EXPECT_EQ(bed.set(shared, "h2").status, Status::kRequestInvalid);
  EXPECT_EQ(bed.set(service(bed, 2), "h2").status, Status::kRequestInvalid);
  EXPECT_EQ(bed.erase(shared, "h2").status, Status::kDenied);
  EXPECT_EQ(bed.set(shared, "h3").status, Status::kOk);
  bed.remove("h3");
  EXPECT_EQ(bed.erase(shared, "h2").status, Status::kDenied);
  bed.remove("h1");
  EXPECT_EQ(bed.erase(shared, "h2").status, Status::kDenied);
  EXPECT_EQ(bed.erase(shared, "h0").status, Status::kOk);
}

TEST(SaServices, WhoseOwnerHasGoneCanStillBeReplacedOrDeleted) {
  Bed bed;
  for (const std::uint64_t id : {1, 2}) bed.set(service(bed, id), "h2");
  bed.remove("h2");
  EXPECT_EQ(bed.set(service(bed, 1)).status, Status::kOk);
  EXPECT_EQ(bed.erase(service(bed, 2).trusted()).status, Status::kOk);
}

TEST(SaServices, EachPortHasALimit) {
  Bed bed;
  for (std::size_t id = 1; id <= sa::kMaxServicesPerPort; ++id)
    bed.set(service(bed, id).with(Service::kLeaseSeconds, 60));
  EXPECT_EQ(bed.table(Request<Service>()).size(), sa::kMaxServicesPerPort);
  EXPECT_EQ(bed.set(service(bed, 0)).status, Status::kNoResources);
  EXPECT_EQ(bed.set(service(bed, 1)).status, Status::kOk);
  EXPECT_EQ(bed.set(service(bed, 0, "h2"), "h2").status, Status::kOk);
  bed.world.run_for(61s);
  EXPECT_EQ(bed.set(service(bed, 0)).status, Status::kOk);
}

Request<InformInfo> subscription(std::uint16_t trap = 0xFFFF) {
  InformInfo info;
  info.set(InformInfo::kFirstLid, kPermissiveLid)
      .set(InformInfo::kIsGeneric, 1)
      .set(InformInfo::kSubscribe, 1);
  return {
      info.set(InformInfo::kType, 0xFFFF).set(InformInfo::kTrap, trap).set(InformInfo::kProducer, 0xFF'FFFF)};
}

// The Reports since the last call, as trap numbers and subjects.
std::vector<std::pair<int, Gid>> heard_by(Bed& bed, const std::string& host) {
  bed.world.run_for(100ms);
  std::vector<std::pair<int, Gid>> heard;
  for (const Notice& notice : std::exchange(bed.client(host).reports, {})) {
    const int trap = static_cast<int>(notice[Notice::kNumber]);
    heard.emplace_back(trap, notice[Notice::kIssuerGid]);
    if (trap <= 67) heard.back().second = notice[Notice::kSubjectGid];
  }
  return heard;
}

void trap(Bed& bed, std::string_view issuer, TrapNumber number) {
  bed.administrator.forward_trap(Notice()
                                     .set(Notice::kIsGeneric, true)
                                     .set(Notice::kNumber, number)
                                     .set(Notice::kIssuerLid, bed.lid(issuer)));
}

TEST(SaEvents, SubscriptionsAreKeptOnceAndEndedByTheirQp) {
  Bed bed;
  auto request = subscription(64);
  bed.set(request);
  bed.set(request);
  const auto qp = nested(InformInfoRecord::kInfo, InformInfo::kQp);
  EXPECT_EQ(bed.get(Request<InformInfoRecord>())[qp], 0U);
  EXPECT_EQ(
      bed.get(
          Request<InformInfoRecord>().with(InformInfoRecord::kSubscriberGid, bed.gid("h1")).trusted())[qp],
      1U);
  request.record.set(InformInfo::kSubscribe, 0);
  EXPECT_EQ(bed.set(request).status, Status::kRequestInvalid);
  request.record.set(InformInfo::kQp, 1);
  EXPECT_EQ(bed.set(request, "h2").status, Status::kRequestInvalid);
  EXPECT_EQ(bed.set(request).status, Status::kOk);
  EXPECT_EQ(bed.table(Request<InformInfoRecord>()).size(), 0U);
}

TEST(SaEvents, APortIsReportedWhenItTurnsActiveAndWhenItGoes) {
  Bed bed;
  bed.set(subscription());
  bed.set(subscription(), "h4");
  sm::Subnet whole = bed.subnet;
  bed.remove("h4");
  EXPECT_THAT(heard_by(bed, "h1"), ElementsAre(Pair(65, bed.gid("h4"))));
  EXPECT_EQ(bed.table(Request<InformInfoRecord>()).size(), 1U);

  bed.subnet = std::move(whole);
  bed.port("h4").info.set(PortInfo::kState, PortState::kArmed);
  bed.publish();
  EXPECT_THAT(heard_by(bed, "h1"), IsEmpty());
  bed.port("h4").info.set(PortInfo::kState, PortState::kActive);
  bed.publish();
  bed.publish();
  EXPECT_THAT(heard_by(bed, "h1"), ElementsAre(Pair(64, bed.gid("h4"))));
}

TEST(SaEvents, GroupsAreReportedInOrderToThoseWhoAskedAndMaySee) {
  Bed bed;
  bed.set(subscription());
  bed.set(subscription(67), "h2");
  bed.set(subscription(), "h3");
  bed.set_pkeys("h3", {0x8001});
  EXPECT_THAT(heard_by(bed, "h3"), ElementsAre(testing::Key(66))) << "its own partition's broadcast group";
  bed.set(creation(test_mgid(1), bed.gid("h4")), "h4");
  bed.remove("h4");
  EXPECT_THAT(heard_by(bed, "h1"),
              ElementsAre(Pair(66, test_mgid(1)), Pair(65, bed.gid("h4")), Pair(67, test_mgid(1))));
  EXPECT_THAT(heard_by(bed, "h2"), ElementsAre(Pair(67, test_mgid(1))));
  EXPECT_THAT(heard_by(bed, "h3"), IsEmpty());
}

TEST(SaEvents, TrapsAreForwardedByAddressAndTrust) {
  Bed bed;
  auto by_lid = subscription();
  by_lid.record.set(InformInfo::kFirstLid, bed.lid("h3")).set(InformInfo::kLastLid, bed.lid("h4"));
  auto by_gid = subscription().trusted();
  by_gid.record.set(InformInfo::kGid, bed.gid("h4"));
  bed.set(by_lid);
  bed.set(by_gid, "h2");
  EXPECT_EQ(bed.set(subscription(256)).status, Status::kRequestInvalid);
  trap(bed, "h5", TrapNumber::kLocalChange);
  trap(bed, "h3", TrapNumber::kLocalChange);
  trap(bed, "h4", TrapNumber::kBadMKey);
  EXPECT_THAT(heard_by(bed, "h1"), ElementsAre(Pair(144, bed.gid("h3"))));
  EXPECT_THAT(heard_by(bed, "h2"), ElementsAre(Pair(256, bed.gid("h4"))));
}

TEST(SaEvents, ADeadSubscriberIsRetriedThenPassedOverAndDelaysNobody) {
  Bed bed;
  bed.set(subscription());
  bed.set(subscription(), "h2");
  bed.client("h1").acknowledges_reports = false;
  const auto hundred_traps = [&] {
    for (int count = 0; count < 100; ++count) trap(bed, "h3", TrapNumber::kLocalChange);
  };
  hundred_traps();
  EXPECT_EQ(heard_by(bed, "h2").size(), 100U);
  bed.world.run_for(5s);
  EXPECT_EQ(heard_by(bed, "h1").size(), 4U);
  hundred_traps();
  EXPECT_THAT(heard_by(bed, "h1"), IsEmpty());
  EXPECT_EQ(bed.administrator.counters().reports_lost, 200U);

  bed.client("h1").acknowledges_reports = true;
  bed.world.run_for(10s);
  hundred_traps();
  EXPECT_EQ(heard_by(bed, "h1").size(), 100U);
}

TEST(SaEvents, AStormIsCutOffAtTheLimits) {
  Bed bed;
  bed.set(subscription());
  bed.client("h1").acknowledges_reports = false;
  for (std::size_t count = 0; count < sa::kMaxPendingEvents + 5; ++count)
    trap(bed, "h3", TrapNumber::kLocalChange);
  EXPECT_EQ(bed.administrator.counters().reports_lost, 5U);
  bed.world.run_for(100ms);
  EXPECT_EQ(bed.administrator.counters().reports_lost, 5 + sa::kMaxPendingEvents - sa::kMaxReportsPerPort);
}

TEST(SaEvents, EachPortHasALimitOfSubscriptions) {
  Bed bed;
  for (std::uint16_t trap = 0; trap < sa::kMaxSubscriptionsPerPort; ++trap) bed.set(subscription(trap));
  EXPECT_EQ(bed.set(subscription()).status, Status::kNoResources);
  EXPECT_EQ(bed.set(subscription(1)).status, Status::kOk);
}

// As programs leave them that had a QP of their own, such as srp_daemon, and were killed.
void abandon_subscriptions(Bed& bed, std::size_t count) {
  std::vector<sa::Subscription> held;
  for (std::uint32_t qp = 100; held.size() < count; ++qp) {
    held.push_back({.info = subscription().record.set(InformInfo::kQp, qp), .pkey = kDefaultPKey});
  }
  bed.administrator.context().subscriptions.put(bed.guid("h1"), std::move(held));
}

TEST(SaEvents, EachProgramOnAPortGetsOneReportOfItsOwn) {
  Bed bed;
  abandon_subscriptions(bed, 1);
  bed.set(subscription());
  bed.set(subscription(144));
  for (int round = 0; round < 2; ++round) {
    trap(bed, "h3", TrapNumber::kLocalChange);
    EXPECT_THAT(heard_by(bed, "h1"), ElementsAre(Pair(144, bed.gid("h3"))));
    bed.world.run_for(5s);
  }
  EXPECT_EQ(bed.administrator.counters().reports_lost, 2U);
}

TEST(SaEvents, SubscriptionsThatNobodyAnswersMakeRoomForNewOnes) {
  Bed bed;
  abandon_subscriptions(bed, sa::kMaxSubscriptionsPerPort);
  EXPECT_EQ(bed.set(subscription()).status, Status::kNoResources);
  trap(bed, "h3", TrapNumber::kLocalChange);
  bed.world.run_for(5s);
  EXPECT_EQ(bed.set(subscription()).status, Status::kOk);
  EXPECT_EQ(bed.table(Request<InformInfoRecord>()).size(), 1U);
}

TEST(SaEvents, AVirtualFunctionDoesNotReplaceTheSubscriptionOfItsHost) {
  Bed bed;
  GuidBlock guids;
  guids.put(0, bed.guid("h1"));
  guids.put(1, Guid(0xA11A5));
  support::Client& host = bed.client("h1");
  ASSERT_EQ(host.set(bed.world.fabric().endport("h1"), guids), Status::kOk);
  vendor::Address from_function = host.sa_address();
  from_function.global_route = {.gid = bed.gid("h0"), .gid_index = 1};
  bed.set(subscription());
  ASSERT_TRUE(host.ask(from_function, subscription().mad(Method::kSet).bytes));
  EXPECT_EQ(bed.table(Request<InformInfoRecord>()).size(), 2U);
}

TEST(SaEvents, AReportThatWaitsFollowsItsPortToANewLid) {
  Bed bed;
  bed.set(subscription());
  bed.client("h2");
  bed.client("h1").acknowledges_reports = false;
  trap(bed, "h3", TrapNumber::kLocalChange);
  trap(bed, "h4", TrapNumber::kLocalChange);
  EXPECT_EQ(heard_by(bed, "h1").size(), 1U);
  bed.swap_lids("h1", "h2");
  bed.client("h1").acknowledges_reports = true;
  bed.world.run_for(2s);
  EXPECT_THAT(heard_by(bed, "h2"), ElementsAre(Pair(144, bed.gid("h4"))));
}

TEST(SaEvents, ReportsFallBackOnTheDefaultPartitionWhereverItsKeyIs) {
  Bed bed;
  bed.set_pkeys("h0", {0x8001});
  bed.set(subscription());
  PKeyBlock keys;
  keys.put(0, PKey(0x8002));
  keys.put(1, kDefaultPKey);
  bed.client("h0").set(bed.world.fabric().endport("h0"), keys);
  bed.set_pkeys("h0", {0x8002, 0xFFFF});
  trap(bed, "h3", TrapNumber::kLocalChange);
  EXPECT_EQ(heard_by(bed, "h1").size(), 1U);
}

TEST(SaEvents, AHostWhoseLinkWasDownBetweenTwoViewsLosesItsSubscriptions) {
  Bed bed;
  bed.set(subscription(), "h4");
  bed.port("h4").info.set(PortInfo::kState, PortState::kArmed);
  bed.publish();
  EXPECT_EQ(bed.table(Request<InformInfoRecord>()).size(), 0U);
}

}  // namespace
}  // namespace ibsmd::sa_test
