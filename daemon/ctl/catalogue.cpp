#include "daemon/ctl/catalogue.hpp"

#include "daemon/commands/commands.hpp"

namespace ibsmd::ctl {
namespace {

using Kind = Parameter::Kind;

Kind kind_of(const std::string& /*member*/) { return Kind::kRequired; }
Kind kind_of(const control::Text& /*member*/) { return Kind::kOptional; }
Kind kind_of(const control::Number& /*member*/) { return Kind::kNumber; }
Kind kind_of(const control::Path& /*member*/) { return Kind::kPath; }
Kind kind_of(const control::Upload& /*member*/) { return Kind::kUpload; }
Kind kind_of(const control::Words& /*member*/) { return Kind::kWords; }
Kind kind_of(bool /*member*/) { return Kind::kFlag; }

}  // namespace

std::vector<Command> catalogue() {
  std::vector<Command> commands;
  control::command::for_each([&]<class Request>(Request request) {
    std::vector<Parameter> parameters;
    control::for_each_parameter(
        request, [&](const auto& member, std::string_view spelling, std::string_view help) {
          if (help != control::kNotForPeople)
            parameters.push_back({std::string(spelling), kind_of(member), std::string(help)});
        });
    commands.push_back({Request::kUsage, std::move(parameters), Request::render});
  });
  return commands;
}

}  // namespace ibsmd::ctl
