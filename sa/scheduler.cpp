#include "sa/scheduler.hpp"

#include <boost/container/static_vector.hpp>

#include "sa/limits.hpp"
#include "vendor/log.hpp"

namespace ibsmd::sa {
namespace {

using wire::Mad;
using wire::Status;

// A turn answers as many ports as the dispatcher lets in, but far fewer requests of any one port. A flood
// is thus mostly dropped, which is quick, and whatever stands behind it in the kernel's queue gets through.
constexpr std::size_t kRequestsPerTurn = 128;
constexpr std::size_t kRequestsPerPortAndTurn = 32;
constexpr std::size_t kStepsWorthOneRequest = 16;
constexpr std::size_t kLongQueriesPerPort = 16;
// The kernel counts these against unacknowledged RMPP segments.
constexpr vendor::Patience kReplyPatience{.retries = 3};

// Virtual ports share a LID, so the GRH tells them apart. One that is not known must not pass for its host.
std::optional<sm::PortIndex> find_sender(const Context& context, const vendor::Address& from) {
  const sm::Subnet& subnet = context.view->subnet();
  const auto owner = context.view->find_endport(from.lid);
  if (!owner || !from.global_route || !subnet.virtual_ports().contains(subnet.physical_of(*owner)))
    return owner;
  const Guid guid = from.global_route->gid.guid;
  const auto alias = context.aliases.find(guid);
  if ((alias ? alias->port : guid) == subnet[*owner].guid) return owner;
  const auto named = context.view->find_endport(guid);
  return named && subnet.is_virtual(*named) && subnet[*named].lid == from.lid ? named : std::nullopt;
}

}  // namespace

Scheduler::Scheduler(Context& context, const Keepers& keepers, vendor::Dispatcher& dispatcher)
    : context_(context),
      keepers_(keepers),
      dispatcher_(dispatcher),
      work_(context.reactor),
      running_(run()) {}

void Scheduler::admit(vendor::MadBuffer request) {
  Counters& counters = context_.counters;
  ++counters.requests;
  if (!context_.view) return void(++counters.dropped_not_master);
  if (request->length < wire::Sa::kHeaderSize) return void(++counters.dropped_malformed);
  const auto port = find_sender(context_, request->address);
  if (!port) return void(++counters.dropped_unknown_sender);

  const sm::Subnet& subnet = context_.view->subnet();
  if (const Key key = request->mad[wire::Sa::kSmKey]; key != Key() && key != context_.config.keys.sa_key) {
    context_.log.warn("{} sends SA requests with a wrong key; they go unanswered", subnet.name(*port));
    return void(++counters.dropped_wrong_key);
  }
  const Guid sender = subnet[*port].guid;
  Line& line = lines_[sender];
  if (has_room_for(line)) {
    line.waiting.emplace_back(std::move(request), sender, context_.reactor.now() + kMaxQueryTime);
    ++pending_;
  } else if (counters.dropped_overload++ % kMaxPendingPerPort == 0) {
    context_.log.warn("The SA drops requests of {}, which has {} of the {} that wait", subnet.name(*port),
                      line.waiting.size(), pending_);
  }
  review(sender, line);
}

void Scheduler::clear() {
  long_queries_.clear();
  lines_.clear();
  rotation_.clear();
  pending_ = 0;
}

bool Scheduler::has_room_for(const Line& line) const {
  const bool crowded = pending_ >= kMaxPendingRequests / 2;
  const std::size_t held = line.waiting.size() + line.long_transactions.size();
  return pending_ < kMaxPendingRequests &&
         held < (crowded ? kMaxPendingPerPortWhenCrowded : kMaxPendingPerPort);
}

vendor::Task<> Scheduler::run() {
  while (true) {
    co_await work_.wait();
    serve_lines();
    serve_long_queries();
  }
}

void Scheduler::serve_lines() {
  std::size_t budget = kRequestsPerTurn;
  for (std::size_t turns = rotation_.size(); turns > 0 && budget > 0; --turns) {
    const Guid sender = rotation_.front();
    rotation_.pop_front();
    Line& line = lines_.at(sender);
    line.in_rotation = false;
    serve(line, budget);
    review(sender, line);
  }
  if (!rotation_.empty()) work_.raise();
}

void Scheduler::serve(Line& line, std::size_t& budget) {
  for (std::size_t count = 0; count < kRequestsPerPortAndTurn && budget > 0; ++count) {
    if (line.waiting.empty() || line.long_transactions.size() >= kLongQueriesPerPort) return;
    Job& job = line.waiting.front();
    start(job, line);
    budget -= std::min(budget, 1 + (job.query ? job.query->steps() / kStepsWorthOneRequest : 0));
    if (job.query && !reply_if_done(job)) {
      line.long_transactions.push_back(job.request->mad[Mad::kTransaction]);
      long_queries_.splice(long_queries_.end(), line.waiting, line.waiting.begin());
    } else {
      line.waiting.pop_front();
      --pending_;
    }
  }
}

// Leaves the job without a query if that is the end of it.
void Scheduler::start(Job& job, const Line& line) {
  const Mad& mad = job.request->mad;
  const auto sender = find_sender(context_, job.request->address);
  // The LID may have gone to another port while the request waited.
  if (!sender || context_.view->subnet()[*sender].guid != job.sender) {
    return void(++context_.counters.dropped_unknown_sender);
  }
  if (std::ranges::count(line.long_transactions, mad[Mad::kTransaction]) != 0) {
    return void(++context_.counters.dropped_duplicate);
  }
  const Choice choice = choose_handler(*job.request);
  if (choice.handler == nullptr) return send(job, bare_reply(mad, choice.refusal).bytes, choice.refusal);
  job.answer = choice.handler(job.query.emplace(context_, keepers_, *job.request, *sender, work_));
}

void Scheduler::serve_long_queries() {
  boost::container::static_vector<Guid, kMaxLongQueries> served;
  for (auto next = long_queries_.begin(); next != long_queries_.end() && served.size() < kMaxLongQueries;) {
    const auto job = next++;
    if (std::ranges::count(served, job->sender) != 0) continue;
    served.push_back(job->sender);
    if (!job->query->paused()) continue;
    if (context_.reactor.now() < job->deadline) {
      job->query->resume();
      if (reply_if_done(*job)) retire_long_query(job);
    } else {
      context_.log.warn("An SA query of {} is refused after {} s; it should ask for less", job->sender,
                        kMaxQueryTime.count());
      send(*job, job->query->reply(Status::kNoResources), Status::kNoResources);
      retire_long_query(job);
    }
  }
}

void Scheduler::retire_long_query(Jobs::iterator job) {
  Line& line = lines_.at(job->sender);
  std::erase(line.long_transactions, job->request->mad[Mad::kTransaction]);
  review(job->sender, line);
  long_queries_.erase(job);
  --pending_;
  work_.raise();
}

bool Scheduler::reply_if_done(Job& job) {
  Query& query = *job.query;
  if (job.answer.running() && !query.settled()) return false;
  const Status status = query.verdict(job.answer.running() ? Status::kOk : job.answer.await_resume());
  send(job, query.reply(status), status);
  return true;
}

void Scheduler::send(const Job& job, std::span<const std::uint8_t> reply, Status status) {
  if (!budget_.spend(job.sender, reply.size(), context_.reactor.now())) {
    context_.log.warn("The SA drops a large table for {}: too many have been sent lately", job.sender);
    return void(++context_.counters.dropped_overload);
  }
  if (!dispatcher_.send(job.request->address, reply, kReplyPatience)) {
    return void(++context_.counters.replies_unsent);
  }
  ++context_.counters.answered;
  context_.counters.latency.add(context_.reactor.now() - (job.deadline - kMaxQueryTime));
  if (status != Status::kOk) ++context_.counters.refused;
}

// Puts a line that can be served into the rotation, and forgets one that is idle.
void Scheduler::review(Guid sender, Line& line) {
  if (line.waiting.empty()) {
    if (line.long_transactions.empty()) lines_.erase(sender);
  } else if (!line.in_rotation && line.long_transactions.size() < kLongQueriesPerPort) {
    line.in_rotation = true;
    rotation_.push_back(sender);
    work_.raise();
  }
}

}  // namespace ibsmd::sa
