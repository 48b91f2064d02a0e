// Stands in for those functions of libibumad that need a device. The program sees one adapter with one
// port. What these functions allocate, libibumad's own free.

#include <cerrno>
#include <cstdarg>
#include <cstdio>

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "osmtest/rig/mad_layer.hpp"

namespace {

using namespace ibsmd;
using wire::NodeInfo;
using wire::PortInfo;

constexpr const char* kDeviceName = "ibsim0";
constexpr const char* kIsSmPath = "/dev/infiniband/issm-ibsim0";

struct Adapter {
  rig::IbsimLink link;
  rig::MadLayer mads{link.data_socket()};
};

Adapter& adapter() {
  static Adapter* const instance = [] {
    auto* const attached = new Adapter;
    std::atexit([] { adapter().link.detach(); });
    return attached;
  }();
  return *instance;
}

// libibumad gives the cause in errno, and sometimes another in its result.
int with_errno(int result, std::optional<int> reported = std::nullopt) {
  if (result >= 0) return result;
  errno = -result;
  return -reported.value_or(errno);
}

template <class T>
T* allocate(std::size_t count = 1) {
  return static_cast<T*>(std::calloc(count, sizeof(T)));
}

template <std::size_t Size>
void put_text(char (&field)[Size], const char* text) {
  std::snprintf(field, Size, "%s", text);
}

ib_user_mad* header_of(void* umad) { return static_cast<ib_user_mad*>(umad); }

}  // namespace

extern "C" {

int umad_init() { return 0; }

int umad_get_cas_names(char cas[][UMAD_CA_NAME_LEN], int /*max*/) {
  put_text(cas[0], kDeviceName);
  return 1;
}

umad_device_node* umad_get_ca_device_list() {
  auto* const list = allocate<umad_device_node>();
  list->ca_name = kDeviceName;
  return list;
}

int umad_get_port(const char* /*ca_name*/, int /*portnum*/, umad_port_t* port) {
  const PortInfo info = adapter().link.port_info();
  const wire::PKeyBlock pkeys = adapter().link.pkeys();
  *port = {.portnum = info[PortInfo::kLocalPort],
           .base_lid = info[PortInfo::kLid].value,
           .lmc = info[PortInfo::kLmc],
           .sm_lid = info[PortInfo::kMasterSmLid].value,
           .sm_sl = info[PortInfo::kMasterSmSl].value,
           .state = static_cast<unsigned>(info[PortInfo::kState]),
           .phys_state = static_cast<unsigned>(info[PortInfo::kPhysicalState]),
           .capmask = htobe32(info[PortInfo::kCapabilities]),
           .gid_prefix = htobe64(info[PortInfo::kGidPrefix]),
           .pkeys_size = wire::PKeyBlock::kEntries,
           .pkeys = allocate<std::uint16_t>(wire::PKeyBlock::kEntries)};
  // ibsim numbers the ports' GUIDs on from their node's.
  port->port_guid = htobe64(adapter().link.node_info()[NodeInfo::kNodeGuid].value + port->portnum);
  for (std::size_t index = 0; index < port->pkeys_size; ++index) port->pkeys[index] = pkeys.at(index).value;
  put_text(port->ca_name, kDeviceName);
  put_text(port->link_layer, "InfiniBand");
  return 0;
}

int umad_get_ca(const char* ca_name, umad_ca_t* ca) {
  const NodeInfo node = adapter().link.node_info();
  auto* const port = allocate<umad_port_t>();
  umad_get_port(ca_name, 0, port);
  *ca = {.node_type = static_cast<unsigned>(node[NodeInfo::kType]),
         .numports = port->portnum,
         .node_guid = htobe64(node[NodeInfo::kNodeGuid].value),
         .system_guid = htobe64(node[NodeInfo::kSystemGuid].value)};
  put_text(ca->ca_name, kDeviceName);
  ca->ports[port->portnum] = port;
  return 0;
}

int umad_get_ca_portguids(const char* ca_name, __be64* portguids, int max) {
  umad_port_t port;
  umad_get_port(ca_name, 0, &port);
  std::free(port.pkeys);
  if (port.portnum >= max) return with_errno(-ENOMEM);
  std::fill_n(portguids, port.portnum, 0);
  portguids[port.portnum] = port.port_guid;
  return port.portnum + 1;
}

int umad_get_issm_path(const char* /*ca_name*/, int /*portnum*/, char path[], int max) {
  std::snprintf(path, max, "%s", kIsSmPath);
  return 0;
}

// To open the issm file sets IsSM, until the process ends.
int open(const char* file, int oflag, ...) {
  va_list arguments;
  va_start(arguments, oflag);
  const bool creates = (oflag & O_CREAT) != 0 || (oflag & O_TMPFILE) == O_TMPFILE;
  const mode_t mode = creates ? va_arg(arguments, mode_t) : 0;
  va_end(arguments);
  const bool is_issm = std::strcmp(file, kIsSmPath) == 0;
  if (is_issm) adapter().link.set_is_sm();
  return openat(AT_FDCWD, is_issm ? "/dev/null" : file, oflag, mode);
}

int umad_open_port(const char* /*ca_name*/, int /*portnum*/) {
  return with_errno(adapter().mads.open_file(), EIO);
}
int umad_get_fd(int portid) { return portid; }

int umad_close_port(int portid) {
  adapter().mads.close_file(portid);
  return 0;
}

int umad_register(int portid, int mgmt_class, int /*mgmt_version*/, std::uint8_t /*rmpp_version*/,
                  long method_mask[16 / sizeof(long)]) {
  constexpr std::size_t kBits = 8 * sizeof(long);
  std::bitset<128> methods;
  for (std::size_t bit = 0; method_mask != nullptr && bit < methods.size(); ++bit) {
    methods[bit] = (method_mask[bit / kBits] >> bit % kBits & 1) != 0;
  }
  return with_errno(adapter().mads.add_agent(portid, static_cast<wire::MadClass>(mgmt_class), methods),
                    EPERM);
}

int umad_unregister(int /*portid*/, int agentid) {
  adapter().mads.remove_agent(agentid);
  return 0;
}

// libibumad's own assume a shorter header until it has opened a device.
std::size_t umad_size() { return sizeof(ib_user_mad); }
void* umad_get_mad(void* umad) { return header_of(umad) + 1; }

int umad_send(int /*portid*/, int agentid, void* umad, int length, int timeout_ms, int retries) {
  const std::span bytes(static_cast<const std::uint8_t*>(umad_get_mad(umad)),
                        static_cast<std::size_t>(length));
  return with_errno(adapter().mads.send(agentid, header_of(umad)->addr, bytes, timeout_ms, retries), EIO);
}

int umad_recv(int portid, void* umad, int* length, int timeout_ms) {
  if (pollfd file{portid, POLLIN}; timeout_ms != 0) {
    const int ready = poll(&file, 1, timeout_ms);
    if (ready <= 0) return ready == 0 ? with_errno(-ETIMEDOUT) : -EIO;
  }
  return with_errno(adapter().mads.receive(portid, header_of(umad), *length));
}

}  // extern "C"
