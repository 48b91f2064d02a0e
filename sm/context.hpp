#pragma once

#include "config/config.hpp"
#include "sm/policy/m_keys.hpp"
#include "sm/problems.hpp"
#include "sm/subnet/subnet.hpp"
#include "vendor/vl15_queue.hpp"

namespace ibsmd::sm {

// What the daemon lends to the subnet manager.
struct Services {
  vendor::Reactor& reactor;
  vendor::Dispatcher& dispatcher;
  vendor::Vl15Queue& smps;
  const config::Config& config;
  Log& log;
  const KnownMKeys& m_keys;
};

// What the phases of a sweep share.
struct Context : Services {
  explicit Context(const Services& services) : Services(services), problems(log, reactor.clock()) {}

  Place place(NodeIndex node) const { return {subnet[node].guid(), 0}; }
  Place place(PortIndex port) const { return subnet.place(port); }

  // Runs work(item) for many devices, keeping the queue's total window full.
  template <class Item, class Work>
  vendor::Task<> across_devices(std::vector<Item> items, Work work) {
    return vendor::for_each(reactor, std::move(items), smps.limits().window, work);
  }
  // Runs work(index) on one device, keeping its own window full.
  vendor::Task<> within_device(std::size_t count, vendor::IndexedWork work) {
    return vendor::for_each_index(reactor, count, smps.limits().device_window, std::move(work));
  }

  Subnet subnet;
  Problems problems;
  // A port that we had configured names another master, so anything else may have been changed too.
  bool has_seen_intruder = false;
  // Partitions are written, or have been found in the ports.
  bool has_partitions = false;
};

}  // namespace ibsmd::sm
