#include "daemon/api/ufm_replies.hpp"

#include <fmt/format.h>

#include "daemon/control/message.hpp"
#include "vendor/text/node_names.hpp"

namespace ibsmd::api {
namespace {

namespace json = boost::json;

// Sixteen digits, with no 0x.
std::string bare_guid(const json::value& guid) { return std::string(guid.as_string().subview(2)); }

}  // namespace

json::value ufm_partition(PartitionParts parts, const json::value& tenant) {
  json::object partition{{"partition", tenant.at("name")}, {"ip_over_ib", tenant.at("ipoib")}};
  if (parts.has_guids) {
    json::array& guids = partition["guids"].emplace_array();
    for (const json::value& member : tenant.at("members").as_array()) {
      guids.push_back(json::object{{"guid", bare_guid(member.at("port_guid"))},
                                   {"index0", member.at("index0")},
                                   {"membership", member.at("membership")}});
    }
  }
  if (parts.has_qos) {
    partition["qos_conf"] = {{"mtu_limit", tenant.at("mtu").to_number<int>() / 1024},
                             {"service_level", tenant.at("sl")},
                             {"rate_limit", tenant.at("gbps")}};
  }
  return partition;
}

// It belongs to the configuration, so it is shown as a new tenant is. Clients take a list without it for an
// error.
json::value ufm_default_partition(PartitionParts parts) {
  const daemon::Tenant usual;
  return ufm_partition(parts, json::object{{"name", "management"},
                                           {"ipoib", usual.has_ipoib},
                                           {"members", json::array()},
                                           {"mtu", bytes_of(usual.mtu)},
                                           {"sl", usual.sl.value},
                                           {"gbps", control::in_gbps(usual.rate)}});
}

json::value ufm_partitions(PartitionParts parts, const json::object& result) {
  json::object partitions;
  partitions["0x7fff"] = ufm_default_partition(parts);
  for (const json::value& tenant : result.at("tenants").as_array())
    partitions[fmt::format("{:#x}", control::parse_number(tenant.at("pkey").as_string()).value())] =
        ufm_partition(parts, tenant);
  if (parts.has_guids || parts.has_qos) return partitions;
  json::array keys;
  for (const auto& entry : partitions) keys.emplace_back(entry.key());
  return keys;
}

json::value ufm_ports(const json::object& result) {
  json::array ports;
  for (const json::value& port : result.at("ports").as_array()) {
    if (port.at("port_guid").is_null()) continue;
    const std::string guid = bare_guid(port.at("port_guid"));
    const std::string_view name = port.at("name").as_string();
    const std::string_view adapter = text::adapter_name(name);
    const int number = port.at("port").to_number<int>();
    const json::value& state = port.at("state");
    ports.push_back(json::object{
        {"guid", guid},
        {"name", fmt::format("{}_{}", guid, number)},
        {"systemID", bare_guid(port.at("system_guid"))},
        {"lid", port.at("lid")},
        {"dname", fmt::format("{}/{}", adapter.empty() ? name : adapter, number)},
        {"system_name", text::server_name(name).empty() ? name : text::server_name(name)},
        {"physical_state",
         port.at("physical_state") == "LinkUp" ? json::value("Link Up") : port.at("physical_state")},
        {"logical_state", state == "Active" || state == "Down" ? state : json::value("Initialize")}});
  }
  return ports;
}

}  // namespace ibsmd::api
