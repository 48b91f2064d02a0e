#include "daemon/control/message.hpp"

#include <charconv>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <fmt/chrono.h>

namespace ibsmd::control {
namespace {

// A message may quote any bytes, and JSON must be UTF-8.
std::string as_json(const json::value& value) { return printable(json::serialize(value), R"(\\x)"); }

}  // namespace

Arguments parse_request(std::string_view line) {
  if (line.size() >= kRequestLimit)
    throw Refusal("the request is too long; keep it under {} bytes", kRequestLimit);
  json::error_code error;
  json::parse_options options;
  options.allow_invalid_utf8 = true;
  const json::value parsed = json::parse(line, error, {}, options);
  if (!parsed.is_object()) throw Refusal("the request is not a JSON object");
  Arguments arguments;
  for (const auto& [name, value] : parsed.get_object()) {
    if (!value.is_string()) throw Refusal("the request's {} is not a string", std::string(name));
    arguments.emplace(name, value.get_string());
  }
  return arguments;
}

std::string line_of(Reply reply) {
  reply.json.insert(0, reply.is_refusal ? R"({"error":)" : R"({"result":)");
  return std::move(reply.json += "}\n");
}

json::object wrapped(std::string_view name, json::value value) {
  json::object object;
  object[name] = std::move(value);
  return object;
}

Reply success(json::object result) { return {as_json(std::move(result))}; }

Reply failure(std::string_view reason) { return {as_json(json::value(reason)), true}; }

std::optional<std::uint64_t> parse_number(std::string_view text) {
  const bool is_hex = text.starts_with("0x");
  if (is_hex) text.remove_prefix(2);
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, is_hex ? 16 : 10);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

std::string time_text(WallTime time) {
  const auto milliseconds = std::chrono::floor<std::chrono::milliseconds>(time.time_since_epoch()).count();
  return fmt::format("{:%FT%T}.{:03}Z", fmt::gmtime(milliseconds / 1000), milliseconds % 1000);
}

}  // namespace ibsmd::control
