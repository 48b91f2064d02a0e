#include "daemon/control/naming.hpp"
#include "daemon/control/running.hpp"
#include "sm/subnet/pkeys.hpp"

namespace ibsmd::control {
namespace {

// Of a server, its first adapter. Of that, the first port that has a LID, unless another is named.
sm::PortIndex find_route_end(const sm::View& view, std::string_view text) {
  const sm::Subnet& subnet = view.subnet();
  const Target target = find_target(view, text);
  const auto named = target.port ? subnet.endport_of(*target.port) : target.endport;
  for (std::size_t number = 0; number <= subnet[target.node()].port_count(); ++number) {
    const sm::PortIndex port = subnet.port_at(target.node(), number);
    if (named.value_or(port) == port && view.find_endport(subnet[port].lid) == port) return port;
  }
  throw Refusal("{} has no LID; see `ibsmctl problems`",
                named ? subnet.name(*named) : subnet.name(target.node()));
}

json::object describe_hop(const sm::Subnet& subnet, sm::PortIndex exit) {
  const sm::Port& port = subnet[exit];
  return {{"from", describe_end(subnet, exit)},
          {"to", describe_end(subnet, port.peer)},
          {"speed", subnet.speed_text(exit)},
          {"gbps", in_gbps(port.rate)},
          {"mtu", wire::bytes_of(port.info[wire::PortInfo::kNeighborMtu])}};
}

// In the SA's order of precedence, for a query that names no service or QoS class.
Sl usual_sl(const sm::View& view, const sa::PathPolicy& policy, sm::PortIndex from, sm::PortIndex to,
            PKey pkey) {
  if (const auto required = view.required_sl(from, to)) return *required;
  const config::QosLevel* const level =
      policy.has_levels() ? policy.level_for(view.subnet(), from, to, {}) : nullptr;
  return level != nullptr ? level->sl : policy.sl_of_partition(pkey);
}

}  // namespace

Running command::Route::run(Controller& controller) const {
  const std::shared_ptr<const sm::View> view = controller.daemon().manager().view();
  const sm::Subnet& subnet = view->subnet();
  sm::PortIndex source;
  sm::PortIndex destination;
  const auto find_ends = [&](const std::stop_token&) {
    source = find_route_end(*view, from);
    destination = find_route_end(*view, to);
    return Reply();
  };
  vendor::Task<Reply> finding = controller.beside_reactor(find_ends);
  if (const Reply refusal = co_await finding; refusal.is_refusal) co_return refusal;

  // Any LID of an LMC range may be asked for, and each has a route of its own.
  const std::uint64_t number = parse_number(to).value_or(0);
  const bool is_by_lid = number <= kLastUnicastLid.value && view->find_endport(lid_at(number)) == destination;
  const Lid lid = is_by_lid ? lid_at(number) : subnet[destination].lid;
  std::vector<sm::PortIndex> exits;
  const auto limits = view->trace(source, lid, &exits);
  if (!limits)
    co_return failure(
        fmt::format("no route leads from {} to {}", subnet.name(source), subnet.name(destination)));

  json::object route;
  route["from"] = describe_end(subnet, source);
  route["to"] = describe_end(subnet, destination);
  route["from_lid"] = subnet[source].lid.value;
  route["to_lid"] = lid.value;
  const std::optional<PKey> pkey = sm::common_pkey(subnet[source], subnet[destination]);
  route["pkey"] = pkey ? json::value(text_of(partition_of(*pkey))) : json::value();
  route["sl"] =
      usual_sl(*view, controller.daemon().path_policy(), source, destination, pkey.value_or(kDefaultPKey))
          .value;
  route["mtu"] = wire::bytes_of(limits->mtu);
  route["gbps"] = in_gbps(limits->rate);
  json::array& hops = route["hops"].emplace_array();
  for (const sm::PortIndex exit : exits) hops.push_back(describe_hop(subnet, exit));
  co_return success(std::move(route));
}

}  // namespace ibsmd::control
