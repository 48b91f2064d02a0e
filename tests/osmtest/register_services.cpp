// usage: register-services SM_LID PORT_GUID FIRST_ID COUNT
// Leaves services behind, which no diagnostic program does. Exits with 1 if the SA does not take one.

#include <algorithm>
#include <string>
#include <vector>

#include <infiniband/umad.h>

#include "vendor/wire/sa_records.hpp"

namespace {

using namespace ibsmd;
using wire::Mad;
using wire::ServiceRecord;

constexpr int kSaVersion = 2;
constexpr int kGeneralQKey = static_cast<int>(0x8001'0000);
constexpr int kTimeoutMs = 5000;

Mad registration(Guid port, std::uint64_t id) {
  ServiceRecord record;
  record.set(ServiceRecord::kId, id).set(ServiceRecord::kGid, {kLinkLocalPrefix, port});
  record.set(ServiceRecord::kLeaseSeconds, ServiceRecord::kEndlessLease);
  Mad request =
      Mad::request(wire::MadClass::kSubnetAdministration, wire::Method::kSet, ServiceRecord::kAttribute);
  request.set(Mad::kTransaction, id).set(wire::Sa::kData, wire::Bytes<200>::from(record.bytes));
  return request.set(wire::Sa::kComponentMask,
                     wire::mask_of(ServiceRecord::kId, ServiceRecord::kGid, ServiceRecord::kLeaseSeconds));
}

bool is_accepted(int port, int agent, int sm_lid, const Mad& request) {
  std::vector<std::uint8_t> buffer(umad_size() + Mad::kSize);
  const std::span mad(static_cast<std::uint8_t*>(umad_get_mad(buffer.data())), Mad::kSize);
  std::ranges::copy(request.bytes, mad.begin());
  umad_set_addr(buffer.data(), sm_lid, 1, 0, kGeneralQKey);
  int length = Mad::kSize;
  return umad_send(port, agent, buffer.data(), length, kTimeoutMs, 3) == 0 &&
         umad_recv(port, buffer.data(), &length, -1) >= 0 && umad_status(buffer.data()) == 0 &&
         Mad::from(mad)[Mad::kStatus] == wire::Status::kOk;
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 5 || umad_init() != 0) return 2;
  const auto number = [&](int at) { return std::stoull(arguments[at], nullptr, 0); };
  const int port = umad_open_port(nullptr, 0);
  const int agent =
      umad_register(port, static_cast<int>(wire::MadClass::kSubnetAdministration), kSaVersion, 1, nullptr);
  if (agent < 0) return 2;
  for (std::uint64_t id = number(3); id < number(3) + number(4); ++id) {
    if (!is_accepted(port, agent, static_cast<int>(number(1)), registration(Guid(number(2)), id))) return 1;
  }
  return 0;
}
