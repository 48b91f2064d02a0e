#pragma once

#include "tests/support/client.hpp"

namespace ibsmd::chaos {

// Another make of SM with its stock settings, standing by on a tenant's host. As master it would open the
// fabric.
class Stranger {
 public:
  Stranger(support::World& world, sim::PortRef place);
  Stranger(const Stranger&) = delete;
  Stranger& operator=(const Stranger&) = delete;

  bool was_handed_the_subnet() const { return was_handed_the_subnet_; }

 private:
  void answer(const vendor::Message& request);

  support::Client client_;
  Guid guid_;
  bool was_handed_the_subnet_ = false;
};

}  // namespace ibsmd::chaos
