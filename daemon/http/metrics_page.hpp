#pragma once

#include <memory>

#include "daemon/http/exposition.hpp"
#include "sm/subnet/view.hpp"

namespace ibsmd::daemon {

class Daemon;

// One scrape, in pieces: with series for each port, a large fabric's would hold up the reactor.
class MetricsPage {
 public:
  explicit MetricsPage(const Daemon& daemon);

  // The next piece, or nothing after the last.
  std::string operator()();

 private:
  void write_some_ports();

  const Daemon& daemon_;
  Exposition out_;
  std::shared_ptr<const sm::View> view_;  // null unless there are ports to write
  std::size_t family_ = 0;
  std::uint32_t next_port_ = 0;
};

}  // namespace ibsmd::daemon
