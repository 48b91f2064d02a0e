#include <random>

#include <gmock/gmock.h>

#include "sa/reply_budget.hpp"
#include "tests/sa/bed.hpp"

namespace ibsmd::sa_test {
namespace {

using namespace std::chrono_literals;
using namespace wire;

Mad small_request() { return Request<ClassPortInfo>().mad(Method::kGet); }
Mad all_paths() { return Request<PathRecord>().mad(Method::kGetTable); }

// The SA's process stands still while `send` runs, so it then finds all of that waiting.
void pile_up(Bed& bed, const std::function<void()>& send) {
  bed.world.remove(bed.reactor);
  send();
  bed.world.run_for(10ms);
  bed.world.add(bed.reactor);
}

TEST(SaRequests, WhatIsUnsupportedGetsAStatus) {
  Bed bed;
  const auto status_of = [&](const Mad& mad) {
    return bed.client("h1").ask_sa(mad).value().mad[Mad::kStatus];
  };
  EXPECT_EQ(status_of(small_request().set(Mad::kAttribute, AttributeId(0x7777))),
            Status::kUnsupportedAttribute);
  EXPECT_EQ(status_of(Request<SmInfoRecord>().mad(Method::kSet)), Status::kUnsupportedAttribute);
  EXPECT_EQ(status_of(Request<InformInfo>().mad(Method::kGet)), Status::kUnsupportedAttribute);
  const Mad cut = Request<ServiceRecord>().mad(Method::kGetTable).set(Sa::kRmppActive, true);
  const auto reply = bed.client("h1").ask(bed.client("h1").sa_address(), std::span(cut.bytes).first(100));
  EXPECT_EQ(reply.value().mad[Mad::kStatus], Status::kRequestInvalid);
}

TEST(SaRequests, AWrongKeyAnUnknownSenderAndAStandbyGetSilence) {
  Bed bed;
  EXPECT_FALSE(bed.client("h1").ask_sa(small_request().set(Sa::kSmKey, Key(9))));
  bed.config.keys.sa_key = Key(9);
  EXPECT_TRUE(bed.client("h1").ask_sa(small_request().set(Sa::kSmKey, Key(9))));
  bed.remove("h2");
  EXPECT_FALSE(bed.client("h2").ask_sa(small_request()));
  bed.administrator.withdraw();
  EXPECT_FALSE(bed.client("h1").ask_sa(small_request()));
  bed.publish();
  EXPECT_TRUE(bed.client("h1").ask_sa(small_request()));
  const sa::Counters& counters = bed.administrator.counters();
  EXPECT_GT(counters.dropped_wrong_key * counters.dropped_unknown_sender * counters.dropped_not_master, 0U);
}

TEST(SaRequests, RandomOnesAreAllAnswered) {
  Bed bed;
  constexpr std::array<std::uint16_t, 18> kAttributes{1,    3,    0x11, 0x12, 0x13, 0x14, 0x15, 0x17, 0x18,
                                                      0x20, 0x30, 0x31, 0x33, 0x35, 0x36, 0x38, 0x3A, 0xF3};
  constexpr std::array kMethods{Method::kGet, Method::kSet, Method::kGetTable, Method::kGetMulti,
                                Method::kDelete};
  std::mt19937_64 random(1);
  for (int round = 0; round < 10'000; ++round) {
    Mad mad = Mad::request(MadClass::kSubnetAdministration, kMethods[random() % kMethods.size()],
                           AttributeId(kAttributes[random() % kAttributes.size()]));
    // A join that is mostly sound gets further into the handlers than noise does.
    if (random() % 2 == 0) mad.set(Sa::kData, creation({}, bed.gid("h1")).mad(Method::kSet)[Sa::kData]);
    for (auto count = random() % 40; count > 0; --count) {
      mad.bytes[Sa::kHeaderSize + random() % 64] = static_cast<std::uint8_t>(random() >> (56 + random() % 8));
    }
    const ComponentMask some = random();
    mad.set(Sa::kComponentMask, round % 2 == 0 ? some | random() : some & random() & random());
    ASSERT_TRUE(bed.client("h1").ask_sa(mad.set(Sa::kSmKey, Key(random() % 2)))) << round;
  }
  EXPECT_EQ(bed.pool.in_use(), 1U);
  EXPECT_LT(std::ranges::count(bed.log_text.str(), '\n'), 50);
}

TEST(SaLoad, AFloodIsDroppedAndOthersAreStillAnswered) {
  Bed bed;
  pile_up(bed, [&] {
    for (int count = 0; count < 20'000; ++count) {
      bed.post(fmt::format("h{}", 1 + count / 5000), small_request());
      if (count % 500 == 0) bed.post("h5", small_request());
    }
  });
  std::size_t most_buffers = 0;
  EXPECT_TRUE(bed.world.run_until(
      [&] {
        most_buffers = std::max(most_buffers, bed.pool.in_use());
        return bed.client("h5").other_messages.size() == 40;
      },
      1s));
  EXPECT_LE(most_buffers, sa::Administrator::kMaxBuffers);
  EXPECT_GT(bed.administrator.counters().dropped_overload, 0U);
}

TEST(SaLoad, ABurstWithinTheLimitIsAnsweredInFull) {
  Bed bed;
  pile_up(bed, [&] {
    for (std::size_t count = 0; count < sa::kMaxPendingPerPort; ++count) bed.post("h1", small_request());
  });
  bed.world.run_for(1s);
  EXPECT_EQ(bed.client("h1").other_messages.size(), sa::kMaxPendingPerPort);
}

TEST(SaLoad, RequestsThatWaitAreNotTakenForThoseOfTheNextHolderOfTheirLid) {
  Bed bed;
  pile_up(bed, [&] {
    for (int count = 0; count < 100; ++count) bed.post("h1", small_request());
  });
  const sa::Counters& counters = bed.administrator.counters();
  bed.world.run_until([&] { return counters.requests == 100; });
  const std::uint64_t waiting = 100 - counters.answered;
  ASSERT_GT(waiting, 0U);
  bed.swap_lids("h1", "h2");
  bed.world.run_for(1s);
  EXPECT_EQ(counters.dropped_unknown_sender, waiting);
}

TEST(SaLoad, ALargeTableLetsSmallRequestsPassAndKeepsItsView) {
  Bed bed(sim::star(99));
  pile_up(bed, [&] {
    bed.post("h1", all_paths());
    bed.post("h1", small_request());
  });
  bed.world.run_until([&] { return bed.administrator.counters().answered > 0; });
  EXPECT_EQ(bed.administrator.counters().answered, 1U);
  bed.remove("h50");
  bed.world.run_for(1s);
  EXPECT_EQ(Reply<PathRecord>(bed.client("h1").other_messages.at(1)).size(), 10'000U);
}

TEST(SaLoad, ATableBeyondTheLimitIsRefused) {
  Bed bed(sim::star(6), 7);
  EXPECT_EQ(bed.table(Request<PathRecord>()).status, Status::kNoResources);
}

TEST(SaLoad, OnePortCannotFillTheKernelWithLargeTables) {
  Bed bed(sim::star(3), 7);
  const auto all_paths_for = [&](const std::string& host) { return bed.client(host).ask_sa(all_paths()); };
  bed.client("h1").patience = {1s};
  const std::size_t size = all_paths_for("h1").value().length;
  for (std::size_t sent = 2 * size; sent <= sa::kLargeReplyBudgetPerPort; sent += size)
    ASSERT_TRUE(all_paths_for("h1"));
  EXPECT_FALSE(all_paths_for("h1"));
  EXPECT_TRUE(bed.client("h1").ask_sa(small_request()));
  EXPECT_TRUE(all_paths_for("h2"));
  bed.world.run_for(sa::kReplyBudgetPeriod);
  EXPECT_TRUE(all_paths_for("h1"));
}

TEST(SaLoad, AFewPortsCannotTakeTheWholeBudgetForLargeTables) {
  sa::ReplyBudget budget;
  std::size_t spent = 0;
  for (std::uint64_t port = 1; port <= 8; ++port) {
    while (budget.spend(Guid(port), sa::kMaxReplyBytes, {})) spent += sa::kMaxReplyBytes;
  }
  EXPECT_TRUE(budget.spend(Guid(9), sa::kMaxReplyBytes, {}));
  for (std::uint64_t port = 10; budget.spend(Guid(port), sa::kMaxReplyBytes, {}); ++port)
    ASSERT_LT(spent += sa::kMaxReplyBytes, sa::kLargeReplyBudget);
}

TEST(SaLoad, DeviceReadsTakeFewPlacesOnTheWireAndAllFinish) {
  Bed bed(sim::star(12));
  for (int host = 1; host < 12; ++host) {
    for (int count = 0; count < 20; ++count)
      bed.post(fmt::format("h{}", host), Request<VlArbitrationRecord>().mad(Method::kGetTable));
  }
  std::size_t most_on_wire = 0;
  EXPECT_TRUE(bed.world.run_until([&] {
    most_on_wire = std::max(most_on_wire, bed.smps.on_wire());
    return bed.administrator.counters().answered == 220;
  }));
  EXPECT_EQ(most_on_wire, sa::kMaxLongQueries);
  EXPECT_EQ(bed.administrator.counters().refused, 0U);
}

TEST(SaLoad, AQueryThatTakesTooLongIsRefusedAndItsRetriesAreIgnored) {
  Bed bed(sim::star(30));
  bed.world.fabric().slow_down_smas(15ms, 8);
  bed.client("h1").patience = {3s, 4};
  EXPECT_EQ(bed.table(Request<SlToVlRecord>()).status, Status::kNoResources);
  EXPECT_EQ(bed.administrator.counters().dropped_duplicate, 3U);
}

TEST(SaLoad, WithdrawingAtAnyMomentReturnsEveryBuffer) {
  for (int events = 0; events < 60; ++events) {
    Bed bed(sim::star(3));
    bed.post("h1", Request<SlToVlRecord>().mad(Method::kGetTable));
    bed.post("h2", creation({}, bed.gid("h2")).mad(Method::kSet));
    for (int count = 0; count < events; ++count) bed.world.step();
    bed.administrator.withdraw();
    const std::uint64_t answered = bed.administrator.counters().answered;
    bed.world.run_for(1s);
    ASSERT_EQ(bed.pool.in_use(), 1U) << events;
    ASSERT_EQ(bed.administrator.counters().answered, answered);
  }
}

}  // namespace
}  // namespace ibsmd::sa_test
