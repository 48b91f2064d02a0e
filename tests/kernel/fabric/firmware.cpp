#include "tests/kernel/fabric/firmware.hpp"

#include <cstring>
#include <utility>

#include "vendor/sim/agents.hpp"

namespace ibsmd::kernel {
namespace {

using wire::Mad;
using wire::PortInfo;

softib_port_state state_of(const sim::NodePort& port) {
  softib_port_state state{.reregistrations = port.reregistrations};
  for (std::size_t index = 0; index < SOFTIB_GUIDS; ++index) state.guids[index] = port.guid_at(index).value;
  for (std::size_t index = 0; index < SOFTIB_PKEYS; ++index) state.pkeys[index] = port.pkey(index).value;
  std::ranges::copy(port.info.bytes, state.port_info);
  return state;
}

}  // namespace

Frame serve_mad(sim::Hardware& hardware, sim::PortRef entry, const Frame& request) {
  const sim::Packet packet{.source_lid = Lid(request.header.route.slid), .mad = Mad::from(request.payload)};
  const auto outcome = [&](softib_kind kind) {
    return softib_frame{.kind = kind, .tag = request.header.tag};
  };
  if (packet.mad[Mad::kClass] == wire::MadClass::kPerformance) {
    return Frame::of(outcome(SOFTIB_MAD_REPLY),
                     sim::answer_performance(hardware.nodes[entry.node], entry.port, packet.mad));
  }
  if (!packet.is_smp()) return {outcome(SOFTIB_MAD_FOR_HOST)};

  const sim::KeyCheck key = sim::check_m_key(hardware, entry, packet);
  if (key == sim::KeyCheck::kViolation) return {outcome(SOFTIB_MAD_CONSUMED)};
  if (packet.mad[Mad::kMethod] == wire::Method::kTrapRepress) {
    hardware.traps.repress(hardware.nodes.endport_of(entry), packet.mad);
    return {outcome(SOFTIB_MAD_CONSUMED)};
  }
  if (packet.mad[Mad::kAttribute] == wire::SmInfo::kAttribute) return {outcome(SOFTIB_MAD_FOR_HOST)};
  return Frame::of(outcome(SOFTIB_MAD_REPLY), sim::answer_smp(hardware, entry, packet.mad, key));
}

Firmware::Firmware(sim::Hardware& hardware, std::vector<sim::NodeId> adapters, Transmit transmit)
    : hardware_(hardware), adapters_(std::move(adapters)), transmit_(std::move(transmit)) {
  for (std::uint32_t number = 0; number < adapters_.size(); ++number) {
    sim::Node& node = hardware_.nodes[adapters_[number]];
    node.removed = false;
    node.power_on();
    for (sim::PortRef end{adapters_[number], 1}; node.has_port(end.port); ++end.port)
      hardware_.links.train(end);

    softib_identity identity{.guid = node.guid.value, .ports = node.port_count()};
    node.name.copy(identity.name, sizeof(identity.name) - 1);
    channel_.write(Frame::of({.kind = SOFTIB_ADAPTER, .adapter = number}, identity));
  }
  publish_ports();
  for (std::uint32_t number = 0; number < adapters_.size(); ++number) {
    channel_.write({{.kind = SOFTIB_REGISTER, .adapter = number, .port = 1}});
  }
}

Firmware::~Firmware() {
  for (const sim::NodeId adapter : adapters_) hardware_.nodes[adapter].removed = true;
  for (const auto& [end, state] : published_) {
    hardware_.links.drop(end);
    hardware_.traps.forget(end.node);
  }
}

void Firmware::serve() {
  while (const std::optional<Frame> frame = channel_.read()) {
    const sim::PortRef place{adapters_.at(frame->header.adapter),
                             static_cast<PortNumber>(frame->header.port)};
    if (frame->header.kind == SOFTIB_PACKET) {
      transmit_(place, *frame);
    } else if (frame->header.kind == SOFTIB_CAPABILITIES) {
      change_capabilities(place, *frame);
    } else {
      const Frame answer = serve_mad(hardware_, place, *frame);
      publish_ports();
      channel_.write(answer);
    }
  }
}

void Firmware::change_capabilities(sim::PortRef place, const Frame& request) {
  softib_capabilities change{};
  std::memcpy(&change, request.payload.data(), sizeof(change));
  PortInfo& info = hardware_.nodes.port(place).info;
  const std::uint32_t before = info[PortInfo::kCapabilities];
  info.set(PortInfo::kCapabilities, (before | change.set) & ~change.clear);
  if (info[PortInfo::kCapabilities] != before) hardware_.traps.raise(place, wire::TrapNumber::kLocalChange);
}

void Firmware::publish_ports() {
  for (std::uint32_t number = 0; number < adapters_.size(); ++number) {
    for (sim::PortRef end{adapters_[number], 1}; hardware_.nodes[end.node].has_port(end.port); ++end.port) {
      const Frame frame = Frame::of({.kind = SOFTIB_PORT, .adapter = number, .port = end.port},
                                    state_of(hardware_.nodes.port(end)));
      if (std::exchange(published_[end], frame.payload) != frame.payload) channel_.write(frame);
    }
  }
}

bool Firmware::deliver(sim::PortRef entry, Frame packet) {
  const auto adapter = std::ranges::find(adapters_, entry.node);
  if (adapter == adapters_.end()) return false;
  packet.header.adapter = static_cast<std::uint32_t>(adapter - adapters_.begin());
  packet.header.port = entry.port;
  channel_.write(packet);
  return true;
}

}  // namespace ibsmd::kernel
