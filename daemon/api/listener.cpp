#include "daemon/api/listener.hpp"

#include <thread>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>

#include "config/text.hpp"
#include "daemon/api/gate.hpp"
#include "daemon/api/request_reader.hpp"
#include "daemon/api/routes.hpp"

namespace ibsmd::api {
namespace {

namespace asio = boost::asio;
namespace ssl = asio::ssl;
using asio::ip::tcp;
using ErrorCode = boost::system::error_code;

constexpr std::chrono::seconds kRetryInterval{5};
// A client that is still sending would otherwise get a reset in place of its refusal.
constexpr std::chrono::seconds kLinger{1};

// What is read from the files.
struct Secrets {
  explicit Secrets(const config::Api& settings) : credentials(settings) {
    const auto load = [](const std::filesystem::path& file, const std::string& text, auto use) {
      try {
        use(asio::buffer(text));
      } catch (const boost::system::system_error& error) {
        throw config::Error(file.string(), 0, "OpenSSL cannot use it: " + error.code().message());
      }
    };
    SSL_CTX_set_min_proto_version(tls.native_handle(), TLS1_2_VERSION);
    SSL_CTX_set_session_cache_mode(tls.native_handle(), SSL_SESS_CACHE_OFF);
    SSL_CTX_set_num_tickets(tls.native_handle(), 0);
    tls.set_options(SSL_OP_NO_TICKET | SSL_OP_NO_RENEGOTIATION);
    // OpenSSL would ask at the terminal.
    tls.set_password_callback([](std::size_t, ssl::context::password_purpose) { return std::string(); });
    load(settings.certificate, config::read_text_file(settings.certificate),
         [this](auto pem) { tls.use_certificate_chain(pem); });
    load(settings.private_key, read_secret_file(settings.private_key),
         [this](auto pem) { tls.use_private_key(pem, ssl::context::pem); });
    if (SSL_CTX_check_private_key(tls.native_handle()) != 1)
      throw config::Error(settings.private_key.string(), 0,
                          "this is not the key of " + settings.certificate.string());
    if (settings.client_ca.empty()) return;
    load(settings.client_ca, config::read_text_file(settings.client_ca),
         [this](auto pem) { tls.add_certificate_authority(pem); });
    tls.set_verify_mode(ssl::verify_peer);
  }

  Credentials credentials;
  ssl::context tls{ssl::context::tls_server};
};

// A certificate is asked for only with api.client_ca, and one that is not from there ends the handshake.
std::optional<std::string> certified_name(const SSL* connection) {
  const X509* const certificate = SSL_get0_peer_certificate(connection);
  if (certificate == nullptr || SSL_get_verify_result(connection) != X509_V_OK) return std::nullopt;
  std::array<char, 128> subject{};
  X509_NAME_oneline(X509_get_subject_name(certificate), subject.data(), subject.size());
  return "certificate " + control::printable(subject.data());
}

}  // namespace

void check_files(const config::Api& settings) {
  if (settings.port != 0) [[maybe_unused]]
    const Secrets usable(settings);
}

// All that the listener's thread owns.
class Listener::Worker {
 public:
  explicit Worker(Hooks calls) : hooks(std::move(calls)) {}
  ~Worker() { io.stop(); }
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  void configure(const config::Api& settings);

  Hooks hooks;
  asio::io_context io{1};
  std::shared_ptr<Secrets> secrets;  // null while nobody is served
  Lockout lockout;
  std::map<Ticket, std::shared_ptr<Session>> sessions;

 private:
  void accept();
  void admit(tcp::socket socket);

  asio::executor_work_guard<asio::io_context::executor_type> work_{io.get_executor()};
  tcp::acceptor acceptor_{io};
  tcp::endpoint endpoint_;
  asio::steady_timer retry_{io};
  Ticket last_ticket_ = 0;
  std::jthread thread_{[this] { io.run(); }};
};

// One connection, which carries one request.
class Listener::Session : public std::enable_shared_from_this<Session> {
 public:
  Session(Worker& worker, Ticket ticket, tcp::socket socket, std::string address)
      : worker_(worker),
        ticket_(ticket),
        address_(std::move(address)),
        secrets_(worker.secrets),
        stream_(std::move(socket), secrets_->tls),
        deadline_(worker.io) {}

  void start() {
    set_deadline(kTimeToAsk, &Session::close);
    stream_.async_handshake(ssl::stream_base::server, [self = shared_from_this()](ErrorCode error) {
      if (error) return self->close();
      self->set_deadline(kTimeToAsk, &Session::time_out);
      self->read();
    });
  }

  void finish(control::Reply reply) { send(respond(call_, std::move(reply))); }
  bool has_logged_in() const { return caller_.has_value(); }

  void close() {
    ErrorCode ignored;
    stream_.lowest_layer().close(ignored);  // NOLINT(bugprone-unused-return-value): it returns `ignored`
    deadline_.cancel();
    has_answered_ = true;
    worker_.sessions.erase(ticket_);
  }

 private:
  void set_deadline(std::chrono::seconds span, void (Session::*expire)()) {
    deadline_.expires_after(span);
    deadline_.async_wait([self = shared_from_this(), expire, due = deadline_.expiry()](ErrorCode error) {
      if (!error && self->deadline_.expiry() == due) std::invoke(expire, *self);
    });
  }

  void time_out() {
    send(error_response(Status::kRequestTimeout,
                        fmt::format("a request must arrive within {} s", kTimeToAsk.count())));
  }

  void read() {
    is_reading_ = true;
    stream_.async_read_some(asio::buffer(input_),
                            [self = shared_from_this()](ErrorCode error, std::size_t size) {
                              self->is_reading_ = false;
                              error ? self->close() : self->take({self->input_.data(), size});
                            });
  }

  void take(std::string_view bytes) {
    if (has_answered_) return read();
    std::optional<Response> refusal = reader_.take(bytes);
    if (!refusal && reader_.has_header() && !caller_) refusal = log_in();
    if (refusal) return send(*refusal);
    if (!reader_.is_complete()) return read();
    auto routed = route(reader_.request());
    if (const auto* const response = std::get_if<Response>(&routed)) return send(*response);
    call_ = std::get<Call>(std::move(routed));
    // The command runs to its end whatever the client does.
    deadline_.expires_at(TimePoint::max());
    worker_.hooks.on_order({ticket_, std::move(call_.arguments), call_.needs_master,
                            fmt::format("API {} at {}", caller_.value(), address_)});
  }

  std::optional<Response> log_in() {
    const TimePoint now = std::chrono::steady_clock::now();
    if (worker_.secrets != secrets_)
      return error_response(Status::kUnavailable, "the credentials have been read again; try again");
    if (worker_.lockout.bars(address_, now))
      return error_response(Status::kTooManyRequests,
                            "too many logins from this address have failed; wait a minute");
    const std::string authorization = reader_.request().authorization;
    caller_ = certified_name(stream_.native_handle());
    if (!caller_) caller_ = secrets_->credentials.identify(authorization);
    if (caller_) return std::nullopt;
    if (authorization.empty())
      return error_response(Status::kUnauthorized,
                            "give a user and password, a token or a client certificate");
    worker_.lockout.note_failure(address_, now);
    worker_.hooks.on_failed_login(address_);
    return error_response(Status::kUnauthorized, "the password or token is wrong");
  }

  void send(const Response& response) {
    if (std::exchange(has_answered_, true)) return;
    output_ = bytes_of(response);
    set_deadline(kTimeToRead, &Session::close);
    asio::async_write(stream_, asio::buffer(output_),
                      [self = shared_from_this()](ErrorCode error, std::size_t) {
                        if (error || self->reader_.is_complete()) return self->close();
                        self->set_deadline(kLinger, &Session::close);
                        if (!self->is_reading_) self->read();
                      });
  }

  Worker& worker_;
  Ticket ticket_;
  std::string address_;
  std::shared_ptr<Secrets> secrets_;
  ssl::stream<tcp::socket> stream_;
  asio::steady_timer deadline_;
  std::array<char, 4096> input_{};
  std::string output_;
  RequestReader reader_;
  std::optional<std::string> caller_;
  Call call_;
  bool is_reading_ = false;
  bool has_answered_ = false;
};

// A failure is tried again, for an address on IPoIB may not exist until the subnet is up.
void Listener::Worker::configure(const config::Api& settings) {
  retry_.cancel();
  try {
    secrets = settings.port == 0 ? nullptr : std::make_shared<Secrets>(settings);
    const tcp::endpoint wanted(asio::ip::make_address(settings.address), settings.port);
    if (std::exchange(endpoint_, wanted) != wanted) acceptor_ = tcp::acceptor(io);
    if (secrets && !acceptor_.is_open()) {
      acceptor_ = tcp::acceptor(io, wanted);
      accept();
    }
    return hooks.on_state("");
  } catch (const boost::system::system_error& error) {
    hooks.on_state(fmt::format("cannot listen on {} port {}: {}", settings.address, settings.port,
                               error.code().message()));
  } catch (const std::runtime_error& error) {
    hooks.on_state(error.what());
  }
  secrets = nullptr;
  acceptor_ = tcp::acceptor(io);
  retry_.expires_after(kRetryInterval);
  retry_.async_wait([this, settings](ErrorCode error) {
    if (!error) configure(settings);
  });
}

void Listener::Worker::accept() {
  acceptor_.async_accept([this](ErrorCode error, tcp::socket socket) {
    if (error == asio::error::operation_aborted || !secrets) return;
    // With no descriptor to spare, accepting again at once would spin.
    error ? std::this_thread::sleep_for(std::chrono::milliseconds(100)) : admit(std::move(socket));
    accept();
  });
}

void Listener::Worker::admit(tcp::socket socket) {
  ErrorCode error;
  const tcp::endpoint peer = socket.remote_endpoint(error);
  if (error) return;
  if (sessions.size() >= kMostConnections) {
    const auto stranger =
        std::ranges::find_if(sessions, [](const auto& entry) { return !entry.second->has_logged_in(); });
    if (stranger == sessions.end()) return;
    std::shared_ptr(stranger->second)->close();
  }
  const Ticket ticket = ++last_ticket_;
  sessions[ticket] = std::make_shared<Session>(*this, ticket, std::move(socket), peer.address().to_string());
  sessions[ticket]->start();
}

Listener::Listener(Hooks hooks) : worker_(std::make_unique<Worker>(std::move(hooks))) {}

Listener::~Listener() = default;

void Listener::configure(config::Api settings) {
  asio::post(worker_->io,
             [worker = worker_.get(), wanted = std::move(settings)] { worker->configure(wanted); });
}

void Listener::reply(Ticket ticket, control::Reply reply) {
  asio::post(worker_->io, [worker = worker_.get(), ticket, answer = std::move(reply)]() mutable {
    if (const auto found = worker->sessions.find(ticket); found != worker->sessions.end())
      found->second->finish(std::move(answer));
  });
}

}  // namespace ibsmd::api
