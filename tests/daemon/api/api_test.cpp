#include "../control/operator.hpp"
#include "daemon/api/gate.hpp"
#include "daemon/api/request_reader.hpp"
#include "daemon/api/routes.hpp"
#include "daemon/api/ufm.hpp"

namespace ibsmd::api {
namespace {

using namespace std::chrono_literals;
using boost::json::parse;
using testing::ElementsAre;
using testing::HasSubstr;

struct Ufm : testing::Test, control::Operator {
  Ufm() : Operator(sim::fat_tree2(4), control::with_secret_keys()) {}

  Response send(const std::string& method, const std::string& target, const std::string& body = "") {
    auto routed = route({.method = method, .target = target, .body = body});
    if (const auto* const response = std::get_if<Response>(&routed)) return *response;
    const Call& call = std::get<Call>(routed);
    if (call.arguments.empty()) return respond(call, describe_manager(master->daemon().config()));
    Log log("control");
    control::Controller controller(master->daemon(), log);
    auto running = controller.carry_out(call.arguments);
    EXPECT_TRUE(cluster.run_until([&] { return !running.running(); }));
    return respond(call, running.await_resume());
  }
  boost::json::value ok(const std::string& method, const std::string& target, const std::string& body = "") {
    const Response response = send(method, "/ufmRest" + target, body);
    EXPECT_EQ(response.status, Status::kOk) << response.body;
    return parse(response.body);
  }
  std::string guid(std::string_view host) { return fmt::format("{:016x}", fabric().port(host).guid.value); }
  std::string body_with(std::string_view host, std::string_view more = "") {
    return fmt::format(R"({{"pkey":"0x031A","guids":["{}"]{}}})", guid(host), more);
  }
};

TEST_F(Ufm, APartitionIsCreatedFilledListedAndDeleted) {
  EXPECT_EQ(ok("GET", "/resources/pkeys/0x31a"), parse("{}"));
  ok("POST", "/resources/pkeys/", body_with("h1", R"(,"membership":"full","index0":true,"ip_over_ib":true)"));
  ok("POST", "/resources/pkeys", body_with("h2", R"(,"membership":"limited","index0":false)"));
  EXPECT_THAT(fabric().port("h1").pkeys, ElementsAre(PKey(0x831A), PKey(0x7FFF)));
  EXPECT_THAT(fabric().port("h2").pkeys, ElementsAre(PKey(0x7FFF), PKey(0x031A)));
  EXPECT_EQ(ok("GET", "/resources/pkeys/?guids_data=True"), parse(fmt::format(R"({{
      "0x7fff": {{"partition": "management", "ip_over_ib": true, "guids": []}},
      "0x31a": {{"partition": "api_pkey_0x31a", "ip_over_ib": true, "guids": [
        {{"guid": "{}", "index0": true, "membership": "full"}},
        {{"guid": "{}", "index0": false, "membership": "limited"}}]}}}})",
                                                                              guid("h1"), guid("h2"))));

  ok("PUT", "/resources/pkeys/qos_conf",
     R"({"pkey":"0x31a","mtu_limit":4,"service_level":1,"rate_limit":200.0})");
  EXPECT_EQ(ok("GET", "/resources/pkeys/0x31a?qos_conf=true").at("qos_conf"),
            parse(R"({"mtu_limit":4,"service_level":1,"rate_limit":200.0})"));
  ok("POST", "/actions/remove_guids_from_pkey", body_with("h2"));
  EXPECT_THAT(fabric().port("h2").pkeys, ElementsAre(PKey(0x7FFF)));
  ok("PUT", "/resources/pkeys", body_with("h3"));
  EXPECT_THAT(fabric().port("h1").pkeys, ElementsAre(PKey(0x7FFF)));
  ok("DELETE", "/resources/pkeys/0x31a/guids/" + guid("h3") + "," + guid("h4"));
  EXPECT_THAT(fabric().port("h3").pkeys, ElementsAre(PKey(0x7FFF)));
  EXPECT_EQ(ok("GET", "/resources/pkeys/0x31a"), parse("{}"));
  ok("POST", "/resources/pkeys", body_with("h1"));
  ok("DELETE", "/resources/pkeys/0x31a");
  EXPECT_EQ(ok("GET", "/resources/pkeys"), parse(R"(["0x7fff"])"));
}

TEST_F(Ufm, AChangeThatIsNotStoredIsNoSuccess) {
  cluster.disk("h0").is_full = true;
  EXPECT_EQ(send("POST", "/ufmRest/resources/pkeys", body_with("h1")).status, Status::kUnavailable);
  cluster.disk("h0").is_full = false;
  cluster.settle();
  ok("POST", "/resources/pkeys", body_with("h1"));
}

TEST_F(Ufm, PortsAndTheManagerAreDescribedWithNoKeyUnlessThatIsAskedFor) {
  const auto ports = ok("GET", "/resources/ports?sys_type=Computer").as_array();
  ASSERT_EQ(ports.size(), 8);
  EXPECT_EQ(ports[1].at("guid").as_string(), guid("h1"));
  EXPECT_EQ(ports[1].at("lid"), fabric().port("h1").lid().value);
  EXPECT_EQ(ports[1].at("logical_state"), "Active");
  EXPECT_TRUE(ok("GET", "/app/ufm_version").at("ufm_release_version").is_string());
  EXPECT_EQ(ok("GET", "/app/smconf"), parse(R"({"subnet_prefix": "0xfe80000000000000", "m_key": "hidden",
      "sm_key": "hidden", "sa_key": "hidden", "m_key_per_port": false})"));
  config::Config revealing = control::with_secret_keys();
  revealing.api.reveals_keys = true;
  master->reload(revealing);
  cluster.settle();
  EXPECT_EQ(ok("GET", "/app/smconf").at("m_key"), "0x0000000000000033");
}

TEST_F(Ufm, ABadBodyIsRefusedWithItsCauseAndChangesNothing) {
  for (const auto& [body, cause] :
       std::map<std::string, std::string>{{"{", "not JSON"},
                                          {std::string(100'000, '['), "too deep"},
                                          {"[]", "must be a JSON object"},
                                          {R"({"pkey":5,"guids":[]})", "pkey must be a string"},
                                          {R"({"pkey":"red","guids":[]})", "hexadecimal"},
                                          {R"({"pkey":"0x7fff","guids":[]})", "give 0x1 to 0x7ffe"},
                                          {R"({"pkey":"0x5"})", "guids must be an array"},
                                          {R"({"pkey":"0x5","guids":["h1"]})", "a GUID cannot be 'h1'"},
                                          {R"({"pkey":"0x5","guids":["1\nh1"]})", "a GUID cannot be"},
                                          {body_with("h1", R"(,"membership":"both")"), "full or limited"},
                                          {body_with("h1", R"(,"index0":"yes")"), "true or false"}}) {
    const Response response = send("POST", "/ufmRest/resources/pkeys", body);
    EXPECT_EQ(response.status, Status::kBadRequest) << cause;
    EXPECT_THAT(std::string(parse(response.body).at("error").as_string()), HasSubstr(cause));
  }
  EXPECT_TRUE(master->daemon().settings().tenancy()->tenants == daemon::Tenants());
}

TEST_F(Ufm, OurOwnPathsServeOnlyWhatChangesNothingAndTouchesNoFile) {
  EXPECT_EQ(parse(send("GET", "/api/v1/nodes?switches&filter=leaf").body).at("nodes").as_array().size(), 4);
  EXPECT_EQ(parse(send("GET", "/api/v1/nodes?switches=false").body).at("nodes").as_array().size(), 14);
  EXPECT_EQ(send("GET", "/api/v1/tenant/list?tenant=red").status, Status::kNotFound);
  EXPECT_EQ(send("GET", "/api/v1/status?command=sweep").status, Status::kBadRequest);
  EXPECT_EQ(send("POST", "/api/v1/status").status, Status::kMethodNotAllowed);
  for (const std::string path :
       {"sweep", "drain?target=spine0", "tenant/delete", "plan?file=/etc/passwd", "bundle", "trace"})
    EXPECT_EQ(send("GET", "/api/v1/" + path).status, Status::kNotFound) << path;
}

TEST(RequestReader, TakesARequestInAnyPiecesAndRefusesAtItsLimits) {
  const std::string text =
      "POST /x HTTP/1.1\r\nauthorization: Basic abc\r\nTransfer-Encoding: "
      "chunked\r\n\r\n2\r\n{}\r\n0\r\n\r\n";
  RequestReader reader;
  for (const char& byte : text) ASSERT_FALSE(reader.is_complete() || reader.take({&byte, 1}));
  EXPECT_TRUE(reader.is_complete());
  EXPECT_EQ(reader.request().authorization, "Basic abc");
  EXPECT_EQ(reader.request().body, "{}");

  const auto refusal = [](const std::string& bytes) {
    return RequestReader().take(bytes).value_or(Response()).status;
  };
  const std::string chunked = "POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n";
  EXPECT_EQ(refusal("POST / HTTP/1.1\r\nContent-Length: 1048577\r\n\r\n"), Status::kPayloadTooLarge);
  EXPECT_EQ(refusal(chunked + "100001\r\n"), Status::kPayloadTooLarge);
  EXPECT_EQ(refusal(chunked + "1;" + std::string(9000, 'x')), Status::kHeaderTooLarge);
  EXPECT_EQ(refusal("GET / HTTP/1.1\r\nA: " + std::string(9000, 'x')), Status::kHeaderTooLarge);
  RequestReader endless;
  std::optional<Response> end = endless.take("GET / HTTP/1.1\r\nA");
  for (int line = 0; line < 2000 && !end; ++line) end = endless.take(": b\r\nA");
  EXPECT_EQ(end.value_or(Response()).status, Status::kHeaderTooLarge);
  EXPECT_EQ(refusal("hello\r\n\r\n"), Status::kBadRequest);
}

TEST(Credentials, KnowUsersAndTokensAndQuoteNoSecretInAnError) {
  Credentials credentials;
  credentials.add_users("# Users.\n\nAladdin:open sesame\nother: a:b#c \n", "users");
  credentials.add_tokens("cloud:t0ken\n", "tokens");
  // RFC 7617's example.
  EXPECT_EQ(credentials.identify("Basic QWxhZGRpbjpvcGVuIHNlc2FtZQ=="), "user Aladdin");
  EXPECT_EQ(credentials.identify("basic b3RoZXI6YTpiI2M="), "user other");
  EXPECT_EQ(credentials.identify("Basic t0ken"), "token cloud");
  EXPECT_EQ(credentials.identify("Bearer t0ken"), "token cloud");
  for (const std::string wrong : {"", "Basic", "Basic t0ke", "Basic t0kenn", "Digest t0ken", "t0ken"})
    EXPECT_FALSE(credentials.identify(wrong)) << wrong;
  EXPECT_THAT([&] { credentials.add_tokens("a:b\ns3cret\n", "tokens"); },
              testing::ThrowsMessage<config::Error>(testing::StrEq("tokens:2: this line is not NAME:TOKEN")));
  EXPECT_THROW(credentials.add_users("admin:\n", "users"), config::Error);
}

TEST(Lockout, BarsOneAddressForAMinuteAfterTenFailures) {
  Lockout lockout;
  const TimePoint start;
  for (std::size_t count = 0; count < Lockout::kMostFailures; ++count) {
    EXPECT_FALSE(lockout.bars("192.0.2.1", start));
    lockout.note_failure("192.0.2.1", start);
  }
  EXPECT_TRUE(lockout.bars("192.0.2.1", start + 59s));
  EXPECT_FALSE(lockout.bars("192.0.2.2", start));
  EXPECT_FALSE(lockout.bars("192.0.2.1", start + 60s));
}

}  // namespace
}  // namespace ibsmd::api
