#include "daemon/control/tenants/host_finder.hpp"

#include "config/text.hpp"

namespace ibsmd::control {
namespace {

// After 0x, or else as sixteen digits with or without colons.
std::optional<Guid> parse_guid(std::string_view word) {
  constexpr std::size_t kGuidDigits = 16;
  std::string digits = config::lower_case(word);
  std::erase(digits, ':');
  const auto number = digits.starts_with("0x")       ? parse_number(digits)
                      : digits.size() == kGuidDigits ? parse_number("0x" + digits)
                                                     : std::nullopt;
  if (number == 0) throw Refusal("no port can have the GUID '{}'", word);
  return number ? std::optional(Guid(*number)) : std::nullopt;
}

std::vector<std::string> each_host(const Words& words) {
  constexpr std::size_t kMostHostsInCommand = 65536;
  std::vector<std::string> hosts;
  for (const std::string& word : words) {
    // A description may have a space, which in a hostlist would part two names.
    const bool is_list = word.find_first_of("[,") != std::string::npos;
    std::ranges::copy(is_list ? expand_hosts(word) : Words{word}, std::back_inserter(hosts));
    if (hosts.size() > kMostHostsInCommand)
      throw Refusal("a command takes at most {} hosts", kMostHostsInCommand);
  }
  return hosts;
}

[[noreturn]] void refuse_as_unknown(std::string_view host) {
  throw Refusal(
      "no host in the fabric is called '{}', and nothing was changed; see `ibsmctl nodes`, or give its port "
      "GUID",
      host);
}

}  // namespace

HostPorts HostFinder::in_fabric(const Words& hosts) {
  HostPorts ports;
  for (const std::string& host : each_host(hosts)) {
    HostPorts found = find_in_fabric(host);
    if (found.empty()) refuse_as_unknown(host);
    ports.merge(found);
  }
  return ports;
}

HostPorts HostFinder::among_members(const std::set<PKey>& keys, const Words& hosts) {
  text::NameIndex stored_names;
  std::multimap<std::string_view, Guid> stored_servers;
  std::vector<Guid> nameless;
  for (const auto& [port, member] : tenants_.members) {
    const auto is_meant = [&](const daemon::Membership& one) {
      return keys.contains(one.key) && tenants_.counts(one);
    };
    if (std::ranges::none_of(member.memberships, is_meant)) continue;
    stored_names.add(port.value, member.name, member.name, false);
    stored_servers.emplace(text::server_name(member.name), port);
    if (member.name.empty()) nameless.push_back(port);
  }
  const auto was_member = [this](const std::string& host) {
    return std::ranges::any_of(tenants_.members, [&](const auto& entry) {
      return entry.second.name == host || text::server_name(entry.second.name) == host;
    });
  };
  HostPorts ports;
  for (const std::string& host : each_host(hosts)) {
    HostPorts found;
    for (const std::size_t port : parse_guid(host) ? std::vector<std::size_t>() : stored_names.find(host))
      found[Guid(port)] = tenants_.members.at(Guid(port)).name;
    for (auto [at, end] = stored_servers.equal_range(host); at != end; ++at)
      found[at->second] = tenants_.members.at(at->second).name;
    if (found.empty()) {
      found = find_in_fabric(host);
    } else {
      check_is_one_host(host, found, nameless);
    }
    // A removal may be repeated after the host has been switched off.
    if (found.empty() && (keys.size() > 1 || !was_member(host))) refuse_as_unknown(host);
    ports.merge(found);
  }
  return ports;
}

void HostFinder::check_is_one_host(const std::string& host, const HostPorts& stored,
                                   const std::vector<Guid>& nameless) const {
  const sm::Subnet& subnet = view_.subnet();
  std::map<std::string_view, sm::NodeIndex> nodes;
  for (const auto& [guid, name] : stored) {
    const auto port = subnet.find_endport(guid);
    if (port && nodes.try_emplace(name, subnet[*port].node).first->second != subnet[*port].node)
      throw Refusal("two members were added as '{}', and nothing was changed; give the port GUID", name);
  }
  for (const Guid guid : nameless) {
    const auto port = subnet.find_endport(guid);
    if (port && !subnet.is_virtual(*port) && text::server_name(subnet.name(subnet[*port].node)) == host)
      throw Refusal(
          "{} was added by GUID, and now calls itself '{}' too; nothing was changed, so give the port GUIDs",
          guid, host);
  }
}

HostPorts HostFinder::find_in_fabric(const std::string& host) {
  const sm::Subnet& subnet = view_.subnet();
  HostPorts ports;
  if (const std::optional<Guid> guid = parse_guid(host)) {
    const auto port = subnet.find_endport(*guid);
    const auto node = port ? subnet[*port].node : subnet.find_node(*guid);
    if (node) add_ports_of(*node, ports);
    // A virtual port does not answer to its host's name.
    if (port || !node) return {{*guid, ports[*guid]}};
    return ports;
  }
  // A number is no LID here: those change hands.
  if (!names_) {
    names_.emplace(subnet);
    for (const sm::NodeIndex node : subnet.nodes()) {
      if (!subnet[node].is_switch())
        servers_[std::string(text::server_name(subnet.name(node)))].push_back(node);
    }
  }
  // A stranger that has the very name must not hide the server's own adapters.
  std::vector<sm::NodeIndex> nodes = names_->find(host);
  for (const sm::NodeIndex adapter : servers_[host]) {
    if (std::ranges::count(nodes, adapter) == 0) nodes.push_back(adapter);
  }
  if (nodes.size() > 1 && !names_->are_one_server(nodes)) refuse_as_ambiguous(subnet, host, nodes);
  for (const sm::NodeIndex node : nodes) add_ports_of(node, ports);
  return ports;
}

void HostFinder::add_ports_of(sm::NodeIndex node, HostPorts& ports) const {
  const sm::Subnet& subnet = view_.subnet();
  if (subnet[node].is_switch())
    throw Refusal("{} is a switch, and a tenant has only hosts", subnet.name(node));
  for (std::size_t number = 1; number <= subnet[node].port_count(); ++number) {
    const sm::Port& port = subnet[subnet.port_at(node, number)];
    if (port.is_endport()) ports[port.guid] = subnet.name(node);
  }
}

}  // namespace ibsmd::control
