#include "osmtest/rig/mad_layer.hpp"

#include <cerrno>
#include <csignal>
#include <thread>
#include <utility>

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

namespace ibsmd::rig {
namespace {

using std::chrono::steady_clock;
using wire::Mad;
using wire::Sa;

// ibsim writes its client's number over the top two bytes of a request's transaction ID.
constexpr Mad::Field<std::uint64_t, 10, 6> kAgentAndTransaction{};
constexpr Mad::Field<std::uint32_t, 8> kAgent{};

constexpr Mad::Bits<bool, 26, 5> kLastSegment{};
constexpr Mad::Bits<bool, 26, 6> kFirstSegment{};
constexpr Mad::Field<std::uint32_t, 28> kSegmentNumber{};
// In the last segment: its records' bytes, and those of the header that follow this field.
constexpr Mad::Field<std::uint32_t, 32> kPayloadLength{};
constexpr std::size_t kHeaderInPayload = 20;
constexpr std::size_t kSegmentRoom = Mad::kSize - Sa::kHeaderSize;

bool is_rmpp(const Mad& mad) {
  return mad[Mad::kClass] == wire::MadClass::kSubnetAdministration && mad[Sa::kRmppActive];
}

std::vector<Mad> segments_of(std::span<const std::uint8_t> bytes) {
  const Mad head = Mad::from(bytes);
  if (!is_rmpp(head)) return {head};
  std::vector<Mad> segments;
  for (auto rest = bytes.subspan(Sa::kHeaderSize); segments.empty() || !rest.empty();) {
    const std::size_t size = std::min(rest.size(), kSegmentRoom);
    Mad& segment = segments.emplace_back(head);
    segment.set(Sa::kRmppVersion, 1).set(Sa::kRmppType, 1).set(Sa::kData, wire::Bytes<200>::from(rest));
    segment.set(kFirstSegment, segments.size() == 1).set(kLastSegment, size == rest.size());
    segment.set(kSegmentNumber, static_cast<std::uint32_t>(segments.size()));
    segment.set(kPayloadLength, static_cast<std::uint32_t>(size + kHeaderInPayload));
    rest = rest.subspan(size);
  }
  return segments;
}

}  // namespace

MadLayer::MadLayer(int data_socket) : socket_(data_socket), alarm_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  // Signals are for the program's own threads.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  std::thread([this] { pump(); }).detach();
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

int MadLayer::open_file() {
  const std::scoped_lock lock(mutex_);
  const int file = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK | EFD_SEMAPHORE);
  if (file < 0) return -errno;
  files_[file] = {};
  return file;
}

void MadLayer::close_file(int file) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(agents_, [&](const auto& entry) { return entry.second.file == file; });
  if (files_.erase(file) != 0) close(file);
}

int MadLayer::add_agent(int file, wire::MadClass mad_class, std::bitset<128> methods) {
  const std::scoped_lock lock(mutex_);
  for (const auto& [id, other] : agents_) {
    if (other.mad_class == mad_class && (other.methods & methods).any()) return -EINVAL;
  }
  if (!files_.contains(file)) return -EBADF;
  int id = 0;
  while (agents_.contains(id)) ++id;
  agents_[id] = {file, mad_class, methods};
  return id;
}

void MadLayer::remove_agent(int agent) {
  const std::scoped_lock lock(mutex_);
  agents_.erase(agent);
}

int MadLayer::send(int agent, const ib_mad_addr_t& to, std::span<const std::uint8_t> bytes, int timeout_ms,
                   int retries) {
  const std::scoped_lock lock(mutex_);
  Mad head = Mad::from(bytes);
  const bool fits = is_rmpp(head) ? bytes.size() >= Sa::kHeaderSize
                                  : bytes.size() >= Mad::kHeaderSize && bytes.size() <= Mad::kSize;
  if (!fits || !agents_.contains(agent)) return -EINVAL;

  Bytes message(bytes.begin(), bytes.end());
  if (!wire::is_response(head[Mad::kMethod])) {
    std::copy_n(head.set(kAgent, agent).bytes.begin(), Mad::kHeaderSize, message.begin());
    const std::chrono::milliseconds timeout(timeout_ms);
    const Request request{agent, to, message, timeout, retries, steady_clock::now() + timeout};
    if (timeout_ms > 0) {
      if (!requests_.emplace(head[kAgentAndTransaction], request).second) return -EINVAL;
      if (request.deadline < next_check_) eventfd_write(alarm_, 1);
    }
  }
  transmit(to, message);
  flush();
  if (!outbox_.empty()) eventfd_write(alarm_, 1);
  return 0;
}

int MadLayer::receive(int file, ib_user_mad* header, int& length) {
  const std::scoped_lock lock(mutex_);
  const auto found = files_.find(file);
  if (found == files_.end()) return -EIO;
  if (found->second.empty()) return -EAGAIN;

  const Delivery& next = found->second.front();
  const int room = std::exchange(length, static_cast<int>(next.bytes.size()));
  if (room < length) return -ENOSPC;
  std::memset(header, 0, sizeof *header);
  header->agent_id = next.agent;
  header->status = next.status;
  header->length = static_cast<std::uint32_t>(sizeof *header + next.bytes.size());
  header->addr = next.address;
  std::memcpy(header + 1, next.bytes.data(), next.bytes.size());
  found->second.pop_front();
  eventfd_t one = 0;
  eventfd_read(file, &one);
  return static_cast<int>(header->agent_id);
}

// ibsim stalls while a client does not read, so this never waits to write without also reading.
void MadLayer::pump() {
  while (true) {
    std::unique_lock lock(mutex_);
    eventfd_t rings = 0;
    eventfd_read(alarm_, &rings);
    for (Datagram datagram; recv(socket_, &datagram, sizeof datagram, 0) > 0;) take(datagram);
    const int timeout_ms = expire_requests();
    flush();
    const auto events = static_cast<short>(outbox_.empty() ? POLLIN : POLLIN | POLLOUT);
    lock.unlock();
    std::array<pollfd, 2> watched{{{socket_, events}, {alarm_, POLLIN}}};
    poll(watched.data(), watched.size(), timeout_ms);
  }
}

void MadLayer::flush() {
  while (!outbox_.empty() &&
         (::send(socket_, &outbox_.front(), sizeof(Datagram), 0) > 0 || errno != EAGAIN)) {
    outbox_.pop_front();
  }
}

int MadLayer::expire_requests() {
  const Time now = steady_clock::now();
  // Waking for a request that has since been answered costs less than being woken for each new one.
  if (next_check_ <= now) next_check_ = Time::max();
  for (auto entry = requests_.begin(); entry != requests_.end();) {
    Request& request = entry->second;
    if (request.deadline <= now && request.retries-- <= 0) {
      request.bytes.resize(Mad::kHeaderSize);
      deliver({request.agent, ETIMEDOUT, request.address, std::move(request.bytes)});
      entry = requests_.erase(entry);
      continue;
    }
    if (request.deadline <= now) {
      request.deadline = now + request.timeout;
      transmit(request.address, request.bytes);
    }
    next_check_ = std::min(next_check_, request.deadline);
    ++entry;
  }
  if (next_check_ == Time::max()) return -1;
  return static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(next_check_ - now).count());
}

void MadLayer::transmit(const ib_mad_addr_t& to, std::span<const std::uint8_t> bytes) {
  for (const Mad& mad : segments_of(bytes)) {
    if (loss_.strikes(mad)) continue;
    outbox_.push_back(
        {.destination_lid = to.lid,
         .source_lid = to.lid == kPermissiveLid.value ? kPermissiveLid.value : 0U,
         .destination_qp = to.qpn,
         .source_qp = htobe32(wire::is_smp(mad[Mad::kClass]) ? wire::kSubnetQp : wire::kGeneralQp),
         .length = htobe64(Mad::kSize),
         .mad = mad});
  }
}

void MadLayer::take(const Datagram& datagram) {
  // A real fabric does not say that it has lost a packet.
  if (datagram.status != 0 || loss_.strikes(datagram.mad)) return;
  const ib_mad_addr_t from{.qpn = datagram.source_qp, .lid = static_cast<std::uint16_t>(datagram.source_lid)};
  if (!is_rmpp(datagram.mad)) {
    route(from, {datagram.mad.bytes.begin(), datagram.mad.bytes.end()});
  } else if (std::optional<Bytes> whole = reassemble(datagram)) {
    route(from, std::move(*whole));
  }
}

std::optional<MadLayer::Bytes> MadLayer::reassemble(const Datagram& segment) {
  const Mad& mad = segment.mad;
  const auto transfer = transfers_.try_emplace({segment.source_lid, mad[Mad::kTransaction]}).first;
  const auto records = mad.bytes.begin() + Sa::kHeaderSize;
  Bytes& bytes = transfer->second;
  if (mad[kFirstSegment]) bytes.assign(mad.bytes.begin(), records);
  bytes.insert(bytes.end(), records,
               records + std::min(mad[kPayloadLength] - kHeaderInPayload, kSegmentRoom));
  if (!mad[kLastSegment]) return std::nullopt;
  return std::move(transfers_.extract(transfer).mapped());
}

void MadLayer::route(const ib_mad_addr_t& from, Bytes bytes) {
  Mad head = Mad::from(bytes);
  const wire::Method method = head[Mad::kMethod];
  if (wire::is_response(method)) {
    if (const auto request = requests_.extract(head[kAgentAndTransaction])) {
      deliver({request.mapped().agent, 0, from, std::move(bytes)});
    }
    return;
  }
  for (const auto& [id, agent] : agents_) {
    if (agent.mad_class == head[Mad::kClass] && agent.methods[static_cast<std::size_t>(method)]) {
      return deliver({id, 0, from, std::move(bytes)});
    }
  }
  if (method != wire::Method::kGet && method != wire::Method::kSet) return;
  head.set(Mad::kMethod, wire::Method::kGetResponse).set(Mad::kStatus, wire::Status::kUnsupportedAttribute);
  transmit(from, head.set(wire::Smp::kReturning, head[Mad::kClass] == wire::MadClass::kSubnetDirected).bytes);
}

void MadLayer::deliver(Delivery delivery) {
  const auto agent = agents_.find(delivery.agent);
  if (agent == agents_.end()) return;
  files_.at(agent->second.file).push_back(std::move(delivery));
  eventfd_write(agent->second.file, 1);
}

}  // namespace ibsmd::rig
