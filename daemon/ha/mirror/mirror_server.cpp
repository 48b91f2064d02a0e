#include "daemon/ha/mirror/mirror_server.hpp"

#include <boost/container_hash/hash.hpp>

#include "daemon/ha/mirror/protocol.hpp"

namespace ibsmd::daemon {

using namespace std::chrono_literals;

namespace {

// The view that is kept for a standby that has gone must not stay in memory.
constexpr auto kLongestAbsence = 10s;

}  // namespace

MirrorServer::MirrorServer(const sm::Services& services, Archive& archive, Archivist& archivist,
                           const KeyRing& keys)
    : services_(services),
      archive_(archive),
      archivist_(archivist),
      keys_(keys),
      log_(services.log, services.reactor.clock()) {
  services.dispatcher.on_request(wire::MadClass::kSubnetAdministration, kMirrorAttribute,
                                 [this](const vendor::MadBuffer& request) { answer(*request); });
  services.dispatcher.on_request(wire::MadClass::kSubnetAdministration, kViewAttribute,
                                 [this](const vendor::MadBuffer& request) { answer_for_view(*request); });
}

void MirrorServer::start() {
  std::size_t epoch = services_.dispatcher.identity().guid.value;
  boost::hash_combine(epoch, services_.reactor.clock().wall_time().time_since_epoch().count());
  epoch_ = epoch | 1;
}

void MirrorServer::stop() {
  epoch_.reset();
  followers_.clear();
  view_ = {};
}

Trust MirrorServer::trust_in(const vendor::Message& request) {
  const auto asked = MirrorRequest::from(request.mad[wire::Sa::kData].bytes);
  if (!epoch_ || request.mad[wire::Mad::kMethod] != wire::Method::kGetTable) return Trust::kNone;
  const Trust trust = keys_.judge(
      {asked[MirrorRequest::kSmKey], request.mad[wire::Sa::kSmKey], asked[MirrorRequest::kMKeys].keys()});
  if (trust == Trust::kNone)
    log_.warn("LID {} asks to mirror this SM without its SM_Key and SA_Key, and is refused",
              request.address.lid);
  return asked[MirrorRequest::kVersion] == kMirrorVersion ? trust : Trust::kNone;
}

void MirrorServer::answer(const vendor::Message& request) {
  const auto asked = MirrorRequest::from(request.mad[wire::Sa::kData].bytes);
  const Trust trust = trust_in(request);
  if (trust == Trust::kNone) return;

  archivist_.capture();
  // A standby that has come to be trusted needs all that was kept from it.
  const std::uint64_t epoch = *epoch_ ^ (trust == Trust::kAll ? 2 : 0);
  const Archive::Generation seen =
      asked[MirrorRequest::kEpoch] == epoch ? asked[MirrorRequest::kGeneration] : 0;
  followers_[request.address.lid] = {seen, services_.reactor.now()};
  const ByteString chunks = archive_.encode(Archive::Scope::kMirror, seen, keys_.censor_for(trust));
  MirrorReply head;
  head.set(MirrorReply::kEpoch, epoch).set(MirrorReply::kGeneration, archive_.generation());
  head.set(MirrorReply::kLacksMKey, trust != Trust::kAll && keys_.has_m_key())
      .set(MirrorReply::kIsComplete, seen == 0);
  head.set(MirrorReply::kLength, static_cast<std::uint32_t>(chunks.size()));
  send(request, ByteWriter().put(head.set(MirrorReply::kView, view_.latest_number()), chunks).take());
}

void MirrorServer::answer_for_view(const vendor::Message& request) {
  if (trust_in(request) == Trust::kNone || !followers_.contains(request.address.lid)) return;
  const auto reply = view_.answer(request.address.lid, ViewRequest::from(request.mad[wire::Sa::kData].bytes));
  if (reply) send(request, *reply);
}

void MirrorServer::offer(std::shared_ptr<const sm::View> view) {
  for (const auto& [lid, follower] : followers_) {
    if (services_.reactor.now() - follower.last_heard > kLongestAbsence) view_.forget(lid);
  }
  // Routes on several VLs are made afresh at a takeover, with other SLs. And virtual ports change hands with
  // no change of a link, which is all that a successor can check quickly.
  const bool is_of_use = view->routes()->vls == 1 && view->subnet().virtual_ports().empty();
  view_.offer(is_of_use ? std::move(view) : nullptr);
}

void MirrorServer::send(const vendor::Message& request, ByteView payload) {
  wire::Mad header = wire::Mad::from(std::span(request.mad.bytes).first(wire::Mad::kHeaderSize)).response();
  header.set(wire::Sa::kRmppVersion, 1).set(wire::Sa::kRmppActive, true).set(wire::Sa::kRecordWords, 1);
  ByteString reply = ByteWriter().put(ByteView(header.bytes).first(wire::Sa::kHeaderSize), payload).take();
  reply.resize((reply.size() + 7) / 8 * 8);
  services_.dispatcher.send(request.address, reply, {.retries = 3});
}

bool MirrorServer::is_mirrored_by(Lid peer) const {
  const auto follower = followers_.find(peer);
  return follower != followers_.end() && follower->second.generation != 0 &&
         (!view_.latest() || view_.has_sent_one_to(peer)) &&
         services_.reactor.now() - follower->second.last_heard < services_.config.election.patience;
}

bool MirrorServer::has_lagging_follower(Archive::Generation wanted) const {
  return std::ranges::any_of(followers_, [&](const auto& entry) {
    return entry.second.generation < wanted &&
           services_.reactor.now() - entry.second.last_heard < services_.config.election.patience;
  });
}

vendor::Task<> MirrorServer::wait_for_standbys(Duration limit) {
  archivist_.capture();
  const Archive::Generation wanted = archive_.generation();
  const TimePoint start = services_.reactor.now();
  while (has_lagging_follower(wanted) && services_.reactor.now() - start < limit)
    co_await vendor::Delay(services_.reactor, 2ms);
}

}  // namespace ibsmd::daemon
