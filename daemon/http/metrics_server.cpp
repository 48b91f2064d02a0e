#include "daemon/http/metrics_server.hpp"

#include <list>
#include <sstream>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_static_buffer.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/write.hpp>

namespace ibsmd::daemon {
namespace {

namespace http = boost::beast::http;
using boost::asio::ip::tcp;
using SocketError = boost::system::error_code;

constexpr std::chrono::seconds kListenRetryInterval{5};

// One connection. Its handlers keep it alive, and do nothing once it is closed.
class Scrape : public std::enable_shared_from_this<Scrape> {
 public:
  Scrape(vendor::Reactor& reactor, tcp::socket socket, std::function<MetricsServer::Pieces()> open_page)
      : socket_(std::move(socket)), deadline_(reactor), open_page_(std::move(open_page)) {}

  void start() {
    deadline_.start(MetricsServer::kTimeToAsk, [this] { close(); });
    parser_.header_limit(MetricsServer::kLargestRequest);
    http::async_read_header(socket_, input_, parser_,
                            [self = shared_from_this()](SocketError error, std::size_t) {
                              if (self->is_open()) self->answer(error);
                            });
  }

  void close() {
    SocketError ignored;
    socket_.close(ignored);  // NOLINT(bugprone-unused-return-value): it returns `ignored`
    deadline_.cancel();
    pieces_ = nullptr;
  }

  bool is_open() const { return socket_.is_open(); }
  bool has_asked() const { return parser_.is_header_done(); }

 private:
  void answer(SocketError error) {
    if (error == http::error::header_limit || error == http::error::buffer_overflow)
      return refuse(http::status::request_header_fields_too_large, "The request is too large.\n");
    if (error) return refuse(http::status::bad_request, "This is not an HTTP request.\n");
    const auto& request = parser_.get();
    if (request.target().substr(0, request.target().find('?')) != "/metrics")
      return refuse(http::status::not_found, "The metrics are at /metrics.\n");
    if (request.method() != http::verb::get) return refuse(http::status::method_not_allowed, "Use GET.\n");

    deadline_.start(MetricsServer::kTimeToRead, [this] { close(); });
    pieces_ = open_page_();
    // Chunks let the client tell a whole page from one that was cut short.
    is_chunked_ = request.version() >= 11;
    send(head(http::status::ok, "text/plain; version=0.0.4; charset=utf-8"));
  }

  void refuse(http::status status, const char* explanation) {
    send(head(status, "text/plain") + explanation);
  }

  std::string head(http::status status, const char* content_type) const {
    http::response_header<> header;
    header.result(status);
    header.set(http::field::content_type, content_type);
    header.set(http::field::connection, "close");
    if (status == http::status::method_not_allowed) header.set(http::field::allow, "GET");
    if (is_chunked_) header.set(http::field::transfer_encoding, "chunked");
    return (std::ostringstream() << header).str();
  }

  void send(std::string text) {
    output_ = std::move(text);
    async_write(socket_, boost::asio::buffer(output_),
                [self = shared_from_this()](SocketError error, std::size_t) {
                  error || !self->pieces_ ? self->close() : self->send_next_piece();
                });
  }

  void send_next_piece() {
    const std::string piece = pieces_();
    if (piece.empty()) pieces_ = nullptr;
    send(is_chunked_ ? fmt::format("{:x}\r\n{}\r\n", piece.size(), piece) : piece);
  }

  tcp::socket socket_;
  vendor::Timer deadline_;
  std::function<MetricsServer::Pieces()> open_page_;
  boost::beast::flat_static_buffer<MetricsServer::kLargestRequest> input_;
  http::request_parser<http::empty_body> parser_;
  MetricsServer::Pieces pieces_;
  bool is_chunked_ = false;
  std::string output_;
};

}  // namespace

class MetricsServer::Listener : public std::enable_shared_from_this<Listener> {
 public:
  explicit Listener(MetricsServer& server)
      : server_(server), acceptor_(server.reactor_.io()), retry_(server.reactor_) {}
  ~Listener() {
    for (const auto& scrape : scrapes_) scrape->close();
  }
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;

  void listen() {
    const config::Metrics& settings = server_.settings_;
    try {
      const tcp::endpoint endpoint(boost::asio::ip::make_address(settings.address), settings.port);
      acceptor_ = tcp::acceptor(server_.reactor_.io(), endpoint);
      server_.log_.info("serving metrics at http://{}/metrics", (std::ostringstream() << endpoint).str());
      accept();
    } catch (const boost::system::system_error& error) {
      if (!std::exchange(has_complained_, true)) {
        server_.log_.error("cannot serve metrics on {} port {}: {}; check metrics.address and metrics.port",
                           settings.address, settings.port, error.code().message());
      }
      retry_.start(kListenRetryInterval, [this] { listen(); });
    }
  }

 private:
  void accept() {
    acceptor_.async_accept([weak = weak_from_this()](SocketError error, tcp::socket socket) {
      const std::shared_ptr<Listener> self = weak.lock();
      if (!self) return;
      // With no descriptor to spare, accepting again at once would spin.
      if (error)
        return self->retry_.start(kListenRetryInterval, [listener = self.get()] { listener->accept(); });
      self->admit(std::move(socket));
      self->accept();
    });
  }

  // Connections that say nothing go first, so they cannot keep a scraper out.
  void admit(tcp::socket socket) {
    scrapes_.remove_if([](const auto& scrape) { return !scrape->is_open(); });
    if (scrapes_.size() == kMostConnections) {
      auto idlest = std::ranges::find(scrapes_, false, &Scrape::has_asked);
      if (idlest == scrapes_.end()) idlest = scrapes_.begin();
      (*idlest)->close();
      scrapes_.erase(idlest);
    }
    scrapes_.push_back(std::make_shared<Scrape>(server_.reactor_, std::move(socket), server_.open_page_));
    scrapes_.back()->start();
  }

  MetricsServer& server_;
  tcp::acceptor acceptor_;
  vendor::Timer retry_;
  bool has_complained_ = false;
  std::list<std::shared_ptr<Scrape>> scrapes_;  // oldest first
};

MetricsServer::MetricsServer(vendor::Reactor& reactor, Log& log, std::function<Pieces()> open_page)
    : reactor_(reactor), log_(log), open_page_(std::move(open_page)) {}

MetricsServer::~MetricsServer() = default;

void MetricsServer::configure(const config::Metrics& settings) {
  const config::Metrics before = std::exchange(settings_, settings);
  if (before.port == settings.port && before.address == settings.address) return;
  listener_.reset();
  if (settings.port == 0) return;
  listener_ = std::make_shared<Listener>(*this);
  listener_->listen();
}

}  // namespace ibsmd::daemon
