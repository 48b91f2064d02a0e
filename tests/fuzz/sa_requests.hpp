#pragma once

#include "tests/fuzz/bed.hpp"
#include "vendor/wire/sa_records.hpp"

namespace ibsmd::fuzz {

// Sends requests to a daemon's SA, and judges the replies.
class SaAudit {
 public:
  explicit SaAudit(Tapped& sm) : sm_(sm) {}

  void send(const vendor::Message& request);
  // All of it, as a trusted client on the SM's own port.
  void read_table(wire::AttributeId attribute);
  // Their senders may be about to leave the subnet.
  void excuse_unanswered();
  // Each request that deserves a reply gets one, which is well formed and shows no key to the untrusted.
  void require_sound_replies();

 private:
  struct Sent {
    wire::Mad request;
    bool deserves_reply = false;
  };

  Tapped& sm_;
  std::map<std::uint64_t, Sent> sent_;
};

// Makes a master use all that hosts have registered: reads it, adds to it, and takes a host away.
void use_registrations(Tapped& sm);

}  // namespace ibsmd::fuzz
