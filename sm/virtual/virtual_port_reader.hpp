#pragma once

#include "sm/lid/lid_assignment.hpp"
#include "sm/sweep/dirty_set.hpp"
#include "sm/virtual/device_kinds.hpp"

namespace ibsmd::sm {

// Keeps the subnet's virtual ports true to what the adapters say. A host that fails here is only noted, and
// read again at the next light sweep: its physical port must not suffer for an experimental feature.
class VirtualPortReader {
 public:
  VirtualPortReader(Context& context, DirtySet& dirty, const GuidToLid& known_ports)
      : context_(context),
        subnet_(context.subnet),
        dirty_(dirty),
        known_ports_(known_ports),
        kinds_(context) {}

  // Reads the hosts that are new, have restarted or are dirty. True if anything differs.
  vendor::Task<bool> read();
  bool has_work() const { return is_poll_due_ || !dirty_.virtual_hosts.empty(); }
  // Traps may be lost, so the next read() asks every host whether a state has changed, and audits some.
  void plan_poll() { is_poll_due_ = !hosts_.empty(); }
  void distrust_everything();

  void fail(PortIndex host, std::string complaint);
  bool has_failed(PortIndex host) const;
  // Once in each sweep.
  void note_problems();
  // Whether or not they are managed.
  std::size_t capable_ports() const { return capable_ports_; }

 private:
  struct Host {
    std::uint32_t incarnation = 0;
    bool is_stale = true;
    std::string complaint;
  };

  bool is_on() const { return context_.config.subnet.virtual_ports == config::VirtualPorts::kExperimental; }
  std::vector<PortIndex> find_due_hosts(const std::vector<PortIndex>& capable);
  vendor::Task<> read_host(PortIndex port);
  vendor::Task<vendor::SmpReply<wire::VirtualizationInfo>> acknowledge(PortIndex port,
                                                                       wire::VirtualizationInfo info);
  vendor::Task<std::optional<std::vector<VirtualPort>>> read_all(PortIndex port, std::uint16_t top_index);
  vendor::Task<std::optional<VirtualPort>> read_one(PortIndex port, std::uint16_t index);
  vendor::Task<std::optional<PKeyTable>> read_pkeys(PortIndex host, const VirtualPort& port);
  void record(PortIndex port, std::vector<VirtualPort> found);
  void judge_standings();

  Context& context_;
  Subnet& subnet_;
  DirtySet& dirty_;
  const GuidToLid& known_ports_;
  DeviceKinds kinds_;
  std::map<Guid, Host> hosts_;  // by port GUID
  std::size_t capable_ports_ = 0;
  std::size_t polls_ = 0;
  bool is_poll_due_ = false;
  bool has_news_ = false;
  bool has_told_of_feature_ = false;
};

}  // namespace ibsmd::sm
