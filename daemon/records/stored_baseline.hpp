#pragma once

#include "daemon/ha/archive.hpp"
#include "sm/wiring/baseline.hpp"

namespace ibsmd::daemon {

// The baseline as an archive holds it, which is small enough to copy for a job.
struct StoredBaseline {
  static StoredBaseline of(const sm::Baseline& baseline);
  static StoredBaseline in(const Archive& archive);

  // What makes no sense is left out, and is learnt again.
  sm::Baseline decode() const;
  void put_into(Archive& archive) &&;

  // Two chunks, since the long one seldom changes.
  ByteString cables;
  ByteString absences;
};

}  // namespace ibsmd::daemon
