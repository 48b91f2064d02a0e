#pragma once

#include <gmock/gmock.h>

#include "asking.hpp"
#include "vendor/topology/generators.hpp"

namespace ibsmd::control {

// Good enough for tenants.
inline config::Config with_secret_keys() {
  return {.keys = {.sm_key = Key(0x51), .sa_key = Key(0x5A), .m_key = Key(0x33), .m_key_protection = 2}};
}

// Someone at the master's console.
struct Operator {
  explicit Operator(sim::Topology topology = sim::fat_tree2(8), const config::Config& config = {})
      : cluster(std::move(topology)), master(&cluster.bring_up(config)) {}

  // With its "result" or its "error".
  boost::json::value reply(std::string_view command, Arguments arguments = {}) {
    Log log("control");
    Controller controller(master->daemon(), log);
    arguments["command"] = command;
    auto running = controller.carry_out(std::move(arguments));
    if (!cluster.run_until([&] { return !running.running(); })) throw std::runtime_error("no reply");
    const Reply answer = running.await_resume();
    return boost::json::object{{answer.is_refusal ? "error" : "result", boost::json::parse(answer.json)}};
  }
  boost::json::value ask(std::string_view command, Arguments arguments = {}) {
    const boost::json::value answer = reply(command, std::move(arguments));
    if (!answer.as_object().contains("result")) throw std::runtime_error(serialize(answer));
    return answer.at("result");
  }
  std::string refusal(std::string_view command, Arguments arguments = {}) {
    const boost::json::value answer = reply(command, std::move(arguments));
    return answer.as_object().contains("error") ? std::string(answer.at("error").as_string()) : "none";
  }

  // Each as "KIND: TEXT".
  static std::vector<std::string> lines(const boost::json::value& items) {
    std::vector<std::string> found;
    for (const boost::json::value& item : items.as_array())
      found.push_back(std::string(item.at("kind").as_string()) + ": " +
                      std::string(item.at("text").as_string()));
    return found;
  }
  std::vector<std::string> problems() { return lines(ask("problems").at("problems")); }
  std::vector<std::string> events(Arguments arguments = {}) {
    return lines(ask("events", std::move(arguments)).at("events"));
  }

  sim::Fabric& fabric() { return cluster.fabric(); }
  sim::PortRef at(std::string_view node, PortNumber port) { return fabric().at(node, port); }

  support::Cluster cluster;
  support::Manager* master;
};

// gpu0, gpu1, ... have an adapter on each of `rails` leaves. There are two such units, under two spines.
inline sim::Topology rail_fabric(std::size_t rails, std::size_t servers_per_unit) {
  sim::Topology topology = sim::leaf_spine(2 * rails, 2, servers_per_unit);
  for (std::size_t leaf = 0; leaf < 2 * rails; ++leaf) {
    topology.node(topology.id(fmt::format("leaf{}", leaf))).description =
        fmt::format("MF0;leaf{}:MQM9701/U1", leaf);
    for (std::size_t slot = 0; slot < servers_per_unit; ++slot) {
      topology.node(topology.id(fmt::format("h{}", leaf * servers_per_unit + slot))).description =
          fmt::format("gpu{} mlx5_{}", leaf / rails * servers_per_unit + slot, leaf % rails);
    }
  }
  return topology;
}

inline void set_rate(sim::Topology& topology, std::string_view node, PortNumber port, sim::LinkRate rate) {
  const sim::PortRef near = topology.at(node, port);
  for (const sim::PortRef end : {near, *topology.node(near.node).ports[port].peer})
    topology.node(end.node).ports[end.port].rate = rate;
}

}  // namespace ibsmd::control
