#pragma once

#include "daemon/state/storage.hpp"
#include "sa/mirror/archivist.hpp"

namespace ibsmd::daemon {

// Keeps storage in step with the archive, writing beside the reactor. A disk that fails is reported and
// tried again; it stops nothing.
class StateWriter {
 public:
  StateWriter(vendor::Reactor& reactor, Storage& storage, sa::Archive& archive, sa::Archivist& archivist,
              Log& log);

  // Ends when all that has changed so far is written, or has failed to be.
  vendor::Task<> flush();
  // Empty while the last write has succeeded.
  const std::string& error() const { return error_; }

 private:
  vendor::Task<> keep_writing();
  vendor::Task<> write();

  vendor::Reactor& reactor_;
  Storage& storage_;
  sa::Archive& archive_;
  sa::Archivist& archivist_;
  Log& log_;
  sa::Archive::Generation written_;
  sa::Archive::Generation attempted_;
  std::string error_;
  vendor::Signal hurry_;
  vendor::Task<> writing_;
};

}  // namespace ibsmd::daemon
