#pragma once

#include <map>
#include <string>
#include <vector>

namespace ibsmd::api {

// A request's path and query, decoded.
struct Target {
  // Throws control::Refusal.
  explicit Target(std::string_view text);

  // Whether the query has it, as `true` in either case, as 1, or with no value.
  bool has_flag(const std::string& name) const;

  std::vector<std::string> path;  // without empty parts, so a slash at the end means nothing
  std::map<std::string, std::string> query;
};

}  // namespace ibsmd::api
