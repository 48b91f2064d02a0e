#pragma once

// Requests and replies, as the commands see them.

#include <boost/json/array.hpp>
#include <boost/json/object.hpp>
#include <boost/json/value.hpp>

#include "daemon/control/controller.hpp"
#include "vendor/text/encoding.hpp"
#include "vendor/text/phrases.hpp"

namespace ibsmd::control {

namespace json = boost::json;

// A request that cannot be met. The text gives the cause, then the remedy.
class Refusal : public std::runtime_error {
 public:
  template <class... Args>
  explicit Refusal(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
  template <class... Args>
  Refusal(Grounds why, fmt::format_string<Args...> format, Args&&... args)
      : Refusal(format, std::forward<Args>(args)...) {
    grounds = why;
  }

  Grounds grounds = Grounds::kRequest;
};

using text::printable;
using text::time_text;

// The control socket's form of each: one line of JSON. The first throws Refusal.
Arguments parse_request(std::string_view request);
std::string line_of(Reply reply);

// An object of one field.
json::object wrapped(std::string_view name, json::value value);
Reply success(json::object result);
Reply failure(std::string_view reason, Grounds grounds = Grounds::kRequest);
inline Reply failure(const Refusal& refusal) { return failure(refusal.what(), refusal.grounds); }

// A result of one long list. Each item is written out as it is added, which takes far less memory.
class Listing {
 public:
  explicit Listing(std::string_view name) : json_(fmt::format(R"({{"{}":[)", name)) {}

  void add(const json::value& item);
  friend Reply success(Listing listing);

 private:
  std::string json_;
};

// Decimal, or hexadecimal after 0x.
std::optional<std::uint64_t> parse_number(std::string_view text);
template <class Value>
std::string text_of(const Value& value) {
  return fmt::format("{}", value);
}
template <class Value>
json::value or_null(const std::optional<Value>& value) {
  return value ? json::value(*value) : json::value();
}
inline double in_seconds(Duration duration) { return std::chrono::duration<double>(duration).count(); }
inline double in_gbps(Rate rate) { return rate.value / 1000.0; }

}  // namespace ibsmd::control
