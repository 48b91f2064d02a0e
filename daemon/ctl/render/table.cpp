#include "daemon/ctl/render/table.hpp"

#include <boost/json/serialize.hpp>
#include <fmt/format.h>

namespace ibsmd::control {
namespace {

const json::value& field(const json::value& value, const std::string& path) {
  static const json::value kNothing;
  json::error_code error;
  // A pointer is slow, and a table may have a million cells.
  const bool is_plain = value.is_object() && path.find('/') == std::string::npos;
  const json::value* const found =
      is_plain ? value.get_object().if_contains(path) : value.find_pointer('/' + path, error);
  return found == nullptr ? kNothing : *found;
}

std::string shown(const json::value& value) {
  if (value.is_string()) return printable(value.get_string());
  if (value.is_bool()) return value.get_bool() ? "yes" : "no";
  if (value.is_number()) return to_json(value);
  if (value.is_object()) return fmt::format("{}[{}]", text(value, "name"), text(value, "port"));
  if (value.is_null()) return "";
  std::vector<std::string> items;
  for (const json::value& item : value.get_array()) items.push_back(shown(item));
  return fmt::to_string(fmt::join(items, ", "));
}

void append_json(const json::value& value, std::string& out) {
  const auto close = [&out](char bracket) {
    out.back() == ',' ? void(out.back() = bracket) : out.push_back(bracket);
  };
  if (value.is_double()) {
    fmt::format_to(std::back_inserter(out), "{:.10g}", value.get_double());
  } else if (value.is_primitive()) {
    out += json::serialize(value);
  } else if (value.is_array()) {
    out += '[';
    for (const json::value& item : value.get_array()) {
      append_json(item, out);
      out += ',';
    }
    close(']');
  } else {
    out += '{';
    for (const auto& [name, item] : value.get_object()) {
      out += json::serialize(name) + ':';
      append_json(item, out);
      out += ',';
    }
    close('}');
  }
}

}  // namespace

bool has(const json::value& value, const std::string& path) { return !field(value, path).is_null(); }

std::string text(const json::value& value, const std::string& path) {
  const std::string result = shown(field(value, path));
  return result.empty() ? "-" : result;
}

double number(const json::value& value, const std::string& path) {
  return has(value, path) ? field(value, path).to_number<double>() : 0;
}

const json::array& list(const json::value& value, const std::string& path) {
  static const json::array kEmpty;
  return has(value, path) ? field(value, path).as_array() : kEmpty;
}

std::string to_json(const json::value& value) {
  std::string written;
  append_json(value, written);
  return written;
}

std::string aligned(const std::vector<Row>& rows) {
  std::vector<std::size_t> widths;
  for (const Row& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t at = 0; at < row.size(); ++at) widths[at] = std::max(widths[at], row[at].size());
  }
  std::string result;
  for (const Row& row : rows) {
    for (std::size_t at = 0; at + 1 < row.size(); ++at)
      result.append(row[at]).append(widths[at] + 2 - row[at].size(), ' ');
    result += row.back() + '\n';
  }
  return result;
}

std::string table(const json::array& items, const std::vector<Column>& columns) {
  std::vector<Row> rows(items.size() + 1);
  for (const Column& column : columns) {
    rows.front().push_back(column.heading);
    for (std::size_t at = 0; at < items.size(); ++at) rows[at + 1].push_back(text(items[at], column.path));
  }
  return aligned(rows);
}

}  // namespace ibsmd::control
