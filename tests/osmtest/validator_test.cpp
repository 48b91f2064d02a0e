#include "osmtest/validator.hpp"

#include <gmock/gmock.h>

#include "osmtest/sa_client.hpp"
#include "tests/simulation/cluster.hpp"
#include "tests/support/client.hpp"
#include "vendor/topology/generators.hpp"

namespace ibsmd::osmtest {
namespace {

using testing::HasSubstr;
using vendor::Message;
using wire::Mad;
using wire::Method;
using Member = wire::McMemberRecord;
using Path = wire::PathRecord;

// Sees, and may change, each message that arrives. It returns false to drop it.
using Tamper = std::function<bool(Message&)>;

class TamperedPort final : public vendor::Port {
 public:
  TamperedPort(std::unique_ptr<vendor::Port> port, Tamper tamper)
      : port_(std::move(port)), tamper_(std::move(tamper)) {}

  const vendor::PortIdentity& identity() const override { return port_->identity(); }
  void claim_is_sm() override { port_->claim_is_sm(); }
  void when_readable(std::function<void()> handler) override { port_->when_readable(std::move(handler)); }

  vendor::SendResult send(const vendor::Address& to, std::span<const std::uint8_t> bytes,
                          vendor::Patience patience) override {
    const Mad mad = Mad::from(bytes);
    if (mad[Mad::kMethod] == Method::kSet || mad[Mad::kMethod] == Method::kDelete) ++changes;
    allowed[mad[Mad::kMethod]] = patience.timeout * (patience.retries + 1);
    return port_->send(to, bytes, patience);
  }

  vendor::ReceiveResult receive(Message& into) override {
    while (true) {
      const vendor::ReceiveResult result = port_->receive(into);
      if (result != vendor::ReceiveResult::kReceived || !tamper_ || tamper_(into)) return result;
    }
  }

  std::size_t changes = 0;
  std::map<Method, std::chrono::milliseconds> allowed;

 private:
  std::unique_ptr<vendor::Port> port_;
  Tamper tamper_;
};

// The real daemon on h0, and the validator on h1.
class Bed {
 public:
  explicit Bed(sim::Topology topology = sim::leaf_spine(3, 2, 2), const config::Config& config = {})
      : cluster(std::move(topology)), manager(cluster.bring_up(config)) {}

  std::vector<Result> run(std::span<const Flow> flows = all_flows()) {
    vendor::Reactor reactor(cluster.clock());
    TamperedPort port(
        cluster.fabric().open_port(reactor, cluster.fabric().endport("h1"), vendor::PortRole::kClient),
        tamper);
    bool readable = false;
    const auto wait = [&](TimePoint deadline) {
      readable = false;
      port.when_readable([&] { readable = true; });
      cluster.run_until([&] { return readable; }, deadline - cluster.now());
    };
    cluster.add(reactor);
    auto results =
        validate({port, cluster.clock(), wait, [&] { return port.changes >= interrupt_after_changes; }},
                 options, flows, [](const Result&) {});
    cluster.remove(reactor);
    changes = port.changes;
    allowed = port.allowed;
    return results;
  }

  Result run(std::string_view name) {
    const auto flows = all_flows();
    return run(flows.subspan(std::ranges::find(flows, name, &Flow::name) - flows.begin(), 1)).at(0);
  }

  // Every membership, service and subscription, as a trusted client sees them.
  std::vector<std::uint8_t> sa_state() {
    support::Client client(cluster, "h0");
    std::vector<std::uint8_t> state;
    for (Mad request :
         {sa_request(Method::kGetTable, Member(), 0), sa_request(Method::kGetTable, wire::ServiceRecord(), 0),
          sa_request(Method::kGetTable, wire::InformInfoRecord(), 0)}) {
      const Message reply = client.ask_sa(request.set(wire::Sa::kSmKey, Key(1))).value();
      EXPECT_EQ(reply.mad[Mad::kStatus], wire::Status::kOk);
      std::ranges::copy(reply.bytes().subspan(wire::Sa::kHeaderSize), std::back_inserter(state));
    }
    return state;
  }

  void join_broadcast_group(wire::JoinState state) {
    Member member;
    member.set(Member::kMgid, {0xFF12'401B'FFFF'0000, Guid(0xFFFF'FFFF)}).set(Member::kJoinState, state);
    member.set(Member::kPortGid, {kLinkLocalPrefix, cluster.fabric().port("h1").guid});
    const auto reply = support::Client(cluster, "h1").ask_sa(sa_request(Method::kSet, member, 0x10003));
    ASSERT_EQ(reply.value().mad[Mad::kStatus], wire::Status::kOk);
  }

  support::Cluster cluster;
  support::Manager& manager;
  Options options;
  Tamper tamper;
  std::size_t interrupt_after_changes = SIZE_MAX;
  std::size_t changes = 0;                              // the Sets and Deletes of the last run
  std::map<Method, std::chrono::milliseconds> allowed;  // for all the tries of its requests
};

// The lines of the flows that did not pass.
std::string complaints(const std::vector<Result>& results) {
  std::string text;
  for (const Result& result : results) {
    if (result.outcome != Outcome::kPassed) text += to_line(result) + "\n";
  }
  return text;
}

TEST(Validator, PassesTheDaemonAndLeavesNothing) {
  for (const sim::Topology& topology : {sim::fat_tree3(4), sim::torus(3, 3, 1, 2), sim::star(40)}) {
    Bed bed(topology);
    const auto before = bed.sa_state();
    const std::vector<Result> results = bed.run();
    EXPECT_EQ(results.size(), all_flows().size());
    EXPECT_EQ(complaints(results), "");
    EXPECT_EQ(bed.sa_state(), before);
  }
}

TEST(Validator, UnderstandsSeveralLidsForEachPort) {
  Bed bed(sim::fat_tree2(4), {.subnet = {.lmc = 2}});
  EXPECT_EQ(complaints(bed.run()), "");
}

TEST(Validator, SkipsWhatItCannotSee) {
  Bed bed(sim::back_to_back());
  bed.options.sa_key = Key(2);
  const std::vector<Result> results = bed.run();
  EXPECT_TRUE(succeeded(results));
  EXPECT_THAT(complaints(results), testing::MatchesRegex("skip  switches .*\nskip  pkeys .*--sa-key\n"));
}

TEST(Validator, FailsEveryFlowWithoutAnSa) {
  Bed bed;
  bed.manager.kill();
  for (const Result& result : bed.run(all_flows().subspan(1)))
    EXPECT_EQ(result.outcome, Outcome::kFailed) << result.flow;
}

TEST(Validator, NamesASilentNodeAndJudgesTheRest) {
  Bed bed;
  bed.cluster.fabric().faults(bed.cluster.fabric().id("h5")).silent = true;
  EXPECT_THAT(bed.run("fabric").detail,
              testing::ContainsRegex("beyond \"leaf2\".* port 2.*does not answer NodeInfo"));
  EXPECT_EQ(bed.run("rdma-cm").outcome, Outcome::kPassed);
}

TEST(Validator, OnlyTheMarkedFlowsChangeAnything) {
  Bed bed;
  for (const Flow& flow : all_flows()) {
    bed.run(flow.name);
    EXPECT_EQ(bed.changes != 0, flow.changes_state) << flow.name;
  }
}

TEST(Validator, KeepsTheMembershipOfItsHost) {
  for (const wire::JoinState state : {wire::kFullMember, wire::kNonMember}) {
    Bed bed;
    bed.join_broadcast_group(state);
    const auto before = bed.sa_state();
    EXPECT_EQ(bed.run("ipoib-broadcast").outcome,
              state == wire::kFullMember ? Outcome::kPassed : Outcome::kSkipped);
    EXPECT_EQ(bed.sa_state(), before);
  }
}

TEST(Validator, LeavesNothingWheneverItIsInterrupted) {
  Bed bed(sim::star(3));
  const auto before = bed.sa_state();
  bed.run();
  for (std::size_t changes = bed.changes; changes-- > 0;) {
    bed.interrupt_after_changes = changes;
    const std::vector<Result> results = bed.run();
    EXPECT_EQ(results.back().outcome, Outcome::kInterrupted) << changes;
    EXPECT_FALSE(succeeded(results));
    ASSERT_EQ(bed.sa_state(), before) << changes;
  }
}

TEST(Validator, GivesATableAllItsPatience) {
  Bed bed;
  bed.options.patience = std::chrono::seconds(60);
  EXPECT_EQ(bed.run("nodes").outcome, Outcome::kPassed);
  EXPECT_EQ(bed.allowed.at(Method::kGetTable), bed.options.patience);
  EXPECT_EQ(bed.allowed.at(Method::kGet), 3 * bed.options.timeout);
}

TEST(Validator, WritesJson) {
  const std::vector<Result> results{{"nodes", Outcome::kFailed, "\"h1\" is missing"}};
  EXPECT_EQ(
      to_json(results, 7),
      R"({"ok":false,"seed":7,"flows":[{"name":"nodes","outcome":"fail","detail":"\"h1\" is missing"}]})");
}

template <class Attribute>
bool carries(const Message& message, wire::MadClass mad_class = wire::MadClass::kSubnetAdministration) {
  return message.mad[Mad::kClass] == mad_class && message.mad[Mad::kAttribute] == Attribute::kAttribute;
}

// Gives a field this value in the first record of each of the SA's replies.
template <class Record, class T, std::size_t Offset, std::size_t Width>
Tamper falsify(wire::FieldOf<Record, T, Offset, Width> field, std::type_identity_t<T> value) {
  return [=](Message& message) {
    if (!carries<Record>(message)) return true;
    const Record record = SaClient::record_in<Record>(message).set(field, value);
    std::ranges::copy(record.bytes, message.mad.bytes.begin() + wire::Sa::kHeaderSize);
    if (!message.long_form.empty()) std::ranges::copy(message.mad.bytes, message.long_form.begin());
    return true;
  };
}

// As if the SM had filled the attribute with this byte, in every node but the validator's.
template <class Attribute>
Tamper misprogram(std::uint8_t byte) {
  return [=](Message& message) {
    if (carries<Attribute>(message, wire::MadClass::kSubnetDirected) &&
        message.mad[wire::Smp::kHopCount] > 0) {
      std::fill_n(message.mad.bytes.begin() + 64, 64, byte);
    }
    return true;
  };
}

template <class Record>
Tamper drop(Method method) {
  return [=](Message& message) { return !carries<Record>(message) || message.mad[Mad::kMethod] != method; };
}

bool lose_last_node(Message& message) {
  if (carries<wire::NodeRecord>(message) && !message.long_form.empty()) {
    message.long_form.resize(message.length -= wire::kStride<wire::NodeRecord>);
  }
  return true;
}

bool pad_to_one_mad(Message& message) {
  // ibsim-run's padding is not all zeros.
  if (message.length < Mad::kSize) message.mad.bytes.back() = 1;
  message.length = std::max(message.length, Mad::kSize);
  return true;
}

// As a port does that shows an extended speed only to those who ask for it.
bool hide_extended_speed(Message& message) {
  using wire::PortInfo;
  if (carries<PortInfo>(message, wire::MadClass::kSubnetDirected) &&
      (message.mad[Mad::kModifier] & PortInfo::kExtendedSpeedsModifier) == 0) {
    auto info = PortInfo::from(message.mad[wire::Smp::kData].bytes);
    message.mad.set(wire::Smp::kData, wire::SmpData::from(info.set(PortInfo::kExtendedSpeedActive, 0).bytes));
  }
  return true;
}

TEST(Validator, AsksForExtendedSpeedsOnlyWhereTheyExist) {
  sim::Topology topology = sim::leaf_spine(3, 2, 2);
  topology.node(topology.id("h5")).capabilities.extended_speeds = false;
  Bed bed(topology);
  bed.tamper = hide_extended_speed;
  EXPECT_EQ(complaints(bed.run()), "");
}

struct Fault {
  std::string_view flow;
  Tamper tamper;
  std::string complaint;
};

std::vector<Fault> planted_faults() {
  using wire::nested;
  return {
      {"fabric", misprogram<wire::PortInfo>(0), "has no LID"},
      {"class-info", falsify(wire::ClassPortInfo::kClassVersion, 1), "class version 1"},
      {"sm-info", falsify(nested(wire::SmInfoRecord::kInfo, wire::SmInfo::kPriority), 9), "Priority 0x9"},
      {"sm-info", falsify(nested(wire::SmInfoRecord::kInfo, wire::SmInfo::kSmKey), Key(1)),
       "shows the SM_Key"},
      {"nodes", lose_last_node, "has no NodeRecord"},
      {"nodes", falsify(nested(wire::NodeRecord::kInfo, wire::NodeInfo::kPortGuid), Guid(7)),
       "not on the fabric"},
      {"nodes", falsify(wire::NodeRecord::kDescription, wire::NodeDescription::of("x")), "calls it \"x\""},
      {"nodes", misprogram<wire::PKeyBlock>(0x81), "shares no partition"},
      {"ports", falsify(nested(wire::PortInfoRecord::kInfo, wire::PortInfo::kWidthActive), 1),
       "LinkWidthActive"},
      {"ports", falsify(nested(wire::PortInfoRecord::kInfo, wire::PortInfo::kMKey), Key(1)),
       "shows its M_Key"},
      {"links", pad_to_one_mad, "not whole records"},
      {"links", falsify(wire::LinkRecord::kToPort, 9), "no cable does"},
      {"switches", falsify(nested(wire::SwitchInfoRecord::kInfo, wire::SwitchInfo::kLinearTop), Lid(1)),
       "LinearFDBTop"},
      {"switches", falsify(wire::LinearTableRecord::kTable, {}), "but the switch uses port"},
      {"pkeys", falsify(wire::PKeyTableRecord::kTable, {}), "but the port holds"},
      {"paths", falsify(Path::kRate, RateCode{24}), "has a rate of 1200000 Mb/s"},
      {"paths", falsify(Path::kMtu, wire::Mtu::k4096), "has MTU 4096"},
      {"paths", falsify(Path::kPKey, PKey(0x8005)), "which they do not share"},
      {"paths", misprogram<wire::LftBlock>(kNoRoute), "leads nowhere"},
      {"paths", misprogram<wire::LftBlock>(3), "loops"},
      {"paths", misprogram<wire::SlToVl>(0xFF), "discards"},
      {"paths", misprogram<wire::PKeyBlock>(0x81), "which share no partition"},
      {"ipoib-path", falsify(Path::kDestinationLid, Lid(999)), "to LID 999"},
      {"rdma-cm", falsify(Path::kReversible, false), "not reversible"},
      {"rdma-cm", drop<Path>(Method::kGetResponse), "does not answer rping's path"},
      {"ipoib-broadcast", falsify(Member::kMlid, Lid()), "no multicast LID"},
      {"ipoib-groups", falsify(Member::kJoinState, wire::kFullMember), "another group, port or state"},
      {"multicast", misprogram<wire::MftBlock>(0), "misses"},
      {"multicast", misprogram<wire::MftBlock>(0xFF), "twice"},
      {"multicast", drop<Member>(Method::kGetResponse), "does not answer the join"},
      {"multicast", drop<Member>(Method::kDeleteResponse), "could not remove"},
      {"services", falsify(wire::ServiceRecord::kData, {}), "another ID, GID, name or data"},
      {"events", drop<wire::Notice>(Method::kReport), "no Report of trap 66"},
  };
}

TEST(Validator, EachFlowFindsItsPlantedFaultsAndStillCleansUp) {
  sim::Topology topology = sim::leaf_spine(3, 2, 2);
  for (const char* spine : {"spine0", "spine1"})
    topology.node(topology.id(spine)).capabilities.mtu = wire::Mtu::k2048;
  Bed bed(topology);
  const auto before = bed.sa_state();
  const std::vector<Fault> faults = planted_faults();
  for (const Fault& fault : faults) {
    SCOPED_TRACE(fault.complaint);
    bed.tamper = fault.tamper;
    const Result result = bed.run(fault.flow);
    EXPECT_EQ(result.outcome, Outcome::kFailed);
    EXPECT_THAT(result.detail, HasSubstr(fault.complaint));
    EXPECT_EQ(bed.sa_state(), before);
  }
  for (const Flow& flow : all_flows())
    EXPECT_NE(std::ranges::count(faults, flow.name, &Fault::flow), 0) << flow.name;
}

}  // namespace
}  // namespace ibsmd::osmtest
