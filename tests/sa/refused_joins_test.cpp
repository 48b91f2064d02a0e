// What the SA does for hosts that cannot have their groups: problems, recovery, shared MLIDs and renewals.

#include <gmock/gmock.h>

#include "daemon/ha/chunks.hpp"
#include "sa/mgid.hpp"
#include "tests/sa/bed.hpp"

namespace ibsmd::sa_test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::UnorderedElementsAre;
using wire::McMemberRecord;
using wire::Status;

constexpr Gid kDefaultBroadcast = sa::broadcast_mgid(kDefaultPKey, 2);

constexpr Gid solicited(std::uint32_t address, std::uint16_t pkey = 0xFFFF) {
  return {0xFF12'601B'0000'0000 | std::uint64_t{pkey} << 16, Guid(0x1'FF00'0000 | address)};
}

struct SaJoins : testing::Test {
  SaJoins() {
    bed.administrator.on_reregistration_wanted(
        [this](const std::vector<Guid>& ports) { asked.insert(asked.end(), ports.begin(), ports.end()); });
  }

  std::vector<std::string> problems() const {
    std::vector<std::string> lines;
    for (const sa::Problem& problem : bed.administrator.problems())
      lines.push_back(fmt::format("{}: {}; {}", problem.kind, problem.text, problem.remedy));
    return lines;
  }
  Reply<McMemberRecord> join(const std::string& host, Gid mgid, wire::JoinState state = wire::kFullMember) {
    return bed.set(creation(mgid, bed.gid(host), state), host);
  }
  Status leave(const std::string& host, Gid mgid, wire::JoinState state = wire::kFullMember) {
    return bed.erase(membership(mgid, bed.gid(host), state), host).status;
  }
  // As Linux asks for it.
  Status join_broadcast(const std::string& host) {
    return bed.set(membership(kDefaultBroadcast, bed.gid(host)).with(McMemberRecord::kPKey, 0xFFFF), host)
        .status;
  }
  void configure_groups(std::vector<config::PartitionGroup> groups) {
    bed.config.partitions.list = {{.key = PKey(0x7FFF), .groups = std::move(groups)}};
    bed.publish();
  }
  void limit_mlids(std::uint16_t count) {
    bed.subnet[bed.port("spine1").node].switch_info.set(wire::SwitchInfo::kMulticastCap, count);
    bed.publish();
  }
  void consolidate(bool wanted) {
    bed.config.subnet.consolidate_ipv6_snm_req = wanted;
    bed.publish();
  }

  Bed bed;
  std::vector<Guid> asked;
};

TEST_F(SaJoins, ARateThatIsTooHighNamesHostsGroupBothRatesAndTheRemedy) {
  bed.port("h1").rate = bed.port("h2").rate = Rate(40'000);
  configure_groups({{.rate = Rate(200'000)}});
  for (const std::string host : {"h1", "h2", "h1"}) EXPECT_EQ(join_broadcast(host), Status::kRequestInvalid);
  EXPECT_EQ(join_broadcast("h3"), Status::kOk);
  EXPECT_THAT(
      problems(),
      ElementsAre("join_rate: h1[1], h2[1] cannot join multicast group ff12:401b:ffff::ffff:ffff, which "
                  "needs 200 Gb/s (rate code 17), but the link runs at 40 Gb/s (rate code 7); lower the "
                  "rate of that group in partition 0x7fff to 40 Gb/s (rate code 7) or less and reload, or "
                  "give the host a faster link"));

  configure_groups({{}});
  EXPECT_THAT(problems(), IsEmpty());
  EXPECT_EQ(join_broadcast("h1"), Status::kOk);
  bed.world.run_for(60s);
  EXPECT_THAT(asked, ElementsAre(bed.guid("h2"))) << "once, and only the host that has stopped trying";
}

TEST_F(SaJoins, AnMtuThatIsTooHighIsAProblemUntilTheHostLeavesOrStopsAsking) {
  for (const std::string host : {"h4", "h5"})
    bed.port(host).info.set(wire::PortInfo::kMtuCap, wire::Mtu::k1024);
  bed.publish();
  for (const std::string host : {"h4", "h5"}) join_broadcast(host);
  bed.remove("h5");
  EXPECT_THAT(
      problems(),
      ElementsAre(HasSubstr("join_mtu: h4[1] cannot join multicast group ff12:401b:ffff::ffff:ffff, which "
                            "needs 2048 bytes (MTU code 4), but the link carries 1024 bytes (MTU code 3)")));
  bed.world.run_for(290s);
  EXPECT_EQ(problems().size(), 1);
  bed.world.run_for(20s);
  EXPECT_THAT(problems(), IsEmpty());
  EXPECT_THAT(asked, IsEmpty());
}

TEST_F(SaJoins, AMismatchNamesBothValuesAndEndsWithAGoodJoin) {
  join("h1", test_mgid(1));
  bed.set(membership(test_mgid(1), bed.gid("h2"))
              .with(McMemberRecord::kMtuSelector, wire::Selector::kExactly)
              .with(McMemberRecord::kMtu, wire::Mtu::k2048),
          "h2");
  bed.set(membership(test_mgid(1), bed.gid("h3")).with(McMemberRecord::kQKey, 7), "h3");
  EXPECT_THAT(
      problems(),
      ElementsAre(HasSubstr("has 4096 bytes (MTU code 5), but the join asks for 2048 bytes (MTU code 4)"),
                  HasSubstr("has Q_Key 0xb1b, but the join asks for 0x7")));
  join("h2", test_mgid(1));
  EXPECT_THAT(problems(), ElementsAre(HasSubstr("join_mismatch: h3[1] cannot")));
  bed.administrator.withdraw();
  bed.publish();
  EXPECT_THAT(problems(), IsEmpty());
}

TEST_F(SaJoins, APartitionWithoutIpoibIsAProblemButNonsenseAndProbesAreNot) {
  bed.set(membership(test_mgid(1), bed.gid("h1")));
  join("h1", {0xFA12'0000'0000'0000, Guid(1)});
  join("h1", {kDefaultBroadcast.prefix, Guid(9)}, wire::kSendOnlyNonMember);
  join("h1", {0xFF12'401B'8005'0000, Guid(9)});
  EXPECT_THAT(problems(), IsEmpty());
  configure_groups({});
  join_broadcast("h1");
  EXPECT_THAT(problems(), ElementsAre(HasSubstr("partition 0x7fff has no IPoIB broadcast group")));
}

TEST(SaJoinProblems, AreBounded) {
  Bed bed(sim::star(40));
  for (std::uint64_t number = 0; number < 200; ++number)
    bed.set(creation(test_mgid(number), bed.gid("h0")), "h0");
  for (std::uint64_t number = 0; number < 195; ++number) {
    const std::string host = fmt::format("h{}", 1 + number / 5);
    bed.set(membership(test_mgid(number), bed.gid(host)).with(McMemberRecord::kSl, 3), host);
  }
  const std::vector<sa::Problem> problems = bed.administrator.problems();
  ASSERT_EQ(problems.size(), 101);
  EXPECT_EQ(problems.back().text, "56 more joins are refused") << "four are kept for each of 39 hosts";
}

TEST_F(SaJoins, FreedMlidsGoToConfiguredGroupsAndThenToRefusedHosts) {
  limit_mlids(3);
  for (const std::uint64_t number : {1, 2}) join("h1", test_mgid(number));
  EXPECT_THAT(problems(), IsEmpty()) << "nobody suffers yet";
  EXPECT_EQ(join("h2", test_mgid(3)).status, Status::kNoResources);
  configure_groups({{}, {.mgid = test_mgid(9)}});
  bed.world.run_for(10min);
  EXPECT_THAT(
      problems(),
      ElementsAre(HasSubstr("out_of_mlids: 1 of the configured multicast groups cannot be made, among "
                            "them ff12:1234::9: all 3 MLIDs that switch spine1 holds are in use"),
                  HasSubstr("out_of_mlids: h2[1] cannot join new multicast groups")));

  leave("h1", test_mgid(1));
  ASSERT_NE(bed.groups.find(test_mgid(9)), nullptr);
  bed.world.run_for(30s);
  EXPECT_THAT(problems(), ElementsAre(HasSubstr("h2[1]")));
  EXPECT_THAT(asked, IsEmpty());

  leave("h1", test_mgid(2));
  bed.world.run_for(30s);
  EXPECT_THAT(problems(), IsEmpty());
  EXPECT_THAT(asked, ElementsAre(bed.guid("h2")));
  EXPECT_EQ(join("h2", test_mgid(3)).status, Status::kOk);
}

TEST_F(SaJoins, AGroupBeyondTheTableOfANewSwitchIsAProblem) {
  for (const std::uint64_t number : {1, 2}) join("h1", test_mgid(number));
  limit_mlids(2);
  EXPECT_THAT(problems(),
              ElementsAre(HasSubstr("does not forward multicast group ff12:1234::2 at MLID 0xc002")));
  leave("h1", test_mgid(2));
  EXPECT_THAT(problems(), IsEmpty());
}

TEST_F(SaJoins, SolicitedNodeGroupsOfOnePartitionShareAnMlidOnlyOnRequest) {
  EXPECT_NE(join("h1", solicited(0))[McMemberRecord::kMlid], join("h2", solicited(2))[McMemberRecord::kMlid]);
  bed.config.partitions.list = {{.key = PKey(0x7FFF), .groups = {{}}}, {.key = PKey(0x10), .groups = {{}}}};
  bed.set_pkeys("h3", {0xFFFF, 0x8010});
  consolidate(true);
  EXPECT_THAT(asked, UnorderedElementsAre(bed.guid("h1"), bed.guid("h2")));

  const Lid mlid = join("h1", solicited(0))[McMemberRecord::kMlid];
  const auto second = join("h2", solicited(2));
  EXPECT_EQ(second[McMemberRecord::kMlid], mlid);
  EXPECT_EQ(second[McMemberRecord::kMgid], solicited(2));
  EXPECT_NE(bed.set(creation(solicited(3, 0x8010), bed.gid("h3")).with(McMemberRecord::kPKey, 0x8010),
                    "h3")[McMemberRecord::kMlid],
            mlid);
  EXPECT_NE(join("h1", {solicited(0).prefix, Guid(1)})[McMemberRecord::kMlid], mlid) << "all nodes";
  const auto path = bed.get(Request<wire::PathRecord>()
                                .with(wire::PathRecord::kSourceGid, bed.gid("h1"))
                                .with(wire::PathRecord::kDestinationGid, solicited(2)));
  EXPECT_EQ(path[wire::PathRecord::kDestinationLid], mlid);
  EXPECT_EQ(path[wire::PathRecord::kDestinationGid], solicited(2));

  asked.clear();
  consolidate(false);
  EXPECT_EQ(bed.groups.find(mlid), nullptr);
  EXPECT_EQ(asked.size(), 3);
}

TEST_F(SaJoins, AHostStaysOnTheSharedMlidUntilItsLastSolicitedNodeGroupGoes) {
  consolidate(true);
  const Lid mlid = join("h1", solicited(1))[McMemberRecord::kMlid];
  join("h1", solicited(11));
  join("h2", solicited(2));
  EXPECT_EQ(join("h1", solicited(2), wire::kSendOnlyFullMember)[McMemberRecord::kJoinState], 8);

  std::vector<Gid> listed;
  for (const McMemberRecord& record :
       bed.table(Request<McMemberRecord>().with(McMemberRecord::kMlid, mlid)).records)
    listed.push_back(record[McMemberRecord::kMgid]);
  EXPECT_THAT(listed, ElementsAre(solicited(1), solicited(2), solicited(11)));
  const auto named = [](std::uint32_t address) {
    return Request<McMemberRecord>().with(McMemberRecord::kMgid, solicited(address));
  };
  EXPECT_EQ(bed.get(named(2))[McMemberRecord::kMlid], mlid);
  EXPECT_EQ(bed.table(named(2).trusted()).size(), 2);
  EXPECT_EQ(bed.get(named(5)).status, Status::kNoRecords);

  const auto& members = bed.groups.find(mlid)->members;
  EXPECT_EQ(leave("h1", solicited(2)), Status::kRequestInvalid) << "it only sends to that one";
  EXPECT_EQ(leave("h1", solicited(1)), Status::kOk);
  EXPECT_TRUE(members.at(bed.guid("h1")).receives());
  EXPECT_EQ(leave("h1", solicited(11)), Status::kOk);
  EXPECT_FALSE(members.at(bed.guid("h1")).receives());
  leave("h1", solicited(2), wire::kSendOnlyFullMember);
  leave("h2", solicited(2));
  EXPECT_EQ(bed.groups.find(mlid), nullptr);
}

TEST_F(SaJoins, ARestoredSharedGroupKeepsItsMlidAndLosesNoListener) {
  consolidate(true);
  join("h1", solicited(1));
  const Lid mlid = join("h1", solicited(11))[McMemberRecord::kMlid];
  const daemon::ByteString stored = daemon::encode_group(*bed.groups.find(mlid));
  bed.groups.erase(mlid);
  bed.groups.restore(daemon::decode_group(stored));
  bed.publish();
  EXPECT_EQ(leave("h1", solicited(1)), Status::kOk);
  EXPECT_TRUE(bed.groups.find(mlid)->members.at(bed.guid("h1")).receives());
  EXPECT_EQ(join("h2", solicited(11), wire::kSendOnlyFullMember)[McMemberRecord::kMlid], mlid);
  EXPECT_THAT(asked, IsEmpty());
}

struct SaRenewals : SaJoins {
  SaRenewals() {
    for (const std::string host : {"h1", "h2", "h3", "h4"})
      bed.port(host).info.set(wire::PortInfo::kMasterSmLid, bed.lid("h0"));
    bed.port("h3").info.set(wire::PortInfo::kCapabilities, 0);
    bed.publish();
    for (const std::string host : {"h1", "h2", "h3", "h5"}) join_broadcast(host);
    bed.set(membership(kDefaultBroadcast, bed.gid("h4")), "h1");
    join("h2", test_mgid(1));
    bed.administrator.expect_renewals(60s);
  }
  bool is_member(std::string_view host) const {
    return bed.groups.find(kDefaultBroadcast)->members.contains(bed.guid(host));
  }
};

TEST_F(SaRenewals, OnlyAHostThatWasToldAndStaysSilentIsDropped) {
  bed.world.run_for(58s);
  join_broadcast("h1");
  join("h2", test_mgid(2));
  EXPECT_TRUE(is_member("h2"));
  bed.world.run_for(3s);
  EXPECT_FALSE(is_member("h2"));
  EXPECT_EQ(bed.groups.find(test_mgid(1)), nullptr);
  EXPECT_NE(bed.groups.find(test_mgid(2)), nullptr) << "joined after the call";
  EXPECT_TRUE(is_member("h1")) << "renewed";
  EXPECT_TRUE(is_member("h3")) << "cannot be told";
  EXPECT_TRUE(is_member("h4")) << "joined by proxy";
  EXPECT_TRUE(is_member("h5")) << "does not know of us";
}

TEST_F(SaRenewals, AWithdrawalEndsTheWait) {
  bed.administrator.withdraw();
  bed.publish();
  bed.world.run_for(200s);
  EXPECT_TRUE(is_member("h2"));
}

TEST_F(SaRenewals, AStallStartsTheWaitAgain) {
  bed.world.remove(bed.reactor);
  bed.world.run_for(70s);
  bed.world.add(bed.reactor);
  bed.world.run_for(59s);
  EXPECT_TRUE(is_member("h2"));
  bed.world.run_for(2s);
  EXPECT_FALSE(is_member("h2"));
}

}  // namespace
}  // namespace ibsmd::sa_test
