// From an HTTP request to a command, and from its reply to a response. No I/O.
#pragma once

#include <variant>

#include "daemon/api/http.hpp"
#include "daemon/control/message.hpp"

namespace ibsmd::api {

struct Call {
  // With none, the result is what describe_manager() gives.
  control::Arguments arguments;
  bool needs_master = false;
  // Without it, the response is the command's own result.
  std::function<boost::json::value(const boost::json::object& result)> reshape;
  bool is_empty_if_missing = false;
  bool is_change = false;
};

// A response, if no command is needed to refuse it.
std::variant<Call, Response> route(const Request& request);
Response respond(const Call& call, control::Reply reply);

}  // namespace ibsmd::api
