#pragma once

// A flow returns what it has seen to be right, or throws what verdict.hpp declares.

#include <random>

#include "osmtest/fabric.hpp"
#include "osmtest/sa_client.hpp"

namespace ibsmd::osmtest {

// What the flows share.
struct Trial {
  Trial(Session& open_session, const Options& chosen);

  const Station& self() const { return fabric.self(); }
  // The key that Linux gives to ib0 and to connections through it.
  PKey first_pkey() const;
  // Up to options.sample of the stations that qualify, in random order.
  std::vector<const Station*> sample(const std::function<bool(const Station&)>& qualifies);
  std::vector<const Station*> sample_visible();
  // Other hosts that this port can talk to in the partition.
  std::vector<const Station*> sample_peers(PKey partition);

  Session& session;
  Options options;
  Fabric fabric;
  SaClient sa;
  std::mt19937_64 random;
};

std::string check_fabric(Trial& trial);
std::string check_class_info(Trial& trial);
std::string check_sm_info(Trial& trial);
std::string check_nodes(Trial& trial);
std::string check_ports(Trial& trial);
std::string check_links(Trial& trial);
std::string check_switches(Trial& trial);
std::string check_pkeys(Trial& trial);

std::string check_paths(Trial& trial);
std::string replay_ipoib_path(Trial& trial);
std::string replay_rdma_cm(Trial& trial);

std::string replay_ipoib_broadcast(Trial& trial);
std::string replay_ipoib_groups(Trial& trial);
std::string check_multicast(Trial& trial);
std::string check_events(Trial& trial);
std::string check_services(Trial& trial);

}  // namespace ibsmd::osmtest
