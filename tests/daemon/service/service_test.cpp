#include <fstream>
#include <thread>

#include <arpa/inet.h>
#include <boost/asio/io_context.hpp>
#include <gmock/gmock.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "daemon/control/controller.hpp"
#include "daemon/ctl/server/server.hpp"
#include "daemon/http/metrics_page.hpp"
#include "daemon/http/metrics_server.hpp"
#include "daemon/logging.hpp"
#include "daemon/service_notifier.hpp"
#include "tests/simulation/cluster.hpp"
#include "vendor/topology/generators.hpp"

namespace ibsmd::daemon {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

struct Socket {
  Socket(int family, int type) : descriptor(socket(family, type, 0)) {}
  ~Socket() { close(descriptor); }
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;

  // All that has arrived.
  std::string drain() {
    std::string text;
    std::array<char, 4096> buffer{};
    ssize_t size = 0;
    while ((size = recv(descriptor, buffer.data(), buffer.size(), MSG_DONTWAIT)) > 0)
      text.append(buffer.data(), size);
    is_closed |= size == 0 || errno == ECONNRESET;
    return text;
  }

  int descriptor;
  bool is_closed = false;
};

struct Service : testing::Test {
  Service() { fs::create_directory(folder); }
  ~Service() override {
    fs::remove_all(folder);
    for (const char* const name : {"NOTIFY_SOCKET", "WATCHDOG_USEC", "JOURNAL_STREAM"}) unsetenv(name);
  }

  fs::path folder = testing::TempDir() + fmt::format("ibsmd-service-{}", getpid());
  support::Cluster cluster{sim::fat_tree2(8)};
};

struct Notifier : Service {
  Notifier() {
    sockaddr_un address{.sun_family = AF_UNIX};
    (folder / "notify").string().copy(address.sun_path, sizeof address.sun_path - 1);
    EXPECT_EQ(bind(systemd.descriptor, reinterpret_cast<sockaddr*>(&address), sizeof address), 0);
    setenv("NOTIFY_SOCKET", address.sun_path, 1);
    setenv("WATCHDOG_USEC", "1000000", 1);
  }

  std::string hear_for(Duration duration) {
    cluster.run_for(duration);
    return systemd.drain();
  }

  Socket systemd{AF_UNIX, SOCK_DGRAM};
};

TEST_F(Notifier, ReportsEachStageOfAMastersLife) {
  ServiceNotifier notifier(cluster.start().daemon());
  EXPECT_EQ(systemd.drain(), "") << "the reactor has not run yet";
  EXPECT_THAT(hear_for(2200ms),
              AllOf(StartsWith("READY=1\n"), HasSubstr("STATUS=master; subnet up; host ports: 32")));
  EXPECT_EQ(hear_for(1s), "WATCHDOG=1\nWATCHDOG=1\n");
  notifier.reload();
  EXPECT_EQ(systemd.drain(), "RELOADING=1") << "nothing is in force yet";
  EXPECT_EQ(hear_for(10ms), "READY=1");
  notifier.stop();
  EXPECT_THAT(systemd.drain(), StartsWith("STOPPING=1\n"));
}

TEST_F(Notifier, AStandbyIsReady) {
  cluster.bring_up();
  const ServiceNotifier notifier(cluster.start({}, "h9").daemon());
  EXPECT_THAT(hear_for(2s), AllOf(HasSubstr("READY=1"), HasSubstr("STATUS=standby")));
}

TEST_F(Notifier, ADaemonWithoutALinkIsReady) {
  cluster.fabric().unlink(cluster.fabric().id("h0"));
  const ServiceNotifier notifier(cluster.start().daemon());
  EXPECT_THAT(hear_for(3s), AllOf(HasSubstr("READY=1"), HasSubstr("STATUS=waiting for a link")));
}

TEST_F(Service, ALogFileCannotFillTheDisk) {
  Logging logging;
  Log& log = logging.log();
  logging.redirect({.file = folder / "log", .max_megabytes = 1});
  for (int line = 0; line < 6000; ++line) log.info("{:1000}", line);
  ASSERT_TRUE(logging.finish());
  std::vector<std::uintmax_t> sizes;
  for (const auto& file : fs::directory_iterator(folder)) sizes.push_back(file.file_size());
  EXPECT_THAT(sizes, AllOf(testing::SizeIs(4), testing::Each(testing::Le(1U << 20))));
}

TEST_F(Service, TheJournalGetsPrioritiesAndTheNewsOfABadLogFile) {
  testing::internal::CaptureStderr();
  struct stat status{};
  fstat(STDERR_FILENO, &status);
  setenv("JOURNAL_STREAM", fmt::format("{}:{}", status.st_dev, status.st_ino).c_str(), 1);
  Logging logging;
  Log& log = logging.log();
  log.warn("one");
  logging.redirect({.file = folder});
  log.info("two");
  logging.finish();
  EXPECT_THAT(testing::internal::GetCapturedStderr(),
              AllOf(StartsWith("<4>one\n<3>log.file cannot be used"), EndsWith("\n<6>two\n")));
}

TEST_F(Service, ALogFileThatCannotRotateGivesWayToStandardError) {
  testing::internal::CaptureStderr();
  Logging logging;
  Log& log = logging.log();
  logging.redirect({.file = folder / "logs" / "log", .max_megabytes = 1});
  log.info("first");
  for (std::error_code absent; fs::file_size(folder / "logs" / "log", absent) == 0 || absent;)
    std::this_thread::yield();
  fs::remove_all(folder / "logs");
  std::ofstream(folder / "logs") << "in the way";
  log.info(std::string(1 << 20, 'x'));
  log.info("last");
  logging.finish();
  EXPECT_THAT(testing::internal::GetCapturedStderr(),
              AllOf(HasSubstr("log.file cannot be written"), EndsWith(" last\n")));
}

TEST_F(Service, ALogThatNobodyTakesDropsItsOldestLinesAndSaysHowMany) {
  constexpr std::size_t kLines = 3 * Logging::kMostWaitingLines;
  ASSERT_EQ(mkfifo((folder / "pipe").c_str(), S_IRWXU), 0);
  Logging logging;
  logging.redirect({.file = folder / "pipe"});
  for (std::size_t line = 1; line <= kLines; ++line) logging.log().info("line {}", line);
  const std::uint64_t dropped = logging.dropped_lines();
  EXPECT_GE(dropped, kLines - Logging::kMostWaitingLines);

  std::ifstream pipe(folder / "pipe");
  std::vector<std::string> lines;
  for (std::string line; !line.ends_with(fmt::format("line {}", kLines)) && std::getline(pipe, line);)
    lines.push_back(line);
  EXPECT_THAT(lines, testing::Contains(HasSubstr(" lines were dropped")));
  EXPECT_THAT(lines.back(), EndsWith(fmt::format("line {}", kLines)));
  EXPECT_LE(lines.size(), Logging::kMostWaitingLines + 3);
}

struct ControlSocket : Service {
  static constexpr std::string_view kStatus = "{\"command\":\"status\"}\n";

  // The server does not run until serve_for().
  Socket& call(std::string_view request) {
    sockaddr_un address{.sun_family = AF_UNIX};
    (folder / "control").string().copy(address.sun_path, sizeof address.sun_path - 1);
    Socket& client = clients.emplace_back(AF_UNIX, SOCK_STREAM);
    EXPECT_EQ(connect(client.descriptor, reinterpret_cast<sockaddr*>(&address), sizeof address), 0);
    send(client.descriptor, request.data(), request.size(), MSG_NOSIGNAL);
    return client;
  }
  void serve_for(Duration span) {
    constexpr int kMostHandlers = 1000;
    for (const TimePoint end = cluster.now() + span; cluster.now() < end; cluster.run_for(50ms)) {
      int handlers = 0;
      while (manager.daemon().reactor().io().poll_one() != 0)
        ASSERT_LT(++handlers, kMostHandlers) << "it spins";
    }
  }
  static auto open_descriptors() { return std::distance(fs::directory_iterator("/proc/self/fd"), {}); }

  support::Manager& manager = cluster.bring_up();
  Log log{"quiet"};
  control::Controller controller{manager.daemon(), log};
  control::Server server{controller, folder / "control"};
  std::list<Socket> clients;
};

TEST_F(ControlSocket, SaysWhatIsWrongWithARequest) {
  Socket& huge = call(std::string(control::kRequestLimit, 'x'));
  Socket& garbled = call("\xff{\n");
  serve_for(200ms);
  EXPECT_THAT(huge.drain(), HasSubstr("the request is too long"));
  EXPECT_THAT(garbled.drain(), HasSubstr("not a JSON object"));
}

TEST_F(ControlSocket, SilentClientsKeepNobodyOutAndAreDropped) {
  for (int count = 0; count < 70; ++count) call("{");
  Socket& newest = clients.back();
  Socket& last = call(kStatus);
  serve_for(50ms);
  EXPECT_THAT(last.drain(), HasSubstr(R"("role":"master")"));
  clients.front().drain();
  newest.drain();
  EXPECT_TRUE(clients.front().is_closed);
  EXPECT_FALSE(newest.is_closed);
  serve_for(6s);
  newest.drain();
  EXPECT_TRUE(newest.is_closed);
}

TEST_F(ControlSocket, FollowersOfEventsKeepNobodyOutAndStay) {
  for (int count = 0; count < 70; ++count) call("{\"command\":\"events\",\"after\":\"1000000\"}\n");
  Socket& last = call(kStatus);
  serve_for(50ms);
  EXPECT_THAT(last.drain(), HasSubstr(R"("role":"master")"));
  EXPECT_EQ(clients.front().drain(), "");
  EXPECT_FALSE(clients.front().is_closed);
}

TEST_F(ControlSocket, ClientsThatVanishLeaveNoDescriptorAndNoActionHalfDone) {
  const auto before = open_descriptors();
  for (const std::string_view request : {"", "{", "{\"command\":\"drain\",\"target\":\"spine1\"}\n"})
    call(request);
  clients.clear();
  serve_for(1s);
  EXPECT_EQ(open_descriptors(), before);
  EXPECT_EQ(manager.daemon().persistent().drained.size(), 1U);
}

TEST_F(ControlSocket, OutlastsALackOfDescriptors) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP()
      << "UndefinedBehaviorSanitizer needs a pipe to check an object, and without one calls it invalid";
#endif
  Socket& client = call(kStatus);
  rlimit usual{};
  getrlimit(RLIMIT_NOFILE, &usual);
  const rlimit none{0, usual.rlim_max};
  setrlimit(RLIMIT_NOFILE, &none);
  serve_for(1s);
  setrlimit(RLIMIT_NOFILE, &usual);
  EXPECT_EQ(client.drain(), "");
  serve_for(1s);
  EXPECT_THAT(client.drain(), HasSubstr(R"("role":"master")"));
}

struct Metrics : Service {
  Metrics() {
    const Socket probe(AF_INET, SOCK_STREAM);
    socklen_t size = sizeof address;
    EXPECT_EQ(bind(probe.descriptor, endpoint(), size), 0);
    getsockname(probe.descriptor, endpoint(), &size);
  }
  void SetUp() override { server.configure({.port = ntohs(address.sin_port)}); }

  sockaddr* endpoint() { return reinterpret_cast<sockaddr*>(&address); }
  void serve() {
    manager.daemon().reactor().io().restart();
    manager.daemon().reactor().io().run_for(2ms);
  }
  Socket& call() {
    Socket& client = clients.emplace_back(AF_INET, SOCK_STREAM);
    client.is_closed = connect(client.descriptor, endpoint(), sizeof address) != 0;
    serve();
    return client;
  }
  std::string ask(std::string_view request) {
    Socket& client = call();
    send(client.descriptor, request.data(), request.size(), MSG_NOSIGNAL);
    std::string reply;
    for (; !client.is_closed; serve()) reply += client.drain();
    return reply;
  }

  support::Manager& manager = cluster.bring_up();
  Log log{"quiet"};
  MetricsServer server{manager.daemon().reactor(), log, [this] { return MetricsPage(manager.daemon()); }};
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  std::list<Socket> clients;
};

TEST_F(Metrics, DescribeTheSubnetAndItsRepairs) {
  cluster.fabric().unlink(cluster.fabric().at("leaf1", 6));
  cluster.settle();
  EXPECT_THAT(
      ask("GET /metrics HTTP/1.1\r\n\r\n"),
      AllOf(StartsWith("HTTP/1.1 200"), HasSubstr("\nibsmd_role{role=\"master\"} 1\n"),
            HasSubstr("\nibsmd_host_ports 32\n"), HasSubstr("\nibsmd_repair_duration_seconds_count 1\n"),
            Not(HasSubstr("ibsmd_port_")), EndsWith("\r\n0\r\n\r\n")));
}

TEST_F(Metrics, HaveEachPortOnRequestAndKeepDescriptionsAsText) {
  config::Config config;
  config.metrics.per_port = true;
  manager.reload(config);
  cluster.fabric().set_description(cluster.fabric().id("h3"), "a\"} 1\n\xff\\");
  cluster.settle();
  const std::string page = ask("GET /metrics HTTP/1.0\r\n\r\n");
  EXPECT_THAT(page, HasSubstr(R"(ibsmd_port_receive_bytes_total{node="a\"} 1\\x0a\\xff\\",node_guid=)"));
  std::size_t series = 0;
  for (auto at = page.find("\nibsmd_port_"); at != std::string::npos; at = page.find("\nibsmd_port_", at + 1))
    ++series;
  EXPECT_EQ(series, 128 * 17);
}

TEST_F(Service, PortsWithoutCountersDoNotMakeOneLongPieceOfMetrics) {
  config::Config config;
  config.metrics.per_port = true;
  config.health.poll_interval = 0s;
  MetricsPage page(cluster.bring_up(config).daemon());
  std::size_t pieces = 0;
  while (!page().empty()) ++pieces;
  EXPECT_EQ(pieces, 1 + 6) << "the totals, then each family";
}

TEST_F(Metrics, RefuseOtherRequests) {
  EXPECT_THAT(ask("GET / HTTP/1.1\r\n\r\n"), StartsWith("HTTP/1.1 404"));
  EXPECT_THAT(ask("POST /metrics HTTP/1.1\r\n\r\n"), StartsWith("HTTP/1.1 405"));
  EXPECT_THAT(ask("\x01\x02\r\n\r\n"), StartsWith("HTTP/1.1 400"));
  EXPECT_THAT(ask("GET /" + std::string(MetricsServer::kLargestRequest, 'x')), StartsWith("HTTP/1.1 431"));
}

TEST_F(Metrics, SilentClientsKeepNobodyOutAndAreDropped) {
  for (std::size_t count = 0; count < MetricsServer::kMostConnections; ++count) call();
  Socket& newest = clients.back();
  EXPECT_THAT(ask("GET /metrics HTTP/1.1\r\n\r\n"), StartsWith("HTTP/1.1 200"));
  clients.front().drain();
  newest.drain();
  EXPECT_TRUE(clients.front().is_closed);
  EXPECT_FALSE(newest.is_closed);
  cluster.run_for(MetricsServer::kTimeToAsk + 1s);
  newest.drain();
  EXPECT_TRUE(newest.is_closed);
}

TEST_F(Metrics, CanBeTurnedOff) {
  server.configure({});
  EXPECT_TRUE(call().is_closed);
}

}  // namespace
}  // namespace ibsmd::daemon
