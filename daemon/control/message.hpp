#pragma once

// Requests and replies, as the commands see them.

#include <boost/json/array.hpp>
#include <boost/json/object.hpp>
#include <boost/json/value.hpp>

#include "daemon/control/controller.hpp"
#include "vendor/text/encoding.hpp"

namespace ibsmd::control {

namespace json = boost::json;

// A request that cannot be met. The text gives the cause, then the remedy.
class Refusal : public std::runtime_error {
 public:
  template <class... Args>
  explicit Refusal(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

using text::printable;

// Its values are made printable, so a name matches whether it is typed as it is or as it is shown.
class Request {
 public:
  // Throws Refusal.
  explicit Request(std::string_view line);

  bool has(const std::string& name) const { return parameters_.contains(name); }
  // Empty if it is not given.
  std::string operator[](const std::string& name) const {
    return has(name) ? printable(parameters_.at(name)) : "";
  }
  // As it was given.
  std::optional<std::filesystem::path> path(const std::string& name) const {
    return has(name) ? std::optional<std::filesystem::path>(parameters_.at(name)) : std::nullopt;
  }

 private:
  std::map<std::string, std::string> parameters_;
};

// An object of one field.
json::object wrapped(std::string_view name, json::value value);
Reply success(json::object result);
Reply failure(std::string_view reason);

// Decimal, or hexadecimal after 0x.
std::optional<std::uint64_t> parse_number(std::string_view text);
template <class Value>
std::string text_of(const Value& value) {
  return fmt::format("{}", value);
}
// RFC 3339, in UTC.
std::string time_text(WallTime time);
inline double in_seconds(Duration duration) { return std::chrono::duration<double>(duration).count(); }
inline double in_gbps(Rate rate) { return rate.value / 1000.0; }

}  // namespace ibsmd::control
