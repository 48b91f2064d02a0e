#include "tests/support/client.hpp"

#include <deque>
#include <utility>

namespace ibsmd::support {

using wire::Mad;

Client::Client(World& world, sim::PortRef endport, vendor::PortRole role)
    : world_(world),
      place_(endport),
      reactor_(world.clock()),
      port_(world.fabric().open_port(reactor_, endport, role)) {
  world_.add(reactor_);
  read_port();
}

Client::~Client() { world_.remove(reactor_); }

std::optional<vendor::Message> Client::ask(const vendor::Address& to, std::span<const std::uint8_t> request) {
  std::vector<std::uint8_t> bytes(request.begin(), request.end());
  const Mad head = Mad::from(request).set(Mad::kTransaction, ++transaction_);
  std::copy_n(head.bytes.begin(), std::min(bytes.size(), Mad::kHeaderSize), bytes.begin());
  if (port_->send(to, bytes, patience) != vendor::SendResult::kSent) {
    throw std::runtime_error(port_->identity().name + " refused a request");
  }
  waiting_ = true;
  world_.run_until([this] { return !waiting_; }, patience.timeout * (patience.retries + 2));
  waiting_ = false;
  return std::exchange(reply_, std::nullopt);
}

vendor::Address Client::sa_address() const {
  const sim::NodePort& port = world_.fabric().port(place_);
  const wire::PortInfo& info = port.info;
  // Linux looks for the default partition, which need not be at index 0.
  const auto common = std::ranges::find(port.pkeys, kDefaultPKey, as_full_member);
  return {
      .lid = info[wire::PortInfo::kMasterSmLid],
      .qp = wire::kGeneralQp,
      .sl = info[wire::PortInfo::kMasterSmSl],
      .pkey_index = static_cast<std::uint16_t>(common == port.pkeys.end() ? 0 : common - port.pkeys.begin())};
}

std::optional<Mad> Client::smp(const wire::DirectedPath& path, wire::Method method,
                               wire::AttributeId attribute, std::uint32_t modifier,
                               const wire::SmpData& data) {
  Mad request = Mad::request(wire::MadClass::kSubnetDirected, method, attribute, modifier);
  path.write_to(request.set(wire::Smp::kMKey, m_key).set(wire::Smp::kData, data));
  const std::optional<vendor::Message> reply = ask({}, request.bytes);
  return reply ? std::optional(reply->mad) : std::nullopt;
}

wire::DirectedPath Client::path_to(sim::PortRef target) const {
  const sim::Nodes& nodes = world_.fabric().nodes();
  std::vector<bool> seen(nodes.size());
  std::deque<std::pair<sim::PortRef, wire::DirectedPath>> frontier{{place_, {}}};
  for (; !frontier.empty(); frontier.pop_front()) {
    const auto& [entry, path] = frontier.front();
    if (nodes.endport_of(entry) == nodes.endport_of(target)) return path;
    const sim::Node& node = nodes[entry.node];
    if (seen[entry.node] || path.hops() == wire::DirectedPath::kMaxHops) continue;
    seen[entry.node] = true;
    for (PortNumber out = 1; out <= node.port_count(); ++out) {
      const bool may_leave = node.is_switch() || sim::PortRef{entry.node, out} == place_;
      if (may_leave && node.ports[out].info.link_is_up())
        frontier.emplace_back(*node.ports[out].peer, path.then(out));
    }
  }
  throw std::runtime_error(
      fmt::format("no path leads from {} to {}", nodes.name_of(place_), nodes.name_of(target)));
}

void Client::read_port() {
  vendor::Message message;
  vendor::ReceiveResult result{};
  while ((result = port_->receive(message)) == vendor::ReceiveResult::kReceived) take(message);
  if (result == vendor::ReceiveResult::kEmpty) port_->when_readable([this] { read_port(); });
}

void Client::take(vendor::Message message) {
  const wire::Method method = message.mad[Mad::kMethod];
  const bool is_outcome = message.timed_out != wire::is_response(method);
  if (waiting_ && is_outcome && message.mad[Mad::kOwnTransaction] == transaction_) {
    waiting_ = false;
    if (!message.timed_out) reply_ = std::move(message);
  } else if (method == wire::Method::kReport && !message.timed_out) {
    reports.push_back(wire::Notice::from(message.mad[wire::Sa::kData].bytes));
    const Mad response = message.mad.response();
    if (acknowledges_reports) port_->send(message.address, response.bytes, {});
  } else {
    if (on_message) on_message(message);
    other_messages.push_back(std::move(message));
  }
}

}  // namespace ibsmd::support
