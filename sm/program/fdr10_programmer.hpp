#pragma once

#include "sm/program/programmer.hpp"
#include "sm/program/quarantine.hpp"

namespace ibsmd::sm {

// Enables or disables FDR10, which counts when a link next trains. Only links that run at QDR or less are
// asked about: the others have something faster.
class Fdr10Programmer {
 public:
  Fdr10Programmer(Context& context, const Quarantine& quarantine)
      : context_(context), subnet_(context.subnet), quarantine_(quarantine) {}

  vendor::Task<> program();

 private:
  struct Outcome {
    config::Fdr10 wanted = config::Fdr10::kUnchanged;
    std::optional<vendor::SmpVerdict> failure;
    unsigned tries_left = 3;  // A device that never answers must not slow every sweep.
  };

  bool may_have_fdr10(PortIndex port) const;
  vendor::Task<> program_port(PortIndex port);

  Context& context_;
  const Subnet& subnet_;
  const Quarantine& quarantine_;
  PerIncarnation<PortIndex, Outcome> outcomes_{subnet_};
};

}  // namespace ibsmd::sm
