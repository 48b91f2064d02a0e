#include "sm/sweep/trap_receiver.hpp"

namespace ibsmd::sm {

using wire::Mad;
using wire::Notice;
using wire::TrapNumber;

namespace {

std::optional<PortIndex> find_sender(const vendor::Message& trap, const View* view) {
  if (view == nullptr) return std::nullopt;
  return trap.address.lid == Lid() ? view->subnet().local_port() : view->find_endport(trap.address.lid);
}

std::optional<PortIndex> find_source(const vendor::Message& trap, const Notice& notice, const View* view) {
  const auto issuer = view != nullptr ? view->find_endport(notice[Notice::kIssuerLid]) : std::nullopt;
  return issuer ? issuer : find_sender(trap, view);
}

// They are taken to be vendor notices, but no source says so.
bool is_about_virtual_ports(const Notice& notice) {
  const TrapNumber number =
      notice[Notice::kIsGeneric] ? notice[Notice::kNumber] : notice[Notice::kVendorNumber];
  return number == TrapNumber::kVirtualPortChanged || number == TrapNumber::kVirtualPortStateChanged;
}

}  // namespace

std::optional<Notice> TrapReceiver::receive(const vendor::Message& trap, const View* view, DirtySet& dirty) {
  if (trap.mad[Mad::kMethod] != wire::Method::kTrap) return std::nullopt;
  const Notice notice = Notice::from(trap.mad[wire::Smp::kData].bytes);
  const auto source = find_source(trap, notice, view);

  // A notice may name any issuer, whose key the sender must not learn.
  const auto recipient = trap.address.lid == Lid() ? source : find_sender(trap, view);
  repress(trap, notice, recipient ? &view->subnet()[*recipient] : nullptr);

  if (is_about_virtual_ports(notice)) {
    if (source) dirty.virtual_hosts.insert(view->subnet()[view->subnet().physical_of(*source)].guid);
    return notice;
  }
  if (!notice[Notice::kIsGeneric]) return notice;
  const TrapNumber number = notice[Notice::kNumber];
  const bool is_local_change = number == TrapNumber::kLocalChange || number == TrapNumber::kSystemGuidChanged;
  if (number == TrapNumber::kBadMKey && view != nullptr) {
    // The violation has started the port's lease, and an SMP with the right key stops it.
    if (source) dirty.ports.insert(view->subnet().place(*source));
    // Our own search for a port's key is reported where it fails.
    const Lid culprit = notice[Notice::kSubjectLid];
    if (!source || view->find_endport(culprit) == view->subnet().local_port()) return notice;
  }
  if (number != TrapNumber::kLinkChanged && !is_local_change) {
    log_error_trap(notice, source ? view->subnet().name(view->subnet()[*source].node)
                                  : fmt::format("LID {}", notice[Notice::kIssuerLid]));
  } else if (!source) {
    dirty.any_switch = true;
    if (is_local_change) dirty.lids.insert(notice[Notice::kIssuerLid]);
  } else if (is_local_change) {
    dirty.ports.insert(view->subnet().place(*source));
  } else {
    dirty.switches.insert(view->subnet().node_of(*source).guid());
  }
  return notice;
}

void TrapReceiver::repress(const vendor::Message& trap, const Notice& notice, const Port* source) {
  // A port that has no key takes any.
  const Key shared = keys_.m_key_per_port ? Key() : keys_.m_key;
  const Key key = source != nullptr ? source->m_key : shared;
  vendor::Address address = trap.address;
  if (source != nullptr && address.lid == Lid()) address.lid = source->lid;

  // A wrong key raises the next trap. So the very key that a port complains of is tried once in a while, in
  // case the port has been given it since.
  if (notice[Notice::kNumber] == TrapNumber::kBadMKey && notice[Notice::kOffendingMKey] == key) {
    if (clock_.now() >= tried_until_) {
      tried_.clear();
      tried_until_ = clock_.now() + std::chrono::seconds(1);
    }
    if (!tried_.insert(address.lid).second) return;
  }
  dispatcher_.send(address, trap.mad.response().set(wire::Smp::kMKey, key).bytes);
}

void TrapReceiver::log_error_trap(const Notice& notice, const std::string& source) {
  const PortNumber port = notice[Notice::kSubjectPort];
  const Lid sender = notice[Notice::kSubjectLid];
  switch (notice[Notice::kNumber]) {
    case TrapNumber::kLinkIntegrity:
      return log_.warn("{}[{}] has too many link errors; check its cable", source, port);
    case TrapNumber::kBufferOverrun:
      return log_.warn("{}[{}] overruns its buffers; check its cable and its peer", source, port);
    case TrapNumber::kFlowControlWatchdog:
      return log_.warn("{}[{}] gets no flow control updates; check its peer", source, port);
    case TrapNumber::kBadMKey:
      return log_.warn("{} got an SMP with a wrong M_Key from LID {}", source, sender);
    case TrapNumber::kBadPKey:
    case TrapNumber::kBadPKeyAtSwitch:
      return log_.warn("{} dropped a packet with a wrong P_Key from LID {}", source, sender);
    case TrapNumber::kBadQKey:
      return log_.warn("{} dropped a packet with a wrong Q_Key from LID {}", source, sender);
    default:
      return log_.info("{} sent trap {}", source, static_cast<unsigned>(notice[Notice::kNumber]));
  }
}

}  // namespace ibsmd::sm
