#include "tests/sa/bed.hpp"

#include <spdlog/sinks/ostream_sink.h>

#include "tests/sa/survey.hpp"

namespace ibsmd::sa_test {
namespace {

using wire::McMemberRecord;
using wire::PortInfo;
using wire::PortState;

sim::PortRef place_of(const sm::Port& port) { return {port.node.value, port.number}; }

}  // namespace

Bed::Bed(sim::Topology topology, std::uint8_t lmc)
    : world(std::move(topology)),
      subnet(survey(world.fabric().nodes(), world.fabric().endport("h0"), lmc)),
      routes(route(subnet)),
      log("sa", std::make_shared<spdlog::sinks::ostream_sink_st>(log_text)),
      reactor(world.clock()),
      dispatcher(reactor, pool,
                 world.fabric().open_port(reactor, world.fabric().endport("h0"), vendor::PortRole::kManager),
                 nullptr),
      smps(reactor, pool, dispatcher, {.window = 64, .device_window = 4}),
      administrator(reactor, dispatcher, smps, groups, config, log) {
  world.add(reactor);
  configure_fabric();
  dispatcher.start(vendor::PortRole::kManager);
  publish();
}

Bed::~Bed() { world.remove(reactor); }

void Bed::configure_fabric() {
  support::Client& installer = client("h0");
  const sm::View view(subnet, routes);
  for (const PortState state : {PortState::kArmed, PortState::kActive}) {
    for (sm::PortIndex index; index.value < subnet.port_slots(); ++index.value) {
      const sm::Port& one = subnet[index];
      if (!one.linked() && !one.is_endport()) continue;
      PortInfo info = one.info.unchanged().set(PortInfo::kMasterSmLid, port("h0").lid);
      installer.set(place_of(one), one.linked() ? info.set(PortInfo::kState, state) : info, one.number);
    }
  }
  for (const sm::NodeIndex node : subnet.switches()) {
    installer.set({node.value, 0},
                  subnet[node].switch_info.set(wire::SwitchInfo::kLinearTop, routes->graph->top_lid));
    const std::span<const PortNumber> entries = *view.table(node);
    for (std::uint32_t block = 0; block * routing::kLidsPerBlock < entries.size(); ++block) {
      installer.set({node.value, 0}, wire::LftBlock::from(entries.subspan(block * routing::kLidsPerBlock)),
                    block);
    }
  }
}

void Bed::publish() { administrator.publish(std::make_shared<const sm::View>(subnet, routes)); }

void Bed::set_pkeys(std::string_view node, const std::vector<std::uint16_t>& keys) {
  port(node).pkeys = std::make_shared<const sm::PKeyTable>(keys.begin(), keys.end());
  publish();
}

void Bed::remove(std::string_view node) {
  subnet.remove_node(port(node).node);
  publish();
}

void Bed::swap_lids(std::string_view one, std::string_view other) {
  std::swap(port(one).lid, port(other).lid);
  for (const std::string_view node : {one, other}) port(node).info.set(PortInfo::kLid, port(node).lid);
  publish();
}

sm::PortIndex Bed::index(std::string_view node) const {
  const sim::PortRef place = world.fabric().endport(node);
  return subnet.port_at(sm::NodeIndex(place.node), place.port);
}

support::Client& Bed::client(const std::string& node) {
  return clients_.try_emplace(node, world, node).first->second;
}

void Bed::post(const std::string& from, wire::Mad request) {
  request.set(wire::Mad::kTransaction, ++last_posted_);
  client(from).port().send(client(from).sa_address(), request.bytes, {std::chrono::seconds(20)});
}

Gid test_mgid(std::uint64_t number) { return {0xFF12'1234'0000'0000, Guid(number)}; }

Request<McMemberRecord> membership(Gid mgid, Gid port, wire::JoinState state) {
  Request<McMemberRecord> request;
  request.with(McMemberRecord::kMgid, mgid).with(McMemberRecord::kPortGid, port);
  return request.with(McMemberRecord::kJoinState, state);
}

Request<McMemberRecord> creation(Gid mgid, Gid port, wire::JoinState state) {
  Request<McMemberRecord> request = membership(mgid, port, state);
  request.with(McMemberRecord::kQKey, 0x0B1B).with(McMemberRecord::kPKey, kDefaultPKey);
  return request.with(McMemberRecord::kTrafficClass, 0)
      .with(McMemberRecord::kSl, 0)
      .with(McMemberRecord::kFlowLabel, 0);
}

}  // namespace ibsmd::sa_test
