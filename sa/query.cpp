#include "sa/query.hpp"

#include <bit>

#include "sa/limits.hpp"
#include "sm/subnet/pkeys.hpp"
#include "vendor/log.hpp"
#include "vendor/vl15_queue.hpp"

namespace ibsmd::sa {
namespace {

using wire::Mad;
using wire::Sa;
using wire::Status;

bool asks_for_table(const Mad& request) {
  return request[Mad::kMethod] == wire::Method::kGetTable || request[Mad::kMethod] == wire::Method::kGetMulti;
}

bool equal_within(const std::uint8_t* one, const std::uint8_t* other, wire::BitRange range) {
  if (range.width <= 64) return wire::load_bits(one, range) == wire::load_bits(other, range);
  return std::memcmp(one + range.offset / 8, other + range.offset / 8, range.width / 8) == 0;
}

}  // namespace

Mad bare_reply(const Mad& request, Status status) {
  Mad reply = request.response(status);
  constexpr std::size_t kMaskOffset = wire::BitRange(Sa::kComponentMask).offset / 8;
  std::fill(reply.bytes.begin() + Mad::kHeaderSize, reply.bytes.begin() + kMaskOffset, 0);
  return reply;
}

Query::Query(Context& context, const Keepers& keepers, const vendor::Message& request, sm::PortIndex sender,
             vendor::Signal& paused)
    : context_(context),
      keepers_(keepers),
      view_(context.view),
      request_(request),
      sender_(sender),
      compared_(mask()),
      wants_table_(asks_for_table(request.mad)),
      reply_(bare_reply(request.mad, Status::kOk)),
      paused_signal_(paused) {}

bool Query::can_see(sm::PortIndex port) const {
  if (port == sender_) return true;
  const sm::PortIndex endport = subnet()[port].is_endport() ? port : subnet().endport_of(port);
  return endport == sender_ || sm::common_pkey(sender(), subnet()[endport]).has_value();
}

std::optional<sm::PortIndex> Query::find_endport(Lid lid) const {
  return subnet().is_virtual(sender_) && sender().lid == lid ? sender_ : view_->find_endport(lid);
}

std::optional<sm::PortIndex> Query::find_endport(Guid guid) const {
  if (const auto port = view_->find_endport(guid)) return port;
  const auto slot = context_.aliases.find(guid);
  return slot ? view_->find_endport(slot->port) : std::nullopt;
}

vendor::Task<std::vector<sm::PortIndex>> Query::visible_endports(std::optional<Lid> lid) {
  std::vector<sm::PortIndex> ports;
  if (lid) {
    if (const auto port = view_->find_endport(*lid); port && !subnet().is_virtual(*port) && can_see(*port))
      ports.push_back(*port);
    co_return ports;
  }
  for (const sm::PortIndex port : view_->endports()) {
    if (can_see(port)) ports.push_back(port);
    co_await step();
  }
  co_return ports;
}

std::vector<sm::PortIndex> Query::ports_numbered(sm::PortIndex endport,
                                                 std::optional<PortNumber> number) const {
  const sm::Node& node = subnet().node_of(endport);
  std::vector<sm::PortIndex> ports;
  for (std::uint32_t offset = 0; offset <= (node.is_switch() ? node.port_count() : 0U); ++offset) {
    const sm::PortIndex port(endport.value + offset);
    if (subnet()[port].known && (!number || *number == subnet()[port].number)) ports.push_back(port);
  }
  return ports;
}

// Only a long query may send an SMP, and only one at a time, which bounds the SA's share of the window.
vendor::Task<std::optional<wire::SmpData>> Query::read_attribute(sm::PortIndex port,
                                                                 wire::AttributeId attribute,
                                                                 std::uint32_t modifier) {
  if (silent_node_ == subnet()[port].node) {
    co_await step();
    co_return std::nullopt;
  }
  if (!is_long_) co_await pause();
  const vendor::SmpRequest request{subnet().target(port), wire::Method::kGet, attribute, modifier};
  const auto reply = co_await context_.smps.exchange<wire::SmpData>(request);
  // Handlers run from the scheduler alone.
  co_await pause();
  if (reply) co_return reply.data;
  if (reply.outcome != vendor::SmpOutcome::kRefused) {
    silent_node_ = subnet()[port].node;
    context_.log.warn("{} {}; an SA reply goes without its records", subnet().name(port), reply.complaint());
  }
  co_return std::nullopt;
}

bool Query::matches(std::span<const std::uint8_t> record, std::span<const wire::BitRange> components) const {
  const std::uint8_t* const wanted = request_.mad.bytes.data() + Sa::kHeaderSize;
  for (wire::ComponentMask rest = compared_; rest != 0; rest &= rest - 1) {
    const auto index = static_cast<std::size_t>(std::countr_zero(rest));
    if (index < components.size() && !equal_within(wanted, record.data(), components[index])) return false;
  }
  return true;
}

void Query::add(std::span<const std::uint8_t> record, std::size_t stride) {
  ++count_;
  reply_.set(Sa::kRecordWords, static_cast<std::uint16_t>(stride / 8));
  if (wants_one()) return void(reply_.set(Sa::kData, wire::Bytes<200>::from(record)));

  const std::size_t end = Sa::kHeaderSize + count_ * stride;
  too_large_ = end > kMaxReplyBytes;
  if (too_large_) return;
  // Moving a large table would outlast a slice, and pages that are never touched cost nothing.
  if (end > kMaxReplyBytes / 32) table_.reserve(kMaxReplyBytes);
  table_.resize(end);
  std::ranges::copy(record, table_.data() + end - stride);
}

void Query::Step::await_suspend(std::coroutine_handle<> handler) const {
  query.paused_at_ = handler;
  query.paused_signal_.raise();
}

Query::Step Query::pause() {
  slice_end_ = 0;
  return step();
}

void Query::resume() {
  is_long_ = true;
  slice_end_ = steps_ + kSlice;
  std::exchange(paused_at_, nullptr).resume();
}

Status Query::verdict(Status status) const {
  if (status != Status::kOk) return status;
  if (too_large_) return Status::kNoResources;
  if (wants_table_ || count_ == 1) return Status::kOk;
  return count_ == 0 ? Status::kNoRecords : Status::kTooManyRecords;
}

std::span<const std::uint8_t> Query::reply(Status verdict) {
  if (verdict != Status::kOk) reply_ = bare_reply(request_.mad, verdict);
  if (verdict != Status::kOk || wants_one()) return reply_.bytes;
  reply_.set(Sa::kRmppVersion, 1).set(Sa::kRmppActive, true);
  table_.resize(std::max(table_.size(), Sa::kHeaderSize));
  std::copy_n(reply_.bytes.begin(), Sa::kHeaderSize, table_.begin());
  return table_;
}

}  // namespace ibsmd::sa
