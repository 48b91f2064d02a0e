#include "daemon/control/message.hpp"

#include <charconv>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

namespace ibsmd::control {
namespace {

// A message may quote any bytes, and JSON must be UTF-8.
std::string as_json(const json::value& value) { return printable(json::serialize(value), R"(\\x)"); }

Arguments parse_line(std::string_view line) {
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

}  // namespace

Arguments parse_request(std::string_view request) {
  const std::string_view line = request.substr(0, request.find('\n'));
  Arguments arguments = parse_line(line);
  if (const auto upload = arguments.find("upload"); upload != arguments.end()) {
    const std::string_view bytes = request.substr(std::min(line.size() + 1, request.size()));
    if (parse_number(upload->second) != bytes.size())
      throw Refusal("the file has not arrived whole; it may have at most {} MiB", kUploadLimit >> 20);
    upload->second = bytes;
  }
  return arguments;
}

std::size_t upload_size(std::string_view line) {
  try {
    const std::uint64_t size = parse_number(parse_line(line)["upload"]).value_or(0);
    return size <= kUploadLimit ? size : 0;
  } catch (const Refusal&) {
    return 0;
  }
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

Reply failure(std::string_view reason, Grounds grounds) {
  return {as_json(json::value(reason)), true, grounds};
}

std::optional<std::uint64_t> parse_number(std::string_view text) {
  const bool is_hex = text.starts_with("0x");
  if (is_hex) text.remove_prefix(2);
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, is_hex ? 16 : 10);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

void Listing::add(const json::value& item) {
  if (!json_.ends_with('[')) json_ += ',';
  json_ += as_json(item);
}

Reply success(Listing listing) { return {std::move(listing.json_ += "]}")}; }

}  // namespace ibsmd::control
