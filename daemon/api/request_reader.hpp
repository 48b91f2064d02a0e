#pragma once

#include <memory>
#include <optional>

#include "daemon/api/http.hpp"

namespace ibsmd::api {

// Makes one request of a connection's bytes, in whatever pieces they come. No I/O.
class RequestReader {
 public:
  static constexpr std::size_t kLargestHeader = 8192;
  static constexpr std::size_t kLargestBody = std::size_t{1} << 20;

  RequestReader();
  ~RequestReader();
  RequestReader(const RequestReader&) = delete;
  RequestReader& operator=(const RequestReader&) = delete;

  // The refusal, if they are no request or pass a limit. Give it no more after that.
  std::optional<Response> take(std::string_view bytes);
  bool has_header() const;
  bool is_complete() const;
  // As far as it has come.
  Request request() const;

 private:
  struct Parser;

  std::unique_ptr<Parser> parser_;
  std::string unread_;
  std::size_t taken_ = 0;
};

// All that is sent. The connection ends with it.
std::string bytes_of(const Response& response);

}  // namespace ibsmd::api
