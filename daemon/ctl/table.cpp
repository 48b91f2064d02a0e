#include "daemon/ctl/table.hpp"

#include <boost/json/serialize.hpp>
#include <fmt/format.h>

namespace ibsmd::ctl {
namespace {

const json::value& field(const json::value& value, const std::string& path) {
  static const json::value kNothing;
  json::error_code error;
  const json::value* const found = value.find_pointer('/' + path, error);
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
  if (value.is_double()) return fmt::format("{:.10g}", value.get_double());
  if (value.is_primitive()) return json::serialize(value);
  std::vector<std::string> parts;
  if (value.is_array()) {
    for (const json::value& item : value.get_array()) parts.push_back(to_json(item));
    return fmt::format("[{}]", fmt::join(parts, ","));
  }
  for (const auto& [name, item] : value.get_object())
    parts.push_back(json::serialize(name) + ':' + to_json(item));
  return fmt::format("{{{}}}", fmt::join(parts, ","));
}

std::string aligned(const std::vector<Row>& rows) {
  std::vector<std::size_t> widths;
  for (const Row& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t at = 0; at < row.size(); ++at) widths[at] = std::max(widths[at], row[at].size());
  }
  std::string result;
  for (const Row& row : rows) {
    for (std::size_t at = 0; at + 1 < row.size(); ++at) result += fmt::format("{:{}}  ", row[at], widths[at]);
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

}  // namespace ibsmd::ctl
