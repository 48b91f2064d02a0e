#include "tests/kernel/fabric/guest_fabric.hpp"

#include <poll.h>

#include "vendor/sim/forwarding.hpp"

namespace ibsmd::kernel {
namespace {

using wire::Mad;

bool is_smp(const Frame& packet) { return packet.header.route.destination_qp == wire::kSubnetQp; }
bool is_gmp(const Frame& packet) { return packet.header.route.destination_qp == wire::kGeneralQp; }

sim::DataHeader data_header(const Frame& packet) {
  return {PKey(packet.header.route.pkey), Sl(static_cast<std::uint8_t>(packet.header.route.sl))};
}

}  // namespace

GuestFabric::GuestFabric(const sim::Topology& topology, std::vector<sim::NodeId> guests)
    : hardware_(clock_, 1, [this](const sim::Packet& trap) { transmit_trap(trap); }),
      guests_(std::move(guests)) {
  sim::Nodes& nodes = hardware_.nodes;
  for (const auto& spec : topology.nodes()) nodes.emplace_back(spec);
  for (const sim::NodeId guest : guests_) nodes.at(guest).removed = true;
  for (sim::NodeId node = 0; node < nodes.size(); ++node) {
    for (sim::PortRef end{node, 1}; nodes[node].has_port(end.port); ++end.port) hardware_.links.train(end);
  }
}

void GuestFabric::add_adapters() {
  firmware_.emplace(hardware_, guests_, std::bind_front(&GuestFabric::transmit, this));
}

void GuestFabric::set_plugged(sim::PortRef end, bool plugged) {
  hardware_.nodes.port(end).plugged = plugged;
  if (plugged) {
    hardware_.links.train(end);
  } else {
    hardware_.links.drop(end);
  }
}

void GuestFabric::run_until_readable(int descriptor) {
  for (;;) {
    while (hardware_.agenda.run_one_due()) {
    }
    if (firmware_) firmware_->publish_ports();
    const TimePoint next = hardware_.agenda.next().value_or(clock_.now() + std::chrono::hours(1));
    const auto wait = std::chrono::ceil<std::chrono::milliseconds>(std::max(next - clock_.now(), Duration()));
    std::array<pollfd, 2> watched{{{descriptor, POLLIN}, {firmware_ ? firmware_->descriptor() : -1, POLLIN}}};
    ::poll(watched.data(), watched.size(), static_cast<int>(wait.count()));
    if (watched[0].revents != 0) return;
    if (watched[1].revents != 0) firmware_->serve();
  }
}

void GuestFabric::transmit(sim::PortRef source, const Frame& packet) {
  const Lid destination(packet.header.route.dlid);
  if (is_smp(packet) && destination == kPermissiveLid) return direct(source, packet);
  if (is_gmp(packet) && loss_period_ != 0 && ++gmps_ % loss_period_ == 0) return;
  if (!fits(source, packet)) return;
  if (is_multicast(destination)) return replicate(0, source, packet, 0);
  const auto data = is_smp(packet) ? std::nullopt : std::optional(data_header(packet));
  const sim::Trace trace = sim::follow_lid(hardware_.nodes, source, destination, data);
  if (trace.arrived()) return arrive(trace.end, packet);
  fmt::print(stderr, "a packet from {} to LID {} is dropped at {}: {}\n", hardware_.nodes.name_of(source),
             destination, hardware_.nodes.name_of(trace.end), trace.drop_reason);
}

void GuestFabric::transmit_trap(const sim::Packet& trap) {
  const softib_route route{.slid = trap.source_lid.value, .dlid = trap.destination_lid.value};
  transmit(trap.source, Frame::of({.kind = SOFTIB_PACKET, .route = route}, trap.mad));
}

void GuestFabric::direct(sim::PortRef source, Frame smp) {
  Mad mad = Mad::from(smp.payload);
  const sim::Trace trace = sim::follow_path(hardware_.nodes, source, mad);
  if (!trace.arrived()) return;
  // The last step of the hop pointer is the receiver's, and the kernel takes it itself.
  if (std::ranges::count(guests_, trace.end.node) != 0) {
    mad.set(wire::Smp::kHopPointer, mad[wire::Smp::kReturning] ? 1 : mad[wire::Smp::kHopCount]);
  }
  smp.header.route.slid = kPermissiveLid.value;
  arrive(trace.end, Frame::of(smp.header, mad));
}

void GuestFabric::replicate(PortNumber in, sim::PortRef out, const Frame& packet, std::size_t hops) {
  const sim::Nodes& nodes = hardware_.nodes;
  if (hops > nodes.size()) throw std::runtime_error("the multicast tables hold a loop");
  if (!sim::data_obstacle(nodes, in, out, data_header(packet)).empty()) return;
  const sim::PortRef entry = *nodes.port(out).peer;
  if (!nodes[entry.node].is_switch()) return arrive(entry, packet);
  for (const PortNumber port : nodes[entry.node].multicast_ports(Lid(packet.header.route.dlid))) {
    if (port != entry.port) replicate(entry.port, {entry.node, port}, packet, hops + 1);
  }
}

bool GuestFabric::fits(sim::PortRef end, const Frame& packet) const {
  return packet.header.route.largest_packet <=
         bytes_of(hardware_.nodes.port(end).info[wire::PortInfo::kNeighborMtu]);
}

void GuestFabric::arrive(sim::PortRef entry, const Frame& packet) {
  if (!fits(entry, packet) || (firmware_ && firmware_->deliver(entry, packet))) return;
  if (!is_smp(packet) && !is_gmp(packet)) return;
  const sim::PortRef endport = hardware_.nodes.endport_of(entry);
  const auto pkey_index = hardware_.nodes.port(endport).index_accepting(data_header(packet).pkey);
  if (is_gmp(packet) && !pkey_index) return;
  Frame reply = serve_mad(hardware_, entry, packet);
  if (reply.header.kind != SOFTIB_MAD_REPLY) return;
  reply.header = packet.header;
  reply.header.transport.has_grh = 0;
  reply.header.route.pkey = hardware_.nodes.port(endport).pkey(pkey_index.value_or(0)).value;
  std::swap(reply.header.route.slid, reply.header.route.dlid);
  std::swap(reply.header.route.source_qp, reply.header.route.destination_qp);
  transmit(endport, reply);
}

}  // namespace ibsmd::kernel
