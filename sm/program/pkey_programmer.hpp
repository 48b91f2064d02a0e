#pragma once

#include <set>

#include "sm/program/fitness.hpp"

namespace ibsmd::sm {

// Brings the P_Key tables of endports, and of the switch ports that face them, to what the policy wants.
class PKeyProgrammer {
 public:
  PKeyProgrammer(Context& context, Fitness& fitness) : context_(context), subnet_(context.subnet), fitness_(fitness) {}

  vendor::Task<> program();

 private:
  vendor::Task<> program_endport(PortIndex endport);
  vendor::Task<> program_port(PortIndex port, const std::vector<PKey>& wanted);
  vendor::Task<bool> read_table(PortIndex port);
  vendor::Task<> write_table(PortIndex port, PKeyTable table);
  std::uint32_t modifier(PortIndex port, std::size_t block) const;
  void remember(PortIndex port, PKeyTable table);

  Context& context_;
  Subnet& subnet_;
  Fitness& fitness_;
  // Most ports have one of a few tables, so they share them.
  std::map<PKeyTable, std::shared_ptr<const PKeyTable>> tables_;
};

}  // namespace ibsmd::sm
