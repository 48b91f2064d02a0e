#include "sa/records.hpp"

namespace ibsmd::sa {
namespace {

using Record = wire::ClassPortInfo;
using wire::Status;

constexpr std::uint16_t kMulticast = 1U << 9;
constexpr std::uint16_t kMultiPath = 1U << 10;
constexpr std::uint16_t kCapabilityMaskMatch = 1U << 13;

constexpr std::uint32_t kAliasGuids = 1U << 5;
constexpr std::uint32_t kWholePortInfo = 1U << 6;
constexpr std::uint32_t kExtendedSpeeds = 1U << 7;
constexpr std::uint32_t kCapabilityMask2Match = 1U << 10;
constexpr std::uint32_t kSendOnlyFullMembers = 1U << 12;
constexpr std::uint32_t kWidth2x = 1U << 13;
constexpr std::uint32_t kHdr = 1U << 15;
constexpr std::uint32_t kNdr = 1U << 17;
constexpr std::uint32_t kExtendedSpeeds2 = 1U << 19;
constexpr std::uint32_t kXdr = 1U << 20;

constexpr std::uint8_t kQuarterSecond = 16;

}  // namespace

template <>
Answer find_records<Record>(Query& query) {
  Record info;
  info.set(Record::kBaseVersion, 1);
  info.set(Record::kClassVersion, wire::class_version(wire::MadClass::kSubnetAdministration));
  info.set(Record::kCapabilities, kMulticast | kMultiPath | kCapabilityMaskMatch);
  info.set(Record::kCapabilities2, kAliasGuids | kWholePortInfo | kExtendedSpeeds | kCapabilityMask2Match |
                                       kSendOnlyFullMembers | kWidth2x | kHdr | kNdr | kExtendedSpeeds2 |
                                       kXdr);
  info.set(Record::kResponseTime, kQuarterSecond);
  info.set(Record::kRedirectQp, wire::kGeneralQp).set(Record::kRedirectQKey, wire::kGeneralQKey);
  query.add(info.set(Record::kTrapQKey, wire::kGeneralQKey));
  co_return Status::kOk;
}

}  // namespace ibsmd::sa
