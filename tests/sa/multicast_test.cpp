#include <gmock/gmock.h>

#include "tests/sa/bed.hpp"

namespace ibsmd::sa_test {
namespace {

using namespace std::chrono_literals;
using namespace wire;

using Mc = McMemberRecord;

constexpr Gid kBroadcast{0xFF12'401B'FFFF'0000, Guid(0xFFFF'FFFF)};

TEST(SaMulticast, IpoibJoinsTheBroadcastGroupAndMakesOthersLikeIt) {
  Bed bed;
  const auto broadcast = bed.set(membership(kBroadcast, bed.gid("h1")).with(Mc::kPKey, 0xFFFF));
  EXPECT_EQ(broadcast[Mc::kMlid], kFirstMulticastLid);
  EXPECT_EQ(broadcast[Mc::kQKey], 0x0B1BU);
  EXPECT_EQ(broadcast[Mc::kMtu], Mtu::k2048);
  EXPECT_EQ(broadcast[Mc::kRateSelector], Selector::kExactly);
  EXPECT_EQ(rate_of(broadcast[Mc::kRate]), Rate(10'000));
  EXPECT_EQ(broadcast[Mc::kScope], 2);

  Request<Mc> other{.record = broadcast.records.at(0), .mask = 0x173F7};
  EXPECT_EQ(bed.set(other.with(Mc::kMgid, Gid{kBroadcast.prefix, Guid(1)}))[Mc::kMlid],
            kFirstMulticastLid + 1);
  EXPECT_EQ(bed.set(creation({kBroadcast.prefix, Guid(2)}, bed.gid("h1")))[Mc::kMtu], Mtu::k2048);
  EXPECT_EQ(bed.set(creation({kBroadcast.prefix, Guid(3)}, bed.gid("h1")).with(Mc::kQKey, 1)).status,
            Status::kRequestInvalid);
  EXPECT_EQ(bed.set(creation({0xFF12'401B'8001'0000, Guid(1)}, bed.gid("h1"))).status,
            Status::kRequestInvalid);

  bed.erase(membership(kBroadcast, bed.gid("h1")));
  EXPECT_NE(bed.groups.find(kBroadcast), nullptr);
}

TEST(SaMulticast, CreationHasItsRules) {
  Bed bed;
  const Gid own = bed.gid("h1");
  EXPECT_EQ(bed.set(membership(test_mgid(1), own)).status, Status::kInsufficientComponents);
  EXPECT_EQ(bed.set(creation(test_mgid(1), own).without(Mc::kJoinState)).status,
            Status::kInsufficientComponents);
  EXPECT_EQ(bed.set(creation(test_mgid(1), {1, own.guid})).status, Status::kInvalidGid);
  for (const Request<Mc>& request : {
           membership(test_mgid(1), own, kNonMember),
           creation(test_mgid(1), own, kSendOnlyNonMember),
           creation(test_mgid(1), own, 0),
           creation({0xFA12'0000'0000'0000, Guid(1)}, own),
           creation({0xFF22'0000'0000'0000, Guid(1)}, own),
           creation({0xFF12'A01B'0000'0000, Guid(1)}, own),
           creation(test_mgid(1), own).with(Mc::kPKey, 0x8003),
           creation(test_mgid(1), own).with(Mc::kMtuSelector, Selector::kGreater).with(Mc::kMtu, Mtu::k4096),
           creation(test_mgid(1), own).with(Mc::kMtuSelector, Selector::kLess).with(Mc::kMtu, 6),
           creation(test_mgid(1), own).with(Mc::kRateSelector, Selector::kLess).with(Mc::kRate, 2),
       }) {
    EXPECT_EQ(bed.set(request).status, Status::kRequestInvalid)
        << testing::PrintToString(request.record.bytes);
  }
  EXPECT_EQ(bed.groups.size(), 1U);

  const auto first = bed.set(creation({}, own));
  EXPECT_EQ(first[Mc::kMgid].prefix >> 32, 0xFF12'A01BU);
  EXPECT_EQ(first[Mc::kMtu], Mtu::k4096);
  EXPECT_NE(bed.set(creation({}, own))[Mc::kMgid], first[Mc::kMgid]);
  EXPECT_EQ(bed.set(membership(first[Mc::kMgid], bed.gid("h2")), "h2").status, Status::kOk);
}

TEST(SaMulticast, AJoinMustFitTheGroupAndSaysWhyNot) {
  Bed bed;
  bed.set(creation(test_mgid(1), bed.gid("h1")));
  bed.port("h3").rate = Rate(40'000);
  bed.port("h4").info.set(PortInfo::kMtuCap, Mtu::k2048);
  bed.set_pkeys("h5", {0x8001});
  for (const std::string host : {"h3", "h4", "h5"}) {
    EXPECT_EQ(bed.set(membership(test_mgid(1), bed.gid(host)), host).status, Status::kRequestInvalid) << host;
  }
  EXPECT_THAT(bed.log_text.str(), testing::ContainsRegex("h3.* slower than the group's rate"));
  EXPECT_EQ(bed.set(membership(test_mgid(1), bed.gid("h2")).with(Mc::kSl, 1), "h2").status,
            Status::kRequestInvalid);
  EXPECT_EQ(bed.set(membership(test_mgid(1), bed.gid("h2")).with(Mc::kPKey, 0x7FFF), "h2").status,
            Status::kOk);
}

TEST(SaMulticast, StatesAccumulateAndAGroupGoesWithItsLastFullMember) {
  Bed bed;
  const Gid own = bed.gid("h1");
  bed.set(creation(test_mgid(1), own));
  std::size_t changes = 0;
  bed.groups.on_change([&](Lid /*mlid*/) { ++changes; });
  EXPECT_EQ(bed.set(creation(test_mgid(1), own))[Mc::kJoinState], 1);
  EXPECT_EQ(changes, 0U);
  EXPECT_EQ(bed.set(membership(test_mgid(1), own, kNonMember))[Mc::kJoinState], 3);
  EXPECT_EQ(bed.erase(membership(test_mgid(1), own, 5)).status, Status::kRequestInvalid);
  bed.set(membership(test_mgid(1), bed.gid("h2"), kSendOnlyNonMember), "h2");
  EXPECT_EQ(bed.erase(membership(test_mgid(1), own))[Mc::kJoinState], 2);
  EXPECT_EQ(changes, 3U);
  EXPECT_EQ(bed.groups.find(test_mgid(1)), nullptr);
  EXPECT_THAT(bed.groups.member_ports(), testing::IsEmpty());
  EXPECT_EQ(bed.erase(membership(test_mgid(1), own, kNonMember)).status, Status::kRequestInvalid);
}

TEST(SaMulticast, OnlyAProxyJoinCanBeUndoneByAnother) {
  Bed bed;
  bed.set(membership(kBroadcast, bed.gid("h2")), "h2");
  EXPECT_EQ(bed.erase(membership(kBroadcast, bed.gid("h2"))).status, Status::kRequestInvalid);
  EXPECT_EQ(bed.set(membership(kBroadcast, bed.gid("h2"))).status, Status::kRequestInvalid);
  EXPECT_TRUE(bed.set(membership(kBroadcast, bed.gid("h3")))[Mc::kProxyJoin]);
  EXPECT_EQ(bed.erase(membership(kBroadcast, bed.gid("h3")), "h4").status, Status::kOk);
}

TEST(SaMulticast, MembersAreShownToTheTrustedAlone) {
  Bed bed;
  for (const std::string host : {"h1", "h2", "h3"}) bed.set(creation(test_mgid(1), bed.gid(host)), host);
  const auto untrusted = bed.get(Request<Mc>().with(Mc::kMgid, test_mgid(1)));
  EXPECT_EQ(untrusted[Mc::kPortGid], Gid());
  EXPECT_EQ(untrusted[Mc::kJoinState], 0);
  EXPECT_EQ(bed.table(Request<Mc>()).size(), 2U);
  EXPECT_EQ(bed.table(Request<Mc>().trusted()).size(), 4U);
  EXPECT_EQ(bed.get(Request<Mc>().with(Mc::kPortGid, bed.gid("h2")).trusted())[Mc::kJoinState], 1);
  bed.set_pkeys("h5", {0x8001});
  const auto of_tenant = bed.table(Request<Mc>().trusted(), "h5");
  ASSERT_EQ(of_tenant.size(), 1U) << "its own partition's broadcast group";
  EXPECT_EQ(of_tenant.front()[Mc::kPKey], PKey(0x8001));
}

TEST(SaMulticast, AVanishedHostLeavesItsGroups) {
  Bed bed;
  bed.set(creation(test_mgid(1), bed.gid("h4")), "h4");
  for (const std::string host : {"h1", "h4"}) bed.set(creation(test_mgid(2), bed.gid(host)), host);
  bed.remove("h4");
  EXPECT_EQ(bed.groups.find(test_mgid(1)), nullptr);
  EXPECT_EQ(bed.groups.find(test_mgid(2))->members.size(), 1U);
}

TEST(SaMulticast, MlidsStayBelowTheSmallestTableAndAreReused) {
  Bed bed;
  bed.subnet[bed.port("spine1").node].switch_info.set(SwitchInfo::kMulticastCap, 3);
  bed.publish();
  const auto create = [&](std::uint64_t number) {
    return bed.set(creation(test_mgid(number), bed.gid("h1")));
  };
  const Lid first = create(1)[Mc::kMlid];
  EXPECT_EQ(create(2)[Mc::kMlid], Lid(0xC002));
  EXPECT_EQ(create(3).status, Status::kNoResources);
  bed.erase(membership(test_mgid(1), bed.gid("h1")));
  EXPECT_EQ(create(3)[Mc::kMlid], first);
}

TEST(SaMulticast, TwoThousandRoundsOfMixedStatesLeakNoMlid) {
  Bed bed;
  for (std::uint64_t round = 0; round < 2000; ++round) {
    const Gid mgid = test_mgid(round);
    ASSERT_EQ(bed.set(creation(mgid, bed.gid("h1"), 0x9))[Mc::kMlid], Lid(0xC001));
    ASSERT_EQ(bed.erase(membership(mgid, bed.gid("h1"), 0x1))[Mc::kJoinState], 0x8);
    ASSERT_EQ(bed.erase(membership(mgid, bed.gid("h1"), 0x8))[Mc::kJoinState], 0);
  }
  EXPECT_EQ(bed.groups.size(), 1U);
}

TEST(SaMulticast, OnePortCannotTakeEveryGroup) {
  Bed bed;
  for (std::size_t number = 0; number < sa::kMaxGroupsPerPort; ++number) {
    ASSERT_EQ(bed.set(creation(test_mgid(number), bed.gid("h1"))).status, Status::kOk);
  }
  EXPECT_EQ(bed.set(creation({}, bed.gid("h1"))).status, Status::kNoResources);
  EXPECT_EQ(bed.set(creation(test_mgid(0), bed.gid("h1"))).status, Status::kOk);
  EXPECT_EQ(bed.set(creation({}, bed.gid("h2")), "h2").status, Status::kOk);
}

TEST(SaMulticast, OnePortCannotUseUpTheShareOfAnother) {
  Bed bed;
  for (std::size_t number = 0; number < sa::kManyGroups; ++number) {
    ASSERT_EQ(bed.set(creation({}, bed.gid("h2"))).status, Status::kOk);
  }
  EXPECT_EQ(bed.set(creation({}, bed.gid("h2"))).status, Status::kNoResources);
  EXPECT_EQ(bed.set(creation({}, bed.gid("h2")).trusted()).status, Status::kOk);
  EXPECT_EQ(bed.set(membership(kBroadcast, bed.gid("h2")), "h2").status, Status::kOk);
}

TEST(SaMulticast, OnePortCannotEmptyASmallTable) {
  Bed bed;
  bed.subnet[bed.port("spine1").node].switch_info.set(SwitchInfo::kMulticastCap, 128);
  bed.publish();
  for (int count = 0; count < 128; ++count) bed.set(creation({}, bed.gid("h1")));
  EXPECT_EQ(bed.groups.size(), 96U);
  EXPECT_EQ(bed.set(creation({}, bed.gid("h2"))).status, Status::kNoResources);
  EXPECT_EQ(bed.set(membership(kBroadcast, bed.gid("h1"))).status, Status::kOk);
  EXPECT_EQ(bed.set(creation({}, bed.gid("h2")), "h2").status, Status::kOk);
}

TEST(SaMulticast, AHostWhoseLinkWasDownBetweenTwoViewsLeavesItsGroups) {
  Bed bed;
  bed.set(creation(test_mgid(1), bed.gid("h4")), "h4");
  bed.port("h4").info.set(PortInfo::kState, PortState::kArmed);
  bed.publish();
  EXPECT_EQ(bed.groups.find(test_mgid(1)), nullptr);
  // It turns Active, and joins, before a view says so.
  bed.set(creation(test_mgid(2), bed.gid("h4")), "h4");
  bed.publish();
  EXPECT_NE(bed.groups.find(test_mgid(2)), nullptr);
}

TEST(SaMulticast, ABroadcastGroupCanBeMadeOnlyInThePartitionThatItNames) {
  Bed bed;
  bed.set_pkeys("h1", {0x7FFF, 0x8001});
  const auto create = [&](Gid mgid) {
    return bed.set(creation(mgid, bed.gid("h1")).with(Mc::kPKey, 0x8001));
  };
  EXPECT_EQ(create({0xFF12'401B'8002'0000, kBroadcast.guid}).status, Status::kRequestInvalid);
  EXPECT_EQ(create({0xFF12'401B'8001'0000, kBroadcast.guid}).status, Status::kOk);
}

TEST(SaMulticast, AReplyHasThePortGidThatWasAskedWith) {
  Bed bed;
  bed.config.subnet.prefix = 0xFEC0'0000'0000'0001;
  EXPECT_EQ(bed.set(membership(kBroadcast, bed.gid("h1")))[Mc::kPortGid], bed.gid("h1"));
}

}  // namespace
}  // namespace ibsmd::sa_test
