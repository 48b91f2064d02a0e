#include "daemon/api/target.hpp"

#include <boost/url/parse.hpp>

#include "config/text.hpp"
#include "daemon/control/message.hpp"

namespace ibsmd::api {

Target::Target(std::string_view text) {
  const auto url = boost::urls::parse_origin_form(text);
  if (!url)
    throw control::Refusal("the path or query is malformed; write such characters as [ and ] as %5B and %5D");
  for (const std::string& part : url->segments()) {
    if (!part.empty()) path.push_back(part);
  }
  for (const auto& parameter : url->params()) {
    if (!parameter.key.empty()) query[parameter.key] = parameter.value;
  }
}

bool Target::has_flag(const std::string& name) const {
  const auto found = query.find(name);
  if (found == query.end()) return false;
  const std::string value = config::lower_case(found->second);
  if (value == "false" || value == "0") return false;
  if (value == "true" || value == "1" || value.empty()) return true;
  throw control::Refusal("{} must be true or false", name);
}

}  // namespace ibsmd::api
