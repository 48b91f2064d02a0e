#pragma once

#include "sm/program/lft_programmer.hpp"
#include "sm/program/mft_programmer.hpp"
#include "sm/program/pkey_tables.hpp"
#include "sm/sweep/dirty_set.hpp"

namespace ibsmd::sm {

// Only differences are ever sent, so a table that changes behind our back would stay wrong for good.
// This reads back one switch at a time, with its hosts, and has whatever is wrong programmed again.
class Audit {
 public:
  Audit(Context& context, DirtySet& dirty, const LftProgrammer& tables, const MftProgrammer& multicast,
        const PKeyTables& pkeys)
      : context_(context),
        subnet_(context.subnet),
        dirty_(dirty),
        tables_(tables),
        multicast_(multicast),
        pkeys_(pkeys) {}

  // The next discovery reads the ports of the switch whose turn it is.
  void take_next_switch();
  // Once nothing is left to program: reads the tables of that switch. True if there is work again.
  vendor::Task<bool> check_tables();
  // Forgets what every switch and host was given, so that it is read and put right.
  void distrust_everything();

 private:
  enum class Finding : std::uint8_t { kSound, kDamaged, kSilent, kInterrupted };

  template <class Block, class ModifierOf, class IsSound>
  vendor::Task<Finding> read_back(PortIndex port, std::size_t blocks, ModifierOf modifier_of,
                                  IsSound is_sound);
  vendor::Task<Finding> check_unicast(NodeIndex node);
  vendor::Task<Finding> check_multicast(NodeIndex node);
  vendor::Task<Finding> check_pkeys(PortIndex port);
  // Those of the switch, and the hosts' that face them.
  std::vector<PortIndex> ports_at(NodeIndex node) const;
  void suspect_ports(NodeIndex node);
  void distrust(NodeIndex node);

  Context& context_;
  Subnet& subnet_;
  DirtySet& dirty_;
  const LftProgrammer& tables_;
  const MftProgrammer& multicast_;
  const PKeyTables& pkeys_;
  ThrottledLog log_{context_.log, context_.reactor.clock()};
  Guid last_taken_;
  bool is_due_ = false;
  std::size_t blocks_checked_ = 0;  // of that switch
  std::size_t blocks_met_ = 0;      // since the last interruption, counting those passed over
};

}  // namespace ibsmd::sm
