#include <boost/json/parse.hpp>

#include "daemon/api/gate.hpp"
#include "daemon/api/request_reader.hpp"
#include "daemon/api/routes.hpp"
#include "tests/fuzz/control.hpp"

namespace ibsmd::fuzz {
namespace {

void require_sound_response(const api::Response& response) {
  boost::json::error_code error;
  boost::json::parse(response.body, error);
  require(!error, "a response is JSON", response.body);
  const std::string bytes = api::bytes_of(response);
  require(bytes.substr(bytes.find("\r\n\r\n") + 4) == response.body,
          "nothing of a request gets into a header", bytes);
}

std::optional<api::Request> read_request(std::string_view input, std::size_t piece) {
  api::RequestReader reader;
  for (std::size_t at = 0; at < input.size() && !reader.is_complete(); at += piece) {
    if (const auto refusal = reader.take(input.substr(at, piece)))
      return require_sound_response(*refusal), std::nullopt;
  }
  return reader.is_complete() ? std::optional(reader.request()) : std::nullopt;
}

}  // namespace

// The bytes of a connection.
void fuzz_api_request(std::string_view input) {
  read_request(input, 7);
  const std::optional<api::Request> request = read_request(input, input.size());
  if (!request) return;
  api::Credentials credentials;
  credentials.add_users("cloud:secret", "users");
  require(
      !credentials.identify(request->authorization) || request->authorization.ends_with("Y2xvdWQ6c2VjcmV0"),
      "only the password admits");
  const auto routed = api::route(*request);
  if (const auto* const response = std::get_if<api::Response>(&routed))
    return require_sound_response(*response);
  const control::Arguments& arguments = std::get<api::Call>(routed).arguments;
  const std::string command = arguments.empty() ? "" : arguments.at("command");
  const bool changes_tenants = command.starts_with("tenant ") && command != "tenant list";
  require(changes_tenants == (request->method != "GET"), "a GET changes nothing, and all else only tenants",
          command);
}

// A control request on each line, to a master whose keys allow tenants.
void fuzz_tenant_commands(std::string_view input) {
  constexpr int kMostRequests = 16;
  const auto disk = std::make_shared<support::MemoryStorage>();
  support::World world(small_fabric());
  Tapped sm(world, world.fabric().endport("h0"), config_with(kWithMKey), disk);
  sm.require_master();
  {
    Console console(sm);
    for (int count = 0; count < kMostRequests && !input.empty(); ++count) {
      const std::string_view line = input.substr(0, input.find('\n'));
      input.remove_prefix(std::min(input.size(), line.size() + 1));
      console.send(R"({"command":"tenant )" + std::string(line) + '}');
      console.require_sound_replies();
    }
  }
  const daemon::Tenants& tenants = sm.daemon().settings().tenancy()->tenants;
  for (const std::string host : {"h1", "h2", "h3"}) {
    const sim::NodePort& port = world.fabric().port(host);
    for (const PKey key : port.pkeys) {
      const bool is_common =
          key == PKey() || key == (tenants.has_closed_fabric ? partition_of(kDefaultPKey) : kDefaultPKey);
      require(is_common || tenants.membership(port.guid, partition_of(key)) != nullptr,
              "a host holds only its tenants' keys", host);
    }
  }
  require(daemon::decode_tenants(daemon::encode_tenants(tenants)) == tenants,
          "tenants are read as they were stored");
  sm.require_clean_stop();
}

}  // namespace ibsmd::fuzz
