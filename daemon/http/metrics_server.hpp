#pragma once

#include "config/config.hpp"
#include "vendor/log.hpp"
#include "vendor/reactor.hpp"

namespace ibsmd::daemon {

// Answers GET /metrics over HTTP, one request to a connection.
class MetricsServer {
 public:
  // Gives a page's next piece at each call, and nothing after the last.
  using Pieces = std::function<std::string()>;

  static constexpr std::size_t kMostConnections = 8;  // one more displaces the idlest
  static constexpr std::size_t kLargestRequest = 4096;
  static constexpr std::chrono::seconds kTimeToAsk{5};
  static constexpr std::chrono::seconds kTimeToRead{60};

  MetricsServer(vendor::Reactor& reactor, Log& log, std::function<Pieces()> open_page);
  ~MetricsServer();
  MetricsServer(const MetricsServer&) = delete;
  MetricsServer& operator=(const MetricsServer&) = delete;

  // Listens where the settings say, or nowhere. A failure is logged and the attempt repeated, for an
  // address on IPoIB may not exist until the subnet is up.
  void configure(const config::Metrics& settings);

 private:
  class Listener;

  vendor::Reactor& reactor_;
  Log& log_;
  std::function<Pieces()> open_page_;
  config::Metrics settings_;
  std::shared_ptr<Listener> listener_;
};

}  // namespace ibsmd::daemon
