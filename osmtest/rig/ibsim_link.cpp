#include "osmtest/rig/ibsim_link.hpp"

#include <bit>
#include <cerrno>
#include <cstdlib>

#include <err.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

namespace ibsmd::rig {
namespace {

// Unlike a Datagram, these two are in the host's byte order.
struct ControlMessage {
  std::uint32_t magic = 0xDEAD'BEEF;
  std::uint32_t client = 0;
  std::uint32_t type = 0;
  std::uint32_t length = wire::SmpData::kSize;
  wire::SmpData data;
};

struct Introduction {
  std::uint32_t id = 0;  // our process's going out, our place's coming back
  std::uint32_t qp = 0;
  std::uint32_t receives_requests = 0;
  std::array<char, 32> node{};
  std::array<char, 20> unused{};
};

std::string environment(const char* name) {
  const char* const value = std::getenv(name);
  if (value == nullptr) errx(EXIT_FAILURE, "the rig needs %s to be set", name);
  return value;
}

// ibsim's sockets have abstract names, of which the closing zero is a part.
void name_socket(decltype(&connect) bind_or_connect, int socket, const std::string& suffix) {
  const std::string name = environment("IBSIM_SOCKNAME") + ":" + suffix;
  sockaddr_un address{.sun_family = AF_UNIX};
  const std::size_t length = name.copy(&address.sun_path[1], sizeof address.sun_path - 2);
  const auto size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + length + 2);
  if (bind_or_connect(socket, reinterpret_cast<const sockaddr*>(&address), size) != 0) {
    err(EXIT_FAILURE, "the rig cannot use ibsim's socket %s", name.c_str());
  }
}

}  // namespace

IbsimLink::IbsimLink()
    : control_(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0)),
      data_(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {
  name_socket(bind, control_, "ctl" + std::to_string(getpid()));
  name_socket(connect, control_, "ctl");
  name_socket(bind, data_, "in" + std::to_string(getpid()));
  // ibsim gives requests, Reports among them, to one program on each node. To be that one from the start
  // does not set the port's IsSM bit.
  if (!attach(true) && !attach(false)) {
    errx(EXIT_FAILURE, "ibsim has no node %s, or has ten clients already", environment("SIM_HOST").c_str());
  }
  name_socket(connect, data_, "out" + std::to_string(client_));
}

bool IbsimLink::attach(bool receives_requests) {
  Introduction introduction{.id = static_cast<std::uint32_t>(getpid()),
                            .receives_requests = receives_requests ? 1U : 0U};
  environment("SIM_HOST").copy(introduction.node.data(), introduction.node.size() - 1);
  const auto reply = command(Command::kConnect, std::bit_cast<wire::SmpData>(introduction));
  if (reply) client_ = std::bit_cast<Introduction>(*reply).id;
  return reply.has_value();
}

wire::NodeInfo IbsimLink::node_info() const {
  return wire::NodeInfo::from(demand(Command::kGetNodeInfo).bytes);
}
wire::PortInfo IbsimLink::port_info() const {
  return wire::PortInfo::from(demand(Command::kGetPortInfo).bytes);
}
wire::PKeyBlock IbsimLink::pkeys() const { return wire::PKeyBlock::from(demand(Command::kGetPKeys).bytes); }
void IbsimLink::detach() const { command(Command::kDisconnect); }

void IbsimLink::set_is_sm() const {
  demand(Command::kSetIsSm, wire::SmpData::from(std::bit_cast<std::array<std::uint8_t, sizeof(int)>>(1)));
}

std::optional<wire::SmpData> IbsimLink::command(Command type, const wire::SmpData& data) const {
  ControlMessage message{.client = client_, .type = static_cast<std::uint32_t>(type), .data = data};
  const bool answered = TEMP_FAILURE_RETRY(send(control_, &message, sizeof message, 0)) > 0 &&
                        TEMP_FAILURE_RETRY(recv(control_, &message, sizeof message, 0)) > 0;
  if (!answered || Command{message.type} == Command::kError) return std::nullopt;
  return message.data;
}

wire::SmpData IbsimLink::demand(Command type, const wire::SmpData& data) const {
  const std::optional<wire::SmpData> reply = command(type, data);
  if (!reply) errx(EXIT_FAILURE, "ibsim refuses command %u", static_cast<unsigned>(type));
  return *reply;
}

}  // namespace ibsmd::rig
