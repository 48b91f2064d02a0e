// What the SA says of the fabric, against what the fabric says of itself.

#include <set>

#include "osmtest/flows.hpp"

namespace ibsmd::osmtest {
namespace {

using wire::mask_of;
using wire::NodeInfo;
using wire::PortInfo;

template <class Attribute>
void require_same(const Attribute& said, const Attribute& seen, std::string_view what,
                  std::initializer_list<std::pair<const char*, wire::BitRange>> fields) {
  for (const auto& [name, range] : fields) {
    const std::uint64_t by_sa = wire::load_bits(said.bytes.data(), range);
    const std::uint64_t by_smp = wire::load_bits(seen.bytes.data(), range);
    require(by_sa == by_smp, "{} has {} {:#x}, but the node says {:#x}", what, name, by_sa, by_smp);
  }
}

void compare_node(const wire::NodeRecord& record, const Station& station) {
  const std::string what = "the NodeRecord of " + station.name();
  require(station.owns(record[wire::NodeRecord::kLid]), "{} has LID {}", what,
          record[wire::NodeRecord::kLid]);
  require_same(record[wire::NodeRecord::kInfo], station.node, what,
               {{"NodeType", NodeInfo::kType},
                {"NumPorts", NodeInfo::kPortCount},
                {"SystemImageGUID", NodeInfo::kSystemGuid},
                {"NodeGUID", NodeInfo::kNodeGuid},
                {"PortGUID", NodeInfo::kPortGuid},
                {"PartitionCap", NodeInfo::kPartitionCap},
                {"DeviceID", NodeInfo::kDeviceId},
                {"VendorID", NodeInfo::kVendorId}});
  const std::string description = record[wire::NodeRecord::kDescription].printable();
  require(description == station.description.printable(), "{} calls it \"{}\"", what, description);
}

void compare_port(Trial& trial, const Station& station, PortNumber port) {
  using Record = wire::PortInfoRecord;
  const std::string what = fmt::format("the PortInfoRecord of {} port {}", station.name(), port);
  const Record like = Record().set(Record::kLid, station.lid()).set(Record::kPort, port);
  const PortInfo said = trial.sa.get(like, mask_of(Record::kLid, Record::kPort), what)[Record::kInfo];
  const PortInfo& seen = station.sockets.at(port).info;
  require(said[PortInfo::kMKey] == Key(), "{} shows its M_Key to an untrusted port", what);
  if (port == station.endport()) {
    require_same(said, seen, what,
                 {{"LID", PortInfo::kLid},
                  {"LMC", PortInfo::kLmc},
                  {"GidPrefix", PortInfo::kGidPrefix},
                  {"MasterSMLID", PortInfo::kMasterSmLid}});
  }
  if (port == 0) return;
  require_same(said, seen, what,
               {{"PortState", PortInfo::kState},
                {"LinkWidthActive", PortInfo::kWidthActive},
                {"LinkSpeedActive", PortInfo::kSpeedActive},
                {"MTUCap", PortInfo::kMtuCap},
                {"NeighborMTU", PortInfo::kNeighborMtu},
                {"OperationalVLs", PortInfo::kOperationalVls}});
}

bool leads_to_visible(const Trial& trial, const Socket& socket) {
  return socket.peer != nullptr && trial.self().can_see(*socket.peer);
}

// Returns how many it has compared.
std::size_t compare_links(Trial& trial, const Station& station) {
  using Record = wire::LinkRecord;
  const std::string what = "the LinkRecords of " + station.name();
  const auto records =
      trial.sa.table(Record().set(Record::kFromLid, station.lid()), mask_of(Record::kFromLid), what);
  for (const Record& record : records) {
    const auto socket = station.sockets.find(record[Record::kFromPort]);
    const Station* const peer = socket == station.sockets.end() ? nullptr : socket->second.peer;
    if (peer == nullptr && !trial.fabric.blind_spots().empty()) continue;
    require(peer != nullptr && peer->owns(record[Record::kToLid]) &&
                socket->second.peer_port == record[Record::kToPort],
            "{} lead from port {} to LID {} port {}, but no cable does", what, record[Record::kFromPort],
            record[Record::kToLid], record[Record::kToPort]);
  }
  for (const auto& [port, socket] : station.sockets) {
    if (!leads_to_visible(trial, socket) || !station.can_see(*socket.peer)) continue;
    const auto is_from_port = [number = port](const Record& record) {
      return record[Record::kFromPort] == number;
    };
    require(std::ranges::any_of(records, is_from_port), "{} lack the cable in port {}", what, port);
  }
  return records.size();
}

void compare_linear_table(Trial& trial, const Station& station, Lid lid) {
  using Record = wire::LinearTableRecord;
  const auto block = static_cast<std::uint16_t>(lid.value / wire::LftBlock::kEntries);
  const std::size_t entry = lid.value % wire::LftBlock::kEntries;
  const std::string what = fmt::format("LFTRecord {} of {}", block, station.name());
  const Record like = Record().set(Record::kLid, station.lid()).set(Record::kBlock, block);
  const PortNumber said =
      trial.sa.get(like, mask_of(Record::kLid, Record::kBlock), what)[Record::kTable].at(entry);
  const PortNumber seen = trial.session.read<wire::LftBlock>(station.path, block).at(entry);
  require(said == seen, "{} sends LID {} by port {}, but the switch uses port {}", what, lid, said, seen);
}

}  // namespace

std::string check_fabric(Trial& trial) {
  const Fabric& fabric = trial.fabric;
  if (!fabric.blind_spots().empty()) throw Failure(fabric.blind_spots().front());
  std::map<Lid, const Station*> owners;
  for (const Station& station : fabric.stations()) {
    require(is_unicast(station.lid()), "{} has no LID", station.name());
    for (Lid lid = station.lid(); lid <= station.last_lid(); lid = lid + 1) {
      const Station* const owner = owners.emplace(lid, &station).first->second;
      require(owner == &station, "{} and {} share a LID", owner->name(), station.name());
    }
    require(station.gid().prefix == trial.self().gid().prefix, "{} has another subnet prefix",
            station.name());
    require(station.info()[PortInfo::kMasterSmLid] == trial.self().info()[PortInfo::kMasterSmLid],
            "{} takes LID {} for the master SM", station.name(), station.info()[PortInfo::kMasterSmLid]);
    for (const auto& [port, socket] : station.sockets) {
      require(socket.peer == nullptr || socket.info[PortInfo::kState] == wire::PortState::kActive,
              "{} port {} is not Active", station.name(), port);
    }
  }
  const auto switches =
      static_cast<std::size_t>(std::ranges::count_if(fabric.stations(), &Station::is_switch));
  return fmt::format("host ports: {}, switches: {}", fabric.stations().size() - switches, switches);
}

std::string check_class_info(Trial& trial) {
  using Info = wire::ClassPortInfo;
  const Info info = trial.sa.get(Info(), 0, "ClassPortInfo");
  require(info[Info::kBaseVersion] == 1 && info[Info::kClassVersion] == 2,
          "ClassPortInfo has base version {} and class version {}, not 1 and 2", info[Info::kBaseVersion],
          info[Info::kClassVersion]);
  return fmt::format("capabilities {:#06x} and {:#x}", info[Info::kCapabilities], info[Info::kCapabilities2]);
}

std::string check_sm_info(Trial& trial) {
  using Record = wire::SmInfoRecord;
  using wire::SmInfo;
  const Lid lid = trial.self().info()[PortInfo::kMasterSmLid];
  const auto masters = trial.sample([&](const Station& station) { return station.owns(lid); });
  require(!masters.empty(), "no port has the master's LID, {}", lid);
  const Station& master = *masters.front();

  const auto seen = trial.session.read<SmInfo>(master.path);
  require(seen[SmInfo::kState] == wire::SmState::kMaster, "the SM on {} is not master", master.name());
  const std::string what = "the SMInfoRecord of " + master.name();
  const SmInfo said =
      trial.sa.get(Record().set(Record::kLid, master.lid()), mask_of(Record::kLid), what)[Record::kInfo];
  require_same(said, seen, what,
               {{"GUID", SmInfo::kGuid}, {"Priority", SmInfo::kPriority}, {"SMState", SmInfo::kState}});
  require(said[SmInfo::kSmKey] == Key(), "{} shows the SM_Key to an untrusted port", what);
  return fmt::format("the master is {}, at priority {}", master.name(), seen[SmInfo::kPriority]);
}

std::string check_nodes(Trial& trial) {
  using Record = wire::NodeRecord;
  std::set<const Station*> listed;
  for (const Record& record : trial.sa.table(Record(), 0, "the table of NodeRecords")) {
    const Guid guid = record[Record::kInfo][NodeInfo::kPortGuid];
    const Station* const station = trial.fabric.find(guid);
    if (station == nullptr && !trial.fabric.blind_spots().empty()) continue;
    if (station == nullptr) fail("there is a NodeRecord for port {}, which is not on the fabric", guid);
    require(trial.self().can_see(*station), "{} is listed, though it shares no partition with this port",
            station->name());
    compare_node(record, *station);
    listed.insert(station);
  }
  for (const Station& station : trial.fabric.stations()) {
    require(listed.contains(&station) || !trial.self().can_see(station), "{} has no NodeRecord",
            station.name());
  }
  for (const Station* station : trial.sample_visible()) {
    const Record like = Record().set(Record::kLid, station->lid());
    compare_node(trial.sa.get(like, mask_of(Record::kLid), "the NodeRecord of " + station->name()), *station);
  }
  return fmt::format("records: {}, hidden by partitions: {}", listed.size(),
                     trial.fabric.stations().size() - listed.size());
}

std::string check_ports(Trial& trial) {
  std::size_t count = 0;
  for (const Station* station : trial.sample_visible()) {
    for (const auto& [port, socket] : station->sockets) {
      if (port != station->endport() && !leads_to_visible(trial, socket)) continue;
      compare_port(trial, *station, port);
      ++count;
    }
  }
  return fmt::format("records: {}", count);
}

std::string check_links(Trial& trial) {
  std::size_t count = 0;
  for (const Station* station : trial.sample_visible()) count += compare_links(trial, *station);
  if (count == 0) throw Skip("this port's partitions show no link");
  return fmt::format("records: {}", count);
}

std::string check_switches(Trial& trial) {
  using Record = wire::SwitchInfoRecord;
  using wire::SwitchInfo;
  const auto switches = trial.sample(
      [&](const Station& station) { return station.is_switch() && trial.self().can_see(station); });
  if (switches.empty()) throw Skip("this port's partitions show no switch");
  for (const Station* station : switches) {
    const std::string what = "the SwitchInfoRecord of " + station->name();
    const Record record =
        trial.sa.get(Record().set(Record::kLid, station->lid()), mask_of(Record::kLid), what);
    require_same(record[Record::kInfo], trial.session.read<SwitchInfo>(station->path), what,
                 {{"LinearFDBCap", SwitchInfo::kLinearCap},
                  {"LinearFDBTop", SwitchInfo::kLinearTop},
                  {"MulticastFDBCap", SwitchInfo::kMulticastCap},
                  {"LifeTimeValue", SwitchInfo::kLifeTime}});
    for (const Station* target : trial.sample_visible()) compare_linear_table(trial, *station, target->lid());
  }
  return fmt::format("switches, with their forwarding tables: {}", switches.size());
}

std::string check_pkeys(Trial& trial) {
  using Record = wire::PKeyTableRecord;
  const auto stations = trial.sample_visible();
  for (const Station* station : stations) {
    const std::string what = "the PKeyTableRecord of " + station->name();
    const Record like = Record().set(Record::kLid, station->lid()).set(Record::kPort, station->endport());
    wire::Mad request =
        sa_request(wire::Method::kGet, like, mask_of(Record::kLid, Record::kPort, Record::kBlock));
    trial.sa.expect_status(request, wire::Status::kRequestInvalid, "an untrusted request for " + what);

    request.set(wire::Sa::kSmKey, trial.options.sa_key);
    if (station == stations.front() && !trial.sa.try_to_ask(request, what)) {
      throw Skip("the SA ignores trusted requests; give its key with --sa-key");
    }
    const auto said = SaClient::record_in<Record>(trial.sa.demand(request, what))[Record::kTable];
    for (std::size_t index = 0; index < std::min(station->pkeys.size(), wire::PKeyBlock::kEntries); ++index) {
      require(said.at(index) == station->pkeys[index], "{} has {} at index {}, but the port holds {}", what,
              said.at(index), index, station->pkeys[index]);
    }
  }
  return fmt::format("tables: {}", stations.size());
}

}  // namespace ibsmd::osmtest
