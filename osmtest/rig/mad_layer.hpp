#pragma once

#include <bitset>
#include <chrono>
#include <deque>
#include <map>
#include <mutex>
#include <vector>

#include <infiniband/umad.h>

#include "osmtest/rig/ibsim_link.hpp"
#include "osmtest/rig/smp_loss.hpp"

namespace ibsmd::rig {

// What the kernel does between libibumad and the wire: agents, transaction IDs, retries, timeouts and RMPP.
// ibsim loses no segment, so RMPP goes unacknowledged. A file is a descriptor that epoll accepts, readable
// while it has messages. Failures are negative errno values.
class MadLayer {
 public:
  // Starts a thread that runs until the process ends, so the object must never be destroyed.
  explicit MadLayer(int data_socket);

  int open_file();
  void close_file(int file);
  int add_agent(int file, wire::MadClass mad_class, std::bitset<128> methods);
  void remove_agent(int agent);

  int send(int agent, const ib_mad_addr_t& to, std::span<const std::uint8_t> bytes, int timeout_ms,
           int retries);
  // Returns the agent. `length` is the room after `header`, and becomes the message's length.
  int receive(int file, ib_user_mad* header, int& length);

 private:
  using Bytes = std::vector<std::uint8_t>;
  using Time = std::chrono::steady_clock::time_point;

  struct Agent {
    int file = -1;
    wire::MadClass mad_class{};
    std::bitset<128> methods;
  };

  struct Delivery {
    int agent = 0;
    int status = 0;
    ib_mad_addr_t address{};
    Bytes bytes;
  };

  struct Request {
    int agent = 0;
    ib_mad_addr_t address{};
    Bytes bytes;
    std::chrono::milliseconds timeout{};
    int retries = 0;
    Time deadline;
  };

  [[noreturn]] void pump();
  // Returns the milliseconds until the next deadline, or -1.
  int expire_requests();
  void transmit(const ib_mad_addr_t& to, std::span<const std::uint8_t> bytes);
  void flush();
  void take(const Datagram& datagram);
  std::optional<Bytes> reassemble(const Datagram& segment);
  void route(const ib_mad_addr_t& from, Bytes bytes);
  void deliver(Delivery delivery);

  int socket_;
  int alarm_;  // wakes the pump
  std::mutex mutex_;
  Time next_check_ = Time::max();  // when the pump will wake by itself
  std::map<int, std::deque<Delivery>> files_;
  std::map<int, Agent> agents_;
  std::map<std::uint64_t, Request> requests_;                           // by transaction
  std::map<std::pair<std::uint32_t, std::uint64_t>, Bytes> transfers_;  // by sender and transaction
  std::deque<Datagram> outbox_;
  SmpLoss loss_;
};

}  // namespace ibsmd::rig
