#pragma once

#include <gmock/gmock.h>

#include "daemon/problems.hpp"
#include "tests/simulation/cluster.hpp"
#include "vendor/topology/generators.hpp"

namespace ibsmd::support {

// Eight hosts, two on each leaf. SMs run on h0 and h7, which belong to no tenant.
struct Tenancy : testing::Test {
  using KeyTables = std::map<std::string, std::vector<PKey>>;
  static constexpr PKey kRedKey{0x10};
  static constexpr PKey kBlueKey{0x20};

  static config::Config ranked(std::uint8_t priority) { return {.election = {.priority = priority}}; }
  static config::Partition partition_of_hosts(PKey key, const std::string& pattern) {
    return {.key = key, .members = {{{.descriptions = {pattern}}, config::Membership::kFull}}};
  }
  static config::Config with_tenants(std::uint8_t priority, const std::string& red = "h[123]") {
    config::Config config = ranked(priority);
    config.partitions.list = {partition_of_hosts(kRedKey, red), partition_of_hosts(kBlueKey, "h[45]")};
    return config;
  }
  static std::string problems_of(Manager& manager) {
    std::string lines;
    for (const daemon::Problem& problem : find_problems(manager.daemon()))
      lines += fmt::format("{}: {}\n", problem.kind, problem.text);
    return lines;
  }

  Manager& start(const config::Config& config, std::string_view node) {
    Manager& manager = cluster.start(config, node);
    cluster.settle();
    return manager;
  }
  void reload(Manager& manager, const config::Config& config) {
    manager.reload(config);
    cluster.settle();
  }
  void kill_and_wipe(Manager& manager, std::string_view node) {
    manager.kill();
    cluster.disk(node).file.reset();
  }
  void expect_to_rule(const Manager& manager) {
    EXPECT_TRUE(cluster.run_until([&] { return manager.has_swept(); })) << manager.log();
    cluster.settle();
    EXPECT_TRUE(manager.is_in(wire::SmState::kMaster)) << manager.log();
  }

  sim::PortRef host(std::string_view name) const { return fabric.endport(name); }
  bool talk(std::string_view one, std::string_view other) const {
    return static_cast<bool>(cluster.judge().can_talk(host(one), host(other)));
  }
  KeyTables tenants_keys() const {
    KeyTables tables;
    for (const std::string name : {"h1", "h2", "h3", "h4", "h5", "h6"}) {
      tables[name] = fabric.port(name).pkeys;
      tables[name + "'s switch port"] = fabric.port(fabric.port(name).peer.value()).pkeys;
    }
    return tables;
  }
  // Fails the test if, after any event from now on, these two can talk.
  void keep_apart(const std::string& one, const std::string& other) {
    cluster.after_each_event = [this, one, other, has_failed = false]() mutable {
      if (!has_failed && talk(one, other)) {
        has_failed = true;
        ADD_FAILURE() << one << " and " << other << " can talk";
      }
    };
  }

  Cluster cluster{sim::fat_tree2(4)};
  sim::Fabric& fabric = cluster.fabric();
};

}  // namespace ibsmd::support
