#pragma once

#include "osmtest/verdict.hpp"
#include "vendor/clock.hpp"
#include "vendor/port.hpp"
#include "vendor/wire/notice.hpp"

namespace ibsmd::osmtest {

struct Surroundings {
  vendor::Port& port;
  const vendor::Clock& clock;
  // Returns once the port may have something to read, and by the deadline at the latest.
  std::function<void(TimePoint deadline)> wait;
  std::function<bool()> is_interrupted;
};

struct Options {
  Key m_key;
  Key sa_key{1};
  std::size_t sample = 32;  // how many nodes a flow looks at closely
  std::uint64_t seed = 1;   // for the samples, and for the names of what is created
  std::chrono::milliseconds timeout{1000};
  std::chrono::seconds patience{10};  // for a table, and for what an SM does after it has answered
};

// One request at a time on a port. An interruption is thrown between requests, never during one, so that
// nothing is undone before the SA has done it.
class Session {
 public:
  Session(Surroundings surroundings, const Options& options)
      : surroundings_(std::move(surroundings)), options_(options) {}

  // Nothing if it went unanswered.
  std::optional<vendor::Message> ask(const vendor::Address& to, const wire::Mad& request);
  // The same, even after an interruption.
  std::optional<vendor::Message> insist(const vendor::Address& to, wire::Mad request);

  // A Get by directed route. Throws Failure.
  template <class Attribute>
  Attribute read(const wire::DirectedPath& path, std::uint32_t modifier = 0) {
    return Attribute::from(read(path, Attribute::kAttribute, modifier).bytes);
  }

  // Repeats `check` until it stops throwing Failure, or patience runs out.
  void eventually(const std::function<void()>& check);

  // Those that have arrived so far. Each was acknowledged.
  const std::vector<wire::Notice>& reports() const { return reports_; }

 private:
  wire::SmpData read(const wire::DirectedPath& path, wire::AttributeId attribute, std::uint32_t modifier);
  std::chrono::milliseconds timeout_of(const wire::Mad& request) const;
  // The next reply or timeout.
  std::optional<vendor::Message> receive(TimePoint deadline);
  TimePoint now() const { return surroundings_.clock.now(); }

  Surroundings surroundings_;
  Options options_;
  std::uint32_t last_transaction_ = 0;
  std::vector<wire::Notice> reports_;
};

}  // namespace ibsmd::osmtest
