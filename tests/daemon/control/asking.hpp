#pragma once

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "daemon/control/controller.hpp"
#include "tests/simulation/cluster.hpp"

namespace ibsmd::control {

// The reply to one command, with its "result" or its "error". `parameters` is the inside of a JSON object.
inline boost::json::value reply_of(support::World& world, support::Manager& manager, std::string_view command,
                                   std::string_view parameters = R"("":"")") {
  Log log("control");
  Controller controller(manager.daemon(), log);
  auto reply = controller.answer(fmt::format(R"({{"command":"{}",{}}})", command, parameters));
  if (!world.run_until([&] { return !reply.running(); })) throw std::runtime_error("no reply");
  return boost::json::parse(reply.await_resume());
}

// Throws if the command is refused.
inline boost::json::value result_of(support::World& world, support::Manager& manager,
                                    std::string_view command, std::string_view parameters = R"("":"")") {
  const boost::json::value reply = reply_of(world, manager, command, parameters);
  if (!reply.as_object().contains("result")) throw std::runtime_error(serialize(reply));
  return reply.at("result");
}

}  // namespace ibsmd::control
