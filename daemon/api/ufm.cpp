#include "daemon/api/ufm.hpp"

#include <boost/json/parse.hpp>
#include <fmt/format.h>

#include "config/text.hpp"
#include "daemon/api/ufm_replies.hpp"
#include "daemon/version/version.hpp"

namespace ibsmd::api {
namespace {

namespace json = boost::json;
using control::Refusal;

// In hexadecimal, with or without 0x. It is never taken for a tenant's name.
std::string checked_number(std::string_view what, std::string_view text, std::size_t most_digits) {
  std::string digits = config::lower_case(text);
  if (digits.starts_with("0x")) digits.erase(0, 2);
  if (digits.size() > most_digits || !control::parse_number("0x" + digits))
    throw Refusal("{} cannot be '{:.40}'; write up to {} hexadecimal digits", what, control::printable(text),
                  most_digits);
  return "0x" + digits;
}

std::string checked_pkey(std::string_view text) { return checked_number("a pkey", text, 4); }

// A request's JSON. Each function throws Refusal.
class Body {
 public:
  explicit Body(std::string_view text) {
    json::error_code error;
    fields_ = json::parse(text, error);
    if (error) throw Refusal("the body is not JSON: {}", error.message());
    if (!fields_.is_object()) throw Refusal("the body must be a JSON object");
  }

  std::string pkey() const { return checked_pkey(text("pkey")); }

  // One on each line.
  std::string guids() const {
    const json::value* const guids = find("guids");
    if (guids == nullptr || !guids->is_array()) throw Refusal("guids must be an array");
    std::string lines;
    for (const json::value& guid : guids->get_array()) {
      if (!guid.is_string()) throw Refusal("each of guids must be a string");
      lines += checked_number("a GUID", guid.get_string(), 16) + '\n';
    }
    return lines;
  }

  bool is_limited() const {
    const std::string membership =
        find("membership") != nullptr ? config::lower_case(text("membership")) : "full";
    if (membership != "full" && membership != "limited") throw Refusal("membership must be full or limited");
    return membership == "limited";
  }

  bool flag(std::string_view name, bool otherwise) const {
    const json::value* const value = find(name);
    if (value != nullptr && !value->is_bool()) throw Refusal("{} must be true or false", name);
    return value != nullptr ? value->get_bool() : otherwise;
  }

  std::optional<double> number(std::string_view name) const {
    const json::value* const value = find(name);
    if (value != nullptr && !value->is_number()) throw Refusal("{} must be a number", name);
    return value != nullptr ? std::optional(value->to_number<double>()) : std::nullopt;
  }

 private:
  const json::value* find(std::string_view name) const {
    const json::value* const value = fields_.get_object().if_contains(name);
    return value != nullptr && !value->is_null() ? value : nullptr;
  }

  std::string_view text(std::string_view name) const {
    if (find(name) == nullptr || !find(name)->is_string()) throw Refusal("{} must be a string", name);
    return find(name)->get_string();
  }

  json::value fields_;
};

Call add_members(const Body& body, bool replaces) {
  Call call{{{"command", "tenant add"},
             {"tenant", body.pkey()},
             {"hosts", body.guids()},
             {"create", ""},
             {"shared", ""}}};
  if (replaces) call.arguments["replace"];
  if (body.is_limited()) call.arguments["limited"];
  if (!body.flag("index0", false)) call.arguments["no-index0"];
  if (!body.flag("ip_over_ib", true)) call.arguments["no-ipoib"];
  return call;
}

Call remove_members(std::string pkey, std::string guids) {
  return {.arguments = {{"command", "tenant remove"},
                        {"tenant", std::move(pkey)},
                        {"hosts", std::move(guids)},
                        {"as-ufm", ""}},
          .is_empty_if_missing = true};
}

Call set_qos(const Body& body) {
  Call call{{{"command", "tenant set"}, {"tenant", body.pkey()}}};
  if (const auto kibibytes = body.number("mtu_limit"))
    call.arguments["mtu"] = control::text_of(*kibibytes * 1024);
  if (const auto sl = body.number("service_level")) call.arguments["sl"] = control::text_of(*sl);
  if (const auto gbps = body.number("rate_limit")) call.arguments["rate"] = control::text_of(*gbps);
  return call;
}

Call show_partitions(const Target& target, const std::optional<std::string>& pkey) {
  const PartitionParts parts{target.has_flag("guids_data"), target.has_flag("qos_conf")};
  Call call{.arguments = {{"command", "tenant list"}}, .is_empty_if_missing = true};
  if (!pkey) {
    if (parts.has_guids) call.arguments["members"];
    call.reshape = std::bind_front(ufm_partitions, parts);
  } else if ((control::parse_number(*pkey).value() | 0x8000) == kDefaultPKey.value) {
    call.reshape = [parts](const json::object&) { return ufm_default_partition(parts); };
  } else {
    call.arguments["tenant"] = *pkey;
    call.reshape = [parts](const json::object& result) {
      return ufm_partition(parts, result.at("tenants").at(0));
    };
  }
  return call;
}

// `rest` follows /resources/pkeys.
std::optional<Call> route_for_pkeys(const Request& request, const Target& target,
                                    std::span<const std::string> rest) {
  const std::string& method = request.method;
  if (rest.empty() && method == "GET") return show_partitions(target, std::nullopt);
  if (rest.empty() && (method == "POST" || method == "PUT"))
    return add_members(Body(request.body), method == "PUT");
  if (rest.size() == 1 && rest[0] == "qos_conf" && method == "PUT") return set_qos(Body(request.body));
  if (rest.size() == 1 && method == "GET") return show_partitions(target, checked_pkey(rest[0]));
  if (rest.size() == 1 && method == "DELETE")
    return Call{{{"command", "tenant delete"}, {"tenant", checked_pkey(rest[0])}}};
  if (rest.size() != 3 || rest[1] != "guids" || method != "DELETE") return std::nullopt;
  std::string guids;
  for (const std::string_view guid : config::split(rest[2], ","))
    guids += checked_number("a GUID", guid, 16) + '\n';
  return remove_members(checked_pkey(rest[0]), guids);
}

std::optional<Call> find_ufm_call(const Request& request, const Target& target) {
  const std::string place = target.path[1] + '/' + target.path[2];
  if (place == "resources/pkeys") return route_for_pkeys(request, target, std::span(target.path).subspan(3));
  if (target.path.size() != 3) return std::nullopt;
  if (place == "actions/remove_guids_from_pkey" && request.method == "POST") {
    const Body body(request.body);
    return remove_members(body.pkey(), body.guids());
  }
  if (request.method != "GET") return std::nullopt;
  if (place == "app/ufm_version" || place == "app/smconf")
    return Call{.reshape = [part = target.path[2]](const json::object& result) { return result.at(part); }};
  if (place != "resources/ports") return std::nullopt;
  if (target.query.contains("sys_type") && config::lower_case(target.query.at("sys_type")) != "computer")
    throw Refusal("only sys_type=Computer is served; the other ports are at /api/v1/ports");
  return Call{.arguments = {{"command", "ports"}, {"hosts", ""}}, .reshape = ufm_ports};
}

}  // namespace

std::optional<Call> route_for_ufm_client(const Request& request, const Target& target) {
  std::optional<Call> call = find_ufm_call(request, target);
  // These clients know of one server, so a standby must not pass for it.
  if (!call) return call;
  call->needs_master = true;
  call->is_change = request.method != "GET";
  return call;
}

control::Reply describe_manager(const config::Config& config) {
  const auto shown = [&](Key key) {
    return config.api.reveals_keys ? fmt::format("{:#018x}", key.value) : "hidden";
  };
  json::object result;
  result["ufm_version"] =
      control::wrapped("ufm_release_version", json::value("ibsmd-" + std::string(version())));
  result["smconf"] = {{"subnet_prefix", fmt::format("{:#018x}", config.subnet.prefix)},
                      {"m_key", shown(config.keys.m_key)},
                      {"sm_key", shown(config.keys.sm_key)},
                      {"sa_key", shown(config.keys.sa_key)},
                      {"m_key_per_port", config.keys.m_key_per_port}};
  return control::success(std::move(result));
}

}  // namespace ibsmd::api
