#pragma once

#include "tests/simulation/chaos/site.hpp"

namespace ibsmd::chaos {

// Once the faults have stopped, and before any file is read again: nothing acknowledged is lost. Throws a
// Violation.
void check_history(Site& site);

// What must hold once the faults have stopped and the SMs have had their time. It ends by stopping them.
// Throws a Violation.
void check_recovery(Site& site);

}  // namespace ibsmd::chaos
