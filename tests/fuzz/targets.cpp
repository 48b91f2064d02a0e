#include "tests/fuzz/targets.hpp"

#include <array>

namespace ibsmd::fuzz {

std::span<const Target> targets() {
  static constexpr std::array kTargets{
      Target{"smp_replies", fuzz_smp_replies, smp_reply_seeds},
      Target{"traps", fuzz_traps, trap_seeds},
      Target{"sa_requests", fuzz_sa_requests, sa_request_seeds},
      Target{"mirror", fuzz_mirror, mirror_seeds},
      Target{"stored_state", fuzz_stored_state, stored_state_seeds},
      Target{"stored_view", fuzz_stored_view, stored_view_seeds},
      Target{"stored_records", fuzz_stored_records, stored_records_seeds},
      Target{"control", fuzz_control},
      Target{"api_request", fuzz_api_request},
      Target{"tenant_commands", fuzz_tenant_commands},
      Target{"yaml", fuzz_yaml, yaml_seeds},
      Target{"opensm_conf", fuzz_opensm_conf, opensm_conf_seeds},
      Target{"partitions_conf", fuzz_partitions_conf},
      Target{"qos_policy_conf", fuzz_qos_policy_conf},
      Target{"line_formats", fuzz_line_formats},
      Target{"topology", fuzz_topology},
      Target{"cabling_plan", fuzz_cabling_plan},
      Target{"hostlist", fuzz_hostlist},
  };
  return kTargets;
}

}  // namespace ibsmd::fuzz
