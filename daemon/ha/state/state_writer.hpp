#pragma once

#include "daemon/ha/archivist.hpp"
#include "daemon/ha/state/storage.hpp"

namespace ibsmd::daemon {

// Keeps a file in step with the archive, writing beside the reactor. A disk that fails is reported and
// tried again; it stops nothing.
class StateWriter {
 public:
  StateWriter(vendor::Reactor& reactor, StoredFile& file, Archive::Scope scope, Archive& archive,
              Archivist& archivist, Log& log);

  // Ends when all that has changed so far is written, or has failed to be.
  vendor::Task<> flush();
  // Empty while the last write has succeeded.
  const std::string& error() const { return error_; }

 private:
  vendor::Task<> keep_writing();
  vendor::Task<> write();

  vendor::Reactor& reactor_;
  StoredFile& file_;
  Archive::Scope scope_;
  Archive& archive_;
  Archivist& archivist_;
  Log& log_;
  Archive::Generation written_;
  Archive::Generation attempted_;
  std::string error_;
  vendor::Signal hurry_;
  vendor::Broadcast has_attempted_;
  vendor::Task<> writing_;
};

}  // namespace ibsmd::daemon
