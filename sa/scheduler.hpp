#pragma once

#include <deque>
#include <list>
#include <unordered_map>

#include "sa/records.hpp"
#include "sa/reply_budget.hpp"
#include "vendor/dispatcher.hpp"

namespace ibsmd::sa {

// Admits requests, and shares the reactor's time among their senders.
//
// Each port has a line of its own, and the lines take turns. A query that outlasts its first slice
// becomes a long one. The oldest few of those, from different ports, get a further slice each turn.
// Linux takes the Busy status for a failure, so what does not fit is dropped and left to be retried.
class Scheduler {
 public:
  Scheduler(Context& context, const Keepers& keepers, vendor::Dispatcher& dispatcher);

  void admit(vendor::MadBuffer request);
  // Drops every request.
  void clear();

 private:
  struct Job {
    Job(vendor::MadBuffer buffer, Guid from, TimePoint due)
        : request(std::move(buffer)), sender(from), deadline(due) {}

    vendor::MadBuffer request;
    Guid sender;
    TimePoint deadline;
    std::optional<Query> query;
    Answer answer;
  };
  using Jobs = std::list<Job>;

  struct Line {
    Jobs waiting;
    std::vector<std::uint64_t> long_transactions;
    bool in_rotation = false;
  };

  bool has_room_for(const Line& line) const;
  vendor::Task<> run();
  void serve_lines();
  void serve(Line& line, std::size_t& budget);
  void start(Job& job, const Line& line);
  void serve_long_queries();
  void retire_long_query(Jobs::iterator job);
  bool reply_if_done(Job& job);
  void send(const Job& job, std::span<const std::uint8_t> reply, wire::Status status);
  void review(Guid sender, Line& line);

  Context& context_;
  Keepers keepers_;
  vendor::Dispatcher& dispatcher_;
  vendor::Signal work_;
  std::unordered_map<Guid, Line> lines_;
  std::deque<Guid> rotation_;
  Jobs long_queries_;  // oldest first
  std::size_t pending_ = 0;
  ReplyBudget budget_;
  vendor::Task<> running_;
};

}  // namespace ibsmd::sa
