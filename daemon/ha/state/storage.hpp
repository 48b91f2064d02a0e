#pragma once

#include <optional>
#include <string>

#include "daemon/ha/bytes.hpp"

namespace ibsmd::daemon {

// A call throws std::runtime_error with one line: the cause and the remedy.
class StoredFile {
 public:
  virtual ~StoredFile() = default;

  // For messages.
  virtual std::string name() const = 0;
  // Nothing if none has been saved.
  virtual std::optional<ByteString> load() = 0;
  // Whatever happens, the old bytes or the new are there afterwards. It is called beside the reactor.
  virtual void save(ByteView bytes) = 0;
  // Keeps the file for inspection, under the name that is returned.
  virtual std::string set_aside() = 0;
};

// What outlasts the process.
class Storage {
 public:
  virtual ~Storage() = default;

  virtual StoredFile& state() = 0;
  // The baseline and the events.
  virtual StoredFile& records() = 0;
  // The view is only a cache, so a failure to save it is no error. Taking it removes it.
  virtual void save_view(ByteView bytes) = 0;
  virtual std::optional<ByteString> take_view() = 0;
  // The text of a file in OpenSM's cache, such as "guid2lid".
  virtual std::optional<std::string> read_opensm_file(std::string_view file_name) = 0;
};

}  // namespace ibsmd::daemon
