#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace ibsmd::api {

enum class Status : std::uint16_t {
  kOk = 200,
  kBadRequest = 400,
  kUnauthorized = 401,
  kNotFound = 404,
  kMethodNotAllowed = 405,
  kRequestTimeout = 408,
  kPayloadTooLarge = 413,
  kTooManyRequests = 429,
  kHeaderTooLarge = 431,
  kUnavailable = 503,
};

struct Request {
  std::string method;
  std::string target;
  std::string authorization;
  bool is_from_web_page = false;
  std::string body;
};

struct Response {
  Status status = Status::kOk;
  std::string body;  // JSON
};

// {"error": "..."}
Response error_response(Status status, std::string_view reason);

}  // namespace ibsmd::api
