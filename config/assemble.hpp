#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "config/draft.hpp"
#include "config/opensm/catalogue.hpp"

namespace ibsmd::config {

// A flag that concerns the configuration.
struct Flag {
  std::string_view names;  // such as "-p,--priority"
  std::string help;
  bool takes_value = true;
  Support support = Support::kHonoured;
};

std::vector<Flag> flags();

struct Inputs {
  std::optional<std::filesystem::path> file;  // YAML or opensm.conf
  std::map<std::string, std::string> flags;   // the text given to each, by Flag::names
  // Where builds of OpenSM keep their files.
  std::vector<std::filesystem::path> opensm_folders{"/etc/opensm", "/etc/rdma", "/usr/local/etc/opensm",
                                                    "/etc/ofa"};
  // Whether to look there for partitions even without an opensm.conf, so that none are lost by oversight.
  bool succeeds_opensm = false;
};

// Reads the file, lays the flags over it, then reads the files that they name. It stops at no mistake.
Draft assemble(const Inputs& inputs);

struct Loaded {
  Config config;
  Mistakes warnings;
};

// Throws Error if the draft has mistakes.
Loaded finish(Draft draft);

}  // namespace ibsmd::config
