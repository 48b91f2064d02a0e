#pragma once

// What one port, or all of them, may ask of the SA. docs/admin/sa.md says what happens beyond each.

#include <chrono>
#include <cstddef>

namespace ibsmd::sa {

inline constexpr std::size_t kMaxPendingRequests = 8192;
inline constexpr std::size_t kMaxPendingPerPort = 2048;
// Once half of all places are taken, so that a few flooding ports cannot take the rest.
inline constexpr std::size_t kMaxPendingPerPortWhenCrowded = 8;
inline constexpr std::size_t kMaxReplyBytes = std::size_t{32} << 20;
inline constexpr std::size_t kLargeReplyBytes = std::size_t{64} << 10;
inline constexpr std::size_t kLargeReplyBudgetPerPort = 2 * kMaxReplyBytes;
inline constexpr std::size_t kLargeReplyBudget = 16 * kMaxReplyBytes;
// As long as the kernel tries to deliver a reply that nobody acknowledges.
inline constexpr std::chrono::seconds kReplyBudgetPeriod{8};
inline constexpr std::chrono::seconds kMaxQueryTime{10};
// Queries that take many slices, or read from devices, and make progress at once.
inline constexpr std::size_t kMaxLongQueries = 4;

inline constexpr std::size_t kMaxGroupsPerPort = 2048;
// A port that is in this many cannot be put into more by another, nor take one of the last quarter of the
// MLIDs. So no one port can use up the share of another, or every MLID.
inline constexpr std::size_t kManyGroups = 64;
inline constexpr std::size_t kMaxRefusalsPerPort = 4;
inline constexpr std::size_t kMaxJoinProblems = 100;
inline constexpr std::size_t kMaxServicesPerPort = 1024;
inline constexpr std::size_t kMaxServices = 262'144;
inline constexpr std::size_t kMaxSubscriptionsPerPort = 64;

inline constexpr std::size_t kMaxPendingEvents = 65'536;
inline constexpr std::size_t kMaxReportsPerPort = 16'384;
inline constexpr std::size_t kMaxReports = 262'144;

}  // namespace ibsmd::sa
