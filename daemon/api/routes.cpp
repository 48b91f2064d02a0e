#include "daemon/api/routes.hpp"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <fmt/format.h>

#include "daemon/api/ufm.hpp"
#include "daemon/commands/commands.hpp"

namespace ibsmd::api {
namespace {

using control::Grounds;
using control::Refusal;

// One that takes a path would read or write the SM's own files.
template <class Query>
std::optional<Call> call_for_query(Query query, const Target& target) {
  Call call;
  std::map<std::string, std::string> unknown = target.query;
  bool takes_path = false;
  control::for_each_parameter(query,
                              [&]<class Member>(const Member&, std::string_view spelling, std::string_view) {
                                const std::string name = control::name_in_request(spelling);
                                takes_path |= std::is_same_v<Member, control::Path>;
                                if (std::is_same_v<Member, control::Upload> || unknown.erase(name) == 0)
                                  return;
                                if (!std::is_same_v<Member, bool> || target.has_flag(name))
                                  call.arguments[name] = target.query.at(name);
                              });
  if (takes_path) return std::nullopt;
  if (!unknown.empty())
    throw Refusal("{} has no parameter '{}'", Query::kUsage.name, control::printable(unknown.begin()->first));
  call.arguments["command"] = Query::kUsage.name;
  return call;
}

std::optional<Call> route_query(const Target& target) {
  const std::string name = fmt::format("{}", fmt::join(std::span(target.path).subspan(2), " "));
  std::optional<Call> call;
  control::command::for_each<control::command::Queries>([&]<class Query>(Query query) {
    if (Query::kUsage.name == name) call = call_for_query(std::move(query), target);
  });
  return call;
}

Status status_for(Grounds grounds) {
  if (grounds == Grounds::kMissing) return Status::kNotFound;
  return grounds == Grounds::kPassing ? Status::kUnavailable : Status::kBadRequest;
}

}  // namespace

std::variant<Call, Response> route(const Request& request) {
  // A browser would add its user's credentials to any page's request.
  if (request.is_from_web_page)
    return error_response(Status::kBadRequest, "the API takes no requests from web pages");
  try {
    const Target target(request.target);
    const std::vector<std::string>& path = target.path;
    std::optional<Call> call;
    if (path.size() > 2 && path[0] == "api" && path[1] == "v1") {
      if (request.method != "GET")
        return error_response(Status::kMethodNotAllowed, "only GET is served under /api/v1");
      call = route_query(target);
    } else if (path.size() > 2 && (path[0] == "ufmRest" || path[0] == "ufmRestV3")) {
      call = route_for_ufm_client(request, target);
    }
    if (call) return std::move(*call);
    return error_response(Status::kNotFound, "the API has no such method and path; see its openapi.yaml");
  } catch (const Refusal& refusal) {
    return error_response(Status::kBadRequest, refusal.what());
  }
}

Response respond(const Call& call, control::Reply reply) {
  if (reply.is_refusal) {
    if (reply.grounds == Grounds::kMissing && call.is_empty_if_missing) return {Status::kOk, "{}"};
    const Status status = status_for(reply.grounds);
    return {status, control::line_of(std::move(reply))};
  }
  if (call.is_change) {
    // UFM's clients judge by the status alone, and would hand the host on.
    boost::json::object result = boost::json::parse(reply.json).as_object();
    if (result.at("problem_count") != 0) {
      result["error"] =
          "the change stands, but is not yet stored, mirrored or in every port; repeat the request";
      return {Status::kUnavailable, boost::json::serialize(result)};
    }
  }
  if (!call.reshape) return {Status::kOk, std::move(reply.json)};
  return {Status::kOk, boost::json::serialize(call.reshape(boost::json::parse(reply.json).as_object()))};
}

}  // namespace ibsmd::api
