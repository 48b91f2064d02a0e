#pragma once

#include <map>

#include "config/config.hpp"
#include "config/mistake.hpp"

namespace ibsmd::config {

inline constexpr std::size_t kMostFindings = 1000;

struct Place {
  std::string source;  // a file, or a flag
  int line = 0;
};

// A file that the configuration names. It is read last, since a flag may name another in its place.
struct NamedFile {
  std::filesystem::path path;
  Place named_at;
  bool by_opensm_conf = false;
};

// A configuration that is being put together, and all that is wrong with it so far.
struct Draft {
  Config config;
  bool has_opensm_conf = false;  // the main file is one
  std::optional<NamedFile> partition_file;
  std::optional<NamedFile> qos_policy_file;
  std::optional<NamedFile> roots_file;
  std::optional<NamedFile> node_names_file;
  std::optional<NamedFile> order_file;
  std::optional<NamedFile> compute_ports_file;
  std::optional<NamedFile> io_ports_file;
  std::optional<NamedFile> prefix_routes_file;

  std::map<std::string, Place, std::less<>> places;  // where settings were given, by their keys
  std::vector<Place> partition_sls;                  // where a partition's paths get an SL
  std::vector<Place> policy_sls;                     // where a QoS rule or level gives one

  Mistakes mistakes;
  Mistakes warnings;

  // The key itself, for a setting that was not given.
  Place place_of(std::string_view key) const;
  void refuse(const Place& place, std::string message);
  void warn(const Place& place, std::string message);
  void adopt(const Error& error);
};

// A draft, as the reader of one file sees it.
struct Source {
  Draft& draft;
  std::string name;

  Place at(int line) const { return {name, line}; }
  // Past kMostFindings it throws them as an Error, so that the rest of the file costs no time.
  void refuse(int line, std::string message) const;
  void warn(int line, std::string message) const { draft.warn(at(line), std::move(message)); }
};

}  // namespace ibsmd::config
