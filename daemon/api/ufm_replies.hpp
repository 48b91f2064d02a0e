// The commands' results, in the shapes that UFM gives them.
#pragma once

#include <boost/json/value.hpp>

namespace ibsmd::api {

struct PartitionParts {
  bool has_guids = false;
  bool has_qos = false;
};

// From those of `tenant list`.
boost::json::value ufm_partition(PartitionParts parts, const boost::json::value& tenant);
boost::json::value ufm_default_partition(PartitionParts parts);
boost::json::value ufm_partitions(PartitionParts parts, const boost::json::object& result);
// From that of `ports`.
boost::json::value ufm_ports(const boost::json::object& result);

}  // namespace ibsmd::api
