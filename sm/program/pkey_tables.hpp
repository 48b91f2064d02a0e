#pragma once

#include "sm/policy/partition_policy.hpp"
#include "sm/program/programmer.hpp"
#include "sm/program/quarantine.hpp"

namespace ibsmd::sm {

// Reads and writes single P_Key tables, and keeps Port::pkeys true.
//
// The SA believes Port::pkeys. So a port that may hold more than it should shows there only what it is
// allowed, and is in doubt until it has been read again.
class PKeyTables final : public Audited {
 public:
  PKeyTables(Context& context, Quarantine& quarantine)
      : context_(context), subnet_(context.subnet), quarantine_(quarantine) {}

  bool is_known(PortIndex port) const { return subnet_[port].pkeys && !in_doubt_.contains(port); }
  // What the port held when it last answered. Null if it never has.
  const PKeyTable* last_seen(PortIndex port) const;

  std::vector<ExpectedTable> expected_at(NodeIndex node) const override;

  // Both leave a quarantined port alone, and quarantine one that fails.
  vendor::Task<> read(PortIndex port, const Grant& grant);
  vendor::Task<> write(PortIndex port, PKeyTable table, const Grant& grant);

  void remember(PortIndex port, PKeyTable table);
  void drop_unused();

 private:
  void doubt(PortIndex port, const Grant& grant);
  wire::PKeyBlock meaning_of(PortIndex port, std::size_t block, wire::PKeyBlock reply) const;
  std::shared_ptr<const PKeyTable> share(PKeyTable table);

  Context& context_;
  Subnet& subnet_;
  Quarantine& quarantine_;
  // Most ports have one of a few tables, so they share them.
  std::map<PKeyTable, std::shared_ptr<const PKeyTable>> shared_;
  std::map<PortIndex, std::shared_ptr<const PKeyTable>> in_doubt_;
};

}  // namespace ibsmd::sm
