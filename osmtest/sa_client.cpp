#include "osmtest/sa_client.hpp"

#include <utility>

namespace ibsmd::osmtest {
namespace {

using wire::Mad;
using wire::Status;

std::string status_text(Status status) {
  switch (status) {
    case Status::kOk:
      return "success";
    case Status::kBusy:
      return "Busy";
    case Status::kNoResources:
      return "NoResources";
    case Status::kRequestInvalid:
      return "ReqInvalid";
    case Status::kNoRecords:
      return "NoRecords";
    case Status::kTooManyRecords:
      return "TooManyRecords";
    case Status::kInsufficientComponents:
      return "InsufficientComponents";
    default:
      return fmt::format("status {:#06x}", static_cast<unsigned>(status));
  }
}

}  // namespace

std::optional<vendor::Message> SaClient::try_to_ask(const Mad& request, std::string_view what) {
  std::optional<vendor::Message> reply = session_.ask(address_, request);
  if (!reply) return reply;
  require(reply->mad[Mad::kMethod] == wire::response_to(request[Mad::kMethod]) &&
              reply->mad[Mad::kAttribute] == request[Mad::kAttribute],
          "{} is answered with the wrong method or attribute", what);
  require(reply->mad[wire::Sa::kSmKey] == Key(), "the reply to {} gives away an SM_Key", what);
  if (reply->mad[Mad::kStatus] == Status::kOk) {
    std::erase_if(debts_, [&](const Debt& debt) { return debt.undo == request; });
  }
  return reply;
}

vendor::Message SaClient::ask(const Mad& request, std::string_view what) {
  std::optional<vendor::Message> reply = try_to_ask(request, what);
  if (!reply) fail("the SA at LID {} does not answer {}", address_.lid, what);
  return std::move(*reply);
}

vendor::Message SaClient::demand(const Mad& request, std::string_view what) {
  vendor::Message reply = ask(request, what);
  const Status status = reply.mad[Mad::kStatus];
  require(status == Status::kOk, "{} is refused with {}", what, status_text(status));
  // Linux's own SA client has no RMPP.
  require(request[Mad::kMethod] == wire::Method::kGetTable || !reply.mad[wire::Sa::kRmppActive],
          "{} is answered with RMPP", what);
  return reply;
}

void SaClient::expect_status(const Mad& request, Status status, std::string_view what) {
  const Status given = ask(request, what).mad[Mad::kStatus];
  require(given == status, "{} ends in {}, not {}", what, status_text(given), status_text(status));
}

std::vector<std::span<const std::uint8_t>> SaClient::split_table(const vendor::Message& reply,
                                                                 std::size_t record_size,
                                                                 std::string_view what) {
  require(reply.length >= wire::Sa::kHeaderSize, "the reply to {} is shorter than its header", what);
  std::span<const std::uint8_t> rest = reply.bytes().subspan(wire::Sa::kHeaderSize);
  const std::size_t stride = std::size_t{reply.mad[wire::Sa::kRecordWords]} * 8;
  if (stride == 0) return {};
  std::vector<std::span<const std::uint8_t>> records;
  for (; !rest.empty(); rest = rest.subspan(stride)) {
    // A table has no count, so padding would be taken for records.
    const bool is_record = stride >= record_size && rest.size() >= stride &&
                           std::ranges::any_of(rest.first(stride), std::identity());
    require(is_record, "the reply to {} has {} bytes, which are not whole records of {}{}", what,
            reply.length - wire::Sa::kHeaderSize, stride,
            reply.length == Mad::kSize ? "; ibsim-run makes every reply 256 bytes long" : "");
    records.push_back(rest.first(stride));
  }
  return records;
}

void SaClient::owe(const Mad& undo, std::string what) {
  if (std::ranges::count(debts_, undo, &Debt::undo) == 0) debts_.push_back({undo, std::move(what)});
}

std::vector<std::string> SaClient::clean_up() {
  std::vector<std::string> remaining;
  for (; !debts_.empty(); debts_.pop_back()) {
    if (!settle(debts_.back())) remaining.push_back(debts_.back().what);
  }
  return remaining;
}

bool SaClient::settle(const Debt& debt) {
  try {
    const std::optional<vendor::Message> reply = session_.insist(address_, debt.undo);
    if (!reply) return false;
    const Status status = reply->mad[Mad::kStatus];
    // These two refusals say that there is nothing to take back.
    return status == Status::kOk || status == Status::kRequestInvalid || status == Status::kNoRecords;
  } catch (const Failure&) {
    return false;
  }
}

}  // namespace ibsmd::osmtest
