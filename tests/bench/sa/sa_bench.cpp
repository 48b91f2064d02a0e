// The SA without a transport. Requests still pass through the dispatcher, the pool and the scheduler.

#include <random>

#include <benchmark/benchmark.h>

#include "sa/administrator.hpp"
#include "tests/sa/survey.hpp"
#include "vendor/sim/fabric.hpp"
#include "vendor/topology/generators.hpp"

namespace ibsmd {
namespace {

using wire::Mad;

// Delivers what it is given, and counts the replies.
class ScriptedPort final : public vendor::Port {
 public:
  struct Request {
    Lid from;
    wire::ComponentMask mask = 0;
    wire::Bytes<64> record;
  };

  void play(const Mad& header, std::span<const Request> requests) {
    header_ = header;
    requests_ = requests;
    successes = 0;
    if (on_readable_) std::exchange(on_readable_, nullptr)();
  }

  const vendor::PortIdentity& identity() const override { return identity_; }
  void claim_is_sm() override {}
  void when_readable(std::function<void()> handler) override { on_readable_ = std::move(handler); }

  vendor::SendResult send(const vendor::Address& /*to*/, std::span<const std::uint8_t> bytes,
                          vendor::Patience /*patience*/) override {
    if (Mad::from(bytes)[Mad::kStatus] == wire::Status::kOk) ++successes;
    return vendor::SendResult::kSent;
  }

  vendor::ReceiveResult receive(vendor::Message& into) override {
    if (requests_.empty()) return vendor::ReceiveResult::kEmpty;
    const Request& request = requests_.front();
    into.address = {.lid = request.from, .qp = wire::kGeneralQp};
    into.mad = header_;
    into.mad.set(wire::Sa::kComponentMask, request.mask)
        .set(wire::Sa::kData, wire::Bytes<200>::from(request.record.bytes));
    requests_ = requests_.subspan(1);
    return vendor::ReceiveResult::kReceived;
  }

  std::size_t successes = 0;

 private:
  vendor::PortIdentity identity_;
  std::function<void()> on_readable_;
  Mad header_;
  std::span<const Request> requests_;
};

// A three-level fat tree of 11,664 hosts.
const std::shared_ptr<const sm::View>& big_view() {
  static const auto view = [] {
    const sim::Topology topology = sim::fat_tree3(36);
    const vendor::VirtualClock clock;
    sm::Subnet subnet = sa_test::survey(sim::Fabric(topology, clock).nodes(), topology.origin());
    auto routes = sa_test::route(subnet);
    return std::make_shared<const sm::View>(std::move(subnet), std::move(routes));
  }();
  return view;
}

enum class SlowTrunk : std::uint8_t { kNone, kAtLeaf, kAtLastSwitch };

// The SA must then tell which paths cross it.
std::shared_ptr<const sm::View> big_view_with_a_slow_trunk(bool at_leaf) {
  sm::Subnet subnet = big_view()->subnet();
  const routing::Graph& graph = *big_view()->routes()->graph;
  const sm::NodeIndex leaf = subnet.find_node(graph.switches[graph.endpoints.back().leaf].guid).value();
  const sm::PortIndex port =
      at_leaf ? subnet.port_at(leaf, subnet[leaf].port_count()) : subnet.port_at(subnet.switches().back(), 1);
  subnet[port].rate = Rate(10'000);
  return std::make_shared<const sm::View>(std::move(subnet), big_view()->routes());
}

const std::vector<routing::Endpoint>& hosts() { return big_view()->routes()->graph->endpoints; }
Gid gid_of(const routing::Endpoint& host) { return {kLinkLocalPrefix, host.guid}; }

struct Rig {
  Rig() {
    dispatcher.start(vendor::PortRole::kManager);
    administrator.publish(big_view());
  }

  void serve(benchmark::State& state, wire::Method method, wire::AttributeId attribute,
             const std::vector<ScriptedPort::Request>& requests) {
    port->play(Mad::request(wire::MadClass::kSubnetAdministration, method, attribute), requests);
    while (reactor.fire_one_due_timer()) {
    }
    if (port->successes != requests.size()) state.SkipWithError("a request failed");
    state.SetItemsProcessed(state.items_processed() + static_cast<std::int64_t>(requests.size()));
  }

  vendor::MadPool pool{sa::Administrator::kMaxBuffers + 1};
  vendor::VirtualClock clock;
  vendor::Reactor reactor{clock};
  ScriptedPort* port = new ScriptedPort;
  vendor::Dispatcher dispatcher{reactor, pool, std::unique_ptr<vendor::Port>(port), nullptr};
  vendor::Vl15Queue smps{reactor, pool, dispatcher, {}};
  sm::multicast::Groups groups;
  config::Config config;
  Log log{"sa"};
  sa::Administrator administrator{reactor, dispatcher, smps, groups, config, log};
};

std::vector<ScriptedPort::Request> broadcast_joins() {
  using Join = wire::McMemberRecord;
  std::vector<ScriptedPort::Request> requests;
  for (const routing::Endpoint& host : hosts()) {
    Join join;
    join.set(Join::kMgid, {0xFF12'401B'FFFF'0000, Guid(0xFFFF'FFFF)}).set(Join::kPortGid, gid_of(host));
    join.set(Join::kPKey, kDefaultPKey).set(Join::kJoinState, wire::kFullMember);
    requests.push_back({host.lid, mask_of(Join::kMgid, Join::kPortGid, Join::kPKey, Join::kJoinState),
                        wire::Bytes<64>::from(join.bytes)});
  }
  return requests;
}

// As rdma_cm asks, between random hosts. There are enough pairs that the tables do not stay in the cache.
void path_record_gets(benchmark::State& state, SlowTrunk slow) {
  using Path = wire::PathRecord;
  constexpr wire::ComponentMask kMask =
      mask_of(Path::kServiceId, Path::kDestinationGid, Path::kSourceGid, Path::kReversible, Path::kPathCount,
              Path::kPKey, Path::kQosClass);
  std::mt19937 random(1);
  std::vector<ScriptedPort::Request> requests(500'000);
  for (ScriptedPort::Request& request : requests) {
    const routing::Endpoint& from = hosts()[random() % hosts().size()];
    Path path;
    path.set(Path::kSourceGid, gid_of(from))
        .set(Path::kDestinationGid, gid_of(hosts()[random() % hosts().size()]));
    path.set(Path::kReversible, true).set(Path::kPathCount, 1).set(Path::kPKey, kDefaultPKey);
    request = {from.lid, kMask, wire::Bytes<64>::from(path.bytes)};
  }
  Rig rig;
  if (slow != SlowTrunk::kNone)
    rig.administrator.publish(big_view_with_a_slow_trunk(slow == SlowTrunk::kAtLeaf));
  while (state.KeepRunning()) rig.serve(state, wire::Method::kGet, Path::kAttribute, requests);
}

void every_host_joins_one_group(benchmark::State& state) {
  const auto requests = broadcast_joins();
  while (state.KeepRunning())
    Rig().serve(state, wire::Method::kSet, wire::McMemberRecord::kAttribute, requests);
}

void publish_with_every_host_in_a_group(benchmark::State& state) {
  Rig rig;
  rig.serve(state, wire::Method::kSet, wire::McMemberRecord::kAttribute, broadcast_joins());
  state.counters.clear();
  while (state.KeepRunning()) rig.administrator.publish(big_view());
}

BENCHMARK_CAPTURE(path_record_gets, even_links, SlowTrunk::kNone)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(path_record_gets, one_slow_trunk, SlowTrunk::kAtLastSwitch)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(path_record_gets, one_slow_uplink, SlowTrunk::kAtLeaf)->Unit(benchmark::kMillisecond);
BENCHMARK(every_host_joins_one_group)->Unit(benchmark::kMillisecond);
BENCHMARK(publish_with_every_host_in_a_group)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace ibsmd
