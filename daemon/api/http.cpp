#include "daemon/api/http.hpp"

#include "daemon/control/message.hpp"

namespace ibsmd::api {

Response error_response(Status status, std::string_view reason) {
  return {status, control::line_of(control::failure(reason))};
}

}  // namespace ibsmd::api
