#pragma once

// Reading a reply, and laying it out. A `path` is a field's name, or several with slashes between them.

#include <string>
#include <vector>

#include <boost/json/value.hpp>

#include "vendor/text/encoding.hpp"

namespace ibsmd::control {

namespace json = boost::json;
using ibsmd::text::printable;

// Whether it is there, and not null.
bool has(const json::value& value, const std::string& path);
// Safe for a terminal. A list has commas, a link's end is "leaf1[6]", and nothing is "-".
std::string text(const json::value& value, const std::string& path);
// Zero or empty if it is not there.
double number(const json::value& value, const std::string& path);
const json::array& list(const json::value& value, const std::string& path);

// As json::serialize, but with 0.25 for its 2.5E-1.
std::string to_json(const json::value& value);

using Row = std::vector<std::string>;
std::string aligned(const std::vector<Row>& rows);

struct Column {
  std::string heading;
  std::string path;
};
std::string table(const json::array& items, const std::vector<Column>& columns);

}  // namespace ibsmd::control
