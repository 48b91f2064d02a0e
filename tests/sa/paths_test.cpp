#include <set>

#include <gmock/gmock.h>

#include "tests/sa/bed.hpp"

namespace ibsmd::sa_test {
namespace {

using namespace std::chrono_literals;
using namespace wire;

using Path = PathRecord;

Request<Path> between(const Bed& bed, std::string_view from, std::string_view to) {
  return Request<Path>().with(Path::kSourceGid, bed.gid(from)).with(Path::kDestinationGid, bed.gid(to));
}

// h0 and h1 are on one switch. h2 lies beyond a 4xQDR cable and a switch whose MTU is 1024.
sim::Topology with_bottleneck() {
  sim::Topology topology;
  const sim::NodeId near = topology.add_switch("near");
  const sim::NodeId far = topology.add_switch("far");
  topology.node(far).capabilities.mtu = Mtu::k1024;
  topology.link(near, topology.add_host("h0"));
  topology.link(near, topology.add_host("h1"));
  topology.link(far, topology.add_host("h2"));
  topology.link(near, far, {4, LinkSpeed::kQdr});
  return topology;
}

TEST(SaPaths, AnswerRdmaCmWithEveryFieldFilled) {
  Bed bed;
  auto request = between(bed, "h1", "h4").with(Path::kServiceId, 0x0106'4E51).with(Path::kQosClass, 3);
  const auto path =
      bed.get(request.with(Path::kReversible, true).with(Path::kPathCount, 1).with(Path::kPKey, 0xFFFF));
  Path expected = request.record;
  expected.set(Path::kSourceLid, bed.lid("h1"))
      .set(Path::kDestinationLid, bed.lid("h4"))
      .set(Path::kPathCount, 0);
  expected.set(Path::kMtuSelector, Selector::kExactly).set(Path::kMtu, Mtu::k4096);
  expected.set(Path::kRateSelector, Selector::kExactly).set(Path::kRate, code_of(Rate(200'000)));
  expected.set(Path::kLifetimeSelector, Selector::kExactly).set(Path::kLifetime, 18);
  EXPECT_EQ(path.records.at(0).bytes, expected.bytes);
  EXPECT_EQ(bed.get(between(bed, "h1", "h1"))[Path::kLifetime], 0);
}

TEST(SaPaths, TakeTheLeastOfTheRoute) {
  Bed bed(with_bottleneck());
  EXPECT_EQ(bed.get(between(bed, "h1", "h0"))[Path::kMtu], Mtu::k4096);
  EXPECT_EQ(bed.get(between(bed, "h1", "h2"))[Path::kMtu], Mtu::k1024);
  EXPECT_EQ(rate_of(bed.get(between(bed, "h1", "h2"))[Path::kRate]), Rate(40'000));
}

TEST(SaPaths, ObeySelectors) {
  Bed bed(with_bottleneck());
  const auto ask = [&](auto selector_field, Selector selector, auto field, auto value) {
    return bed.get(between(bed, "h1", "h2").with(selector_field, selector).with(field, value));
  };
  const auto mtu = [&](Selector selector, auto value) {
    return ask(Path::kMtuSelector, selector, Path::kMtu, value);
  };
  const auto rate = [&](Selector selector, std::uint32_t gbps) {
    return ask(Path::kRateSelector, selector, Path::kRate, code_of(Rate(gbps * 1000)));
  };
  EXPECT_EQ(mtu(Selector::kGreater, Mtu::k512)[Path::kMtu], Mtu::k1024);
  EXPECT_EQ(mtu(Selector::kGreater, Mtu::k1024).status, Status::kNoRecords);
  EXPECT_EQ(mtu(Selector::kLess, Mtu::k1024)[Path::kMtu], Mtu::k512);
  EXPECT_EQ(mtu(Selector::kLess, Mtu::k256).status, Status::kNoRecords);
  EXPECT_EQ(mtu(Selector::kExactly, Mtu::k256)[Path::kMtu], Mtu::k256);
  EXPECT_EQ(mtu(Selector::kExactly, 6).status, Status::kRequestInvalid);
  EXPECT_EQ(rate_of(rate(Selector::kLess, 40)[Path::kRate]), Rate(30'000));
  EXPECT_EQ(rate(Selector::kGreater, 14).status, Status::kOk);
  EXPECT_EQ(rate(Selector::kExactly, 40).status, Status::kOk);
  EXPECT_EQ(rate(Selector::kExactly, 10).status, Status::kNoRecords);
  EXPECT_EQ(ask(Path::kRateSelector, Selector::kLess, Path::kRate, 63).status, Status::kRequestInvalid);
  EXPECT_EQ(ask(Path::kLifetimeSelector, Selector::kLess, Path::kLifetime, 10)[Path::kLifetime], 9);
  EXPECT_EQ(bed.get(between(bed, "h1", "h2").with(Path::kMtu, Mtu::k4096))[Path::kMtu], Mtu::k1024);
}

TEST(SaPaths, NeedAddressesThatExistAndAgree) {
  Bed bed;
  bed.config.subnet.prefix = 0xFEC0'0000'0000'0001;
  EXPECT_EQ(bed.get(between(bed, "h1", "h2"))[Path::kSourceGid].prefix, bed.config.subnet.prefix);
  EXPECT_EQ(bed.get(between(bed, "h1", "h2").with(Path::kDestinationGid, Gid{1, bed.guid("h2")})).status,
            Status::kNoRecords);
  EXPECT_EQ(bed.get(Request<Path>().with(Path::kDestinationLid, 999)).status, Status::kNoRecords);
  EXPECT_EQ(bed.get(between(bed, "h1", "h2").with(Path::kDestinationLid, bed.lid("h3"))).status,
            Status::kRequestInvalid);
  auto half_a_service = between(bed, "h1", "h2");
  half_a_service.mask |= 1;
  EXPECT_EQ(bed.get(half_a_service).status, Status::kInsufficientComponents);
}

TEST(SaPaths, WildcardsGiveEveryPairAndAGetGivesOne) {
  Bed bed;
  EXPECT_EQ(bed.table(Request<Path>().with(Path::kSourceLid, bed.lid("h1"))).size(), 10U);
  EXPECT_EQ(bed.get(Request<Path>()).status, Status::kOk);
  Bed star(sim::star(29));
  EXPECT_EQ(star.table(Request<Path>()).size(), 900U);
}

TEST(SaPaths, WithSeveralLidsTheFirstShareNone) {
  Bed bed(sim::star(3), 2);
  std::set<std::pair<Lid, Lid>> pairs;
  const auto all = bed.table(between(bed, "h1", "h2"));
  for (const Path& path : all.records) {
    pairs.emplace(path[Path::kSourceLid], path[Path::kDestinationLid]);
  }
  EXPECT_EQ(pairs.size(), 16U);
  const auto few = bed.table(between(bed, "h1", "h2").with(Path::kPathCount, 3));
  ASSERT_EQ(few.size(), 3U);
  EXPECT_EQ(few.records[2][Path::kSourceLid], bed.lid("h1") + 2);
  EXPECT_EQ(few.records[2][Path::kDestinationLid], bed.lid("h2") + 2);
}

TEST(SaPaths, StayWithinPartitions) {
  Bed bed;
  bed.set_pkeys("h1", {0x7FFF, 0x8001});
  bed.set_pkeys("h2", {0x7FFF, 0x0001});
  bed.set_pkeys("h3", {0x7FFF, 0x0001});
  bed.set_pkeys("h4", {0x7FFF});
  EXPECT_EQ(bed.get(between(bed, "h1", "h2"))[Path::kPKey], PKey(0x8001));
  EXPECT_EQ(bed.get(between(bed, "h1", "h2").with(Path::kPKey, 0xFFFF)).status, Status::kNoRecords);
  EXPECT_EQ(bed.get(between(bed, "h2", "h3")).status, Status::kNoRecords);
  EXPECT_EQ(bed.get(between(bed, "h1", "h2"), "h4").status, Status::kNoRecords);
  EXPECT_EQ(bed.get(between(bed, "h4", "h4"), "h4")[Path::kPKey], PKey(0x7FFF));
}

TEST(SaPaths, UseTheSlThatTheRoutesNeed) {
  Bed bed;
  EXPECT_EQ(bed.get(between(bed, "h1", "h4").with(Path::kSl, 5))[Path::kSl], Sl(5));
  auto layered = std::make_shared<routing::Routes>(*bed.routes);
  layered->vls = 2;
  layered->levels.assign(layered->tables.size() * layered->tables.size(), Sl(1));
  bed.routes = layered;
  bed.publish();
  EXPECT_EQ(bed.get(between(bed, "h1", "h4"))[Path::kSl], Sl(1));
  EXPECT_EQ(bed.get(between(bed, "h1", "h4").with(Path::kSl, 5)).status, Status::kNoRecords);
}

TEST(SaPaths, AreReversibleOnlyIfTheWayBackExists) {
  Bed bed;
  auto broken = std::make_shared<routing::Routes>(*bed.routes);
  routing::SharedTable& table = broken->tables[routing::find_switch(*broken->graph, bed.guid("spine1"))];
  auto entries = std::make_shared<routing::Table>(*table);
  entries->at(bed.lid("h1").value) = kNoRoute;
  table = entries;
  bed.routes = broken;
  bed.publish();
  EXPECT_FALSE(bed.get(between(bed, "h1", "spine1"))[Path::kReversible]);
  EXPECT_EQ(bed.get(between(bed, "h1", "spine1").with(Path::kReversible, true)).status, Status::kNoRecords);
  EXPECT_EQ(bed.get(between(bed, "spine1", "h1")).status, Status::kNoRecords);
}

// Asking for the hops forces a walk through the tables.
TEST(SaPaths, AreTheSameWithAndWithoutWalkingWhicheverCableIsWeakOrGone) {
  const Bed bed(sim::leaf_spine(2, 2, 2), 1);
  const std::array<std::function<void(sm::Subnet&, sm::PortIndex)>, 3> faults{
      [](sm::Subnet& subnet, sm::PortIndex port) { subnet[port].rate = Rate(10'000); },
      [](sm::Subnet& subnet, sm::PortIndex port) { subnet[port].info.set(PortInfo::kMtuCap, Mtu::k512); },
      [](sm::Subnet& subnet, sm::PortIndex port) { subnet.unlink(port); }};
  const auto plain = [](std::optional<sm::PathLimits> limits) {
    return limits ? std::pair(bytes_of(limits->mtu), limits->rate.value) : std::pair(0U, 0U);
  };
  for (std::uint32_t round = 0; round < bed.subnet.port_slots() * faults.size(); ++round) {
    sm::Subnet subnet = bed.subnet;
    faults[round % 3](subnet, sm::PortIndex(round / 3));
    const sm::View view(std::move(subnet), bed.routes);
    std::vector<sm::PortIndex> hops;
    for (const sm::PortIndex from : view.endports()) {
      for (Lid to; to <= bed.routes->graph->top_lid + 1; ++to.value) {
        ASSERT_EQ(plain(view.trace(from, to)), plain(view.trace(from, to, &hops))) << round;
      }
    }
  }
}

TEST(SaPaths, ToAGroupHaveItsParameters) {
  Bed bed;
  const auto group = bed.set(creation(test_mgid(1), bed.gid("h2")).with(McMemberRecord::kSl, 3), "h2");
  const auto path = bed.get(between(bed, "h1", "h1").with(Path::kDestinationGid, test_mgid(1)));
  EXPECT_EQ(path[Path::kDestinationLid], group[McMemberRecord::kMlid]);
  EXPECT_EQ(path[Path::kSl], Sl(3));
  EXPECT_EQ(path[Path::kSourceLid], bed.lid("h1"));
}

Reply<Path> multi_path(Bed& bed, const Request<MultiPathRecord>& request, const std::vector<Gid>& gids) {
  const Mad head = request.mad(Method::kGetMulti).set(Sa::kRmppActive, true);
  std::vector<std::uint8_t> bytes(head.bytes.begin(),
                                  head.bytes.begin() + Sa::kHeaderSize + MultiPathRecord::kSize);
  for (const Gid gid : gids) {
    const McMemberRecord holder = McMemberRecord().set(McMemberRecord::kMgid, gid);
    bytes.insert(bytes.end(), holder.bytes.begin(), holder.bytes.begin() + 16);
  }
  return Reply<Path>(bed.client("h1").ask(bed.client("h1").sa_address(), bytes));
}

TEST(SaPaths, MultiPathSpreadsOverItsPorts) {
  Bed bed;
  using Multi = MultiPathRecord;
  std::vector<Gid> gids{bed.gid("h1"), bed.gid("h2"), bed.gid("h3"), bed.gid("h4")};
  auto request = Request<Multi>().with(Multi::kSourceCount, 2);
  EXPECT_EQ(multi_path(bed, request, gids).status, Status::kInsufficientComponents);
  EXPECT_EQ(multi_path(bed, request.with(Multi::kDestinationCount, 2), gids).size(), 4U);
  const auto two = multi_path(bed, request.with(Multi::kPathCount, 2), gids);
  ASSERT_EQ(two.size(), 2U);
  EXPECT_EQ(two.records[1][Path::kSourceGid], gids[1]);
  EXPECT_EQ(two.records[1][Path::kDestinationGid], gids[3]);

  request.with(Multi::kDestinationCount, 20).without(Multi::kPathCount);
  EXPECT_EQ(multi_path(bed, request, gids).status, Status::kRequestInvalid);
  gids.resize(22, bed.gid("h5"));
  EXPECT_EQ(multi_path(bed, request, gids).size(), 40U);
  gids.back() = test_mgid(1);
  EXPECT_EQ(multi_path(bed, request, gids).status, Status::kInvalidGid);
}

}  // namespace
}  // namespace ibsmd::sa_test
