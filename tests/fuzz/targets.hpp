#pragma once

#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace ibsmd::fuzz {

using Inputs = std::vector<std::string>;

// A property that an input has broken.
class Violation : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

inline void require(bool holds, std::string_view property, std::string_view evidence = {}) {
  if (!holds) throw Violation("it is not true that " + std::string(property) + "\n" + std::string(evidence));
}

struct Target {
  std::string_view name;
  // Any exception is a failure. The same input always takes the same course.
  void (*run)(std::string_view input);
  // The seeds that read better as code than as files.
  Inputs (*make_seeds)() = nullptr;
};

std::span<const Target> targets();

void fuzz_smp_replies(std::string_view input);
void fuzz_traps(std::string_view input);
void fuzz_sa_requests(std::string_view input);
void fuzz_mirror(std::string_view input);
void fuzz_stored_state(std::string_view input);
void fuzz_stored_view(std::string_view input);
void fuzz_stored_records(std::string_view input);
void fuzz_cabling_plan(std::string_view input);
void fuzz_hostlist(std::string_view input);
void fuzz_control(std::string_view input);
void fuzz_api_request(std::string_view input);
void fuzz_tenant_commands(std::string_view input);
void fuzz_yaml(std::string_view input);
void fuzz_opensm_conf(std::string_view input);
void fuzz_partitions_conf(std::string_view input);
void fuzz_qos_policy_conf(std::string_view input);
void fuzz_line_formats(std::string_view input);
void fuzz_topology(std::string_view input);

Inputs smp_reply_seeds();
Inputs trap_seeds();
Inputs sa_request_seeds();
Inputs mirror_seeds();
Inputs stored_state_seeds();
Inputs stored_view_seeds();
Inputs stored_records_seeds();
Inputs yaml_seeds();
Inputs opensm_conf_seeds();

}  // namespace ibsmd::fuzz
