#include "daemon/api/request_reader.hpp"

#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <fmt/core.h>

namespace ibsmd::api {

namespace http = boost::beast::http;

struct RequestReader::Parser : http::request_parser<http::string_body> {};

RequestReader::RequestReader() : parser_(std::make_unique<Parser>()) {
  parser_->header_limit(kLargestHeader);
  parser_->body_limit(kLargestBody);
}

RequestReader::~RequestReader() = default;

std::optional<Response> RequestReader::take(std::string_view bytes) {
  unread_ += bytes;
  boost::system::error_code error;
  std::size_t used = 0;
  // Beast's limit on the header holds for each piece alone, and it has none on what frames a body.
  while (!error && used < unread_.size() && !is_complete()) {
    const bool is_in_header = !has_header();
    const std::size_t size = parser_->put(boost::asio::buffer(unread_) + used, error);
    used += size;
    taken_ += size;
    if (is_in_header && taken_ > kLargestHeader) error = http::error::header_limit;
    if (taken_ > 2 * kLargestBody) error = http::error::body_limit;
  }
  unread_.erase(0, used);
  // The line that starts a chunk has no limit of its own.
  if (error == http::error::header_limit ||
      (error == http::error::need_more && unread_.size() > kLargestHeader))
    return error_response(Status::kHeaderTooLarge,
                          fmt::format("a header may have at most {} bytes", kLargestHeader));
  if (error == http::error::body_limit)
    return error_response(Status::kPayloadTooLarge,
                          fmt::format("a body may have at most {} bytes", kLargestBody));
  if (error && error != http::error::need_more)
    return error_response(Status::kBadRequest, "this is not an HTTP request: " + error.message());
  return std::nullopt;
}

bool RequestReader::has_header() const { return parser_->is_header_done(); }
bool RequestReader::is_complete() const { return parser_->is_done(); }

Request RequestReader::request() const {
  const auto& message = parser_->get();
  return {message.method_string(), message.target(), message[http::field::authorization],
          message.count(http::field::origin) != 0, message.body()};
}

std::string bytes_of(const Response& response) {
  const auto code = static_cast<unsigned>(response.status);
  return fmt::format(
      "HTTP/1.1 {} {}\r\nContent-Type: application/json\r\nContent-Length: {}\r\nCache-Control: no-store\r\n"
      "X-Content-Type-Options: nosniff\r\n{}Connection: close\r\n\r\n{}",
      code, std::string(http::obsolete_reason(http::int_to_status(code))), response.body.size(),
      response.status == Status::kUnauthorized ? "WWW-Authenticate: Basic realm=\"ibsmd\"\r\n" : "",
      response.body);
}

}  // namespace ibsmd::api
