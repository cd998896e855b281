#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "base/files.h"
#include "net/http.h"
#include "net/identity.h"

namespace neap::net {

// Empty for a Unix socket.
struct Peer {
  Address address;
  std::uint16_t port = 0;
  std::optional<std::string> certified_name;  // from a certificate that the server's authority signed
};

// Answers one request: at once or much later, from any thread. Dropping it unanswered closes the connection.
class Reply {
 public:
  class Channel {
   public:
    virtual ~Channel() = default;
    virtual void send(Response response) = 0;
    virtual bool abandoned() const = 0;
  };

  explicit Reply(std::shared_ptr<Channel> channel) : channel_(std::move(channel)) {}
  // Only the first answer counts.
  void send(Response response) const { channel_->send(std::move(response)); }
  // The client has hung up, or the server is gone.
  bool abandoned() const { return channel_->abandoned(); }

 private:
  std::shared_ptr<Channel> channel_;
};

// Runs on the server's thread, so it must not wait.
using Handler = std::function<void(const Request&, const Peer&, const Reply&)>;

// How long a client may take before it is dropped. A Reply may take any time.
struct Patience {
  Duration handshake = 30s;
  Duration request = 60s;  // for the whole of one
  Duration reading = 60s;  // for any progress in taking a response
  Duration idle = 1h;      // between requests
  // An open connection takes memory, so among more than `crowd` of them an idle one is soon closed.
  std::size_t crowd = 500;
  Duration idle_in_a_crowd = 3s;
};

// HTTP/1.1 with keep-alive: any number of connections on one thread of its own, which ends with the object.
class Server {
 public:
  Server() : Server(Patience{}) {}
  explicit Server(Patience patience);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server();

  // A client's certificate is optional, but one that `authority` did not sign ends the handshake.
  // Gives the port, which is a free one if `port` is 0.
  Result<std::uint16_t> listen_tls(const Address& address, std::uint16_t port, const Identity& authority,
                                   Handler handler);
  Result<std::uint16_t> listen_plain(const Address& address, std::uint16_t port, Handler handler);
  // Replaces a stale socket. Anyone who can reach its directory can connect.
  Result<> listen_unix(const Path& socket, Handler handler);

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

}  // namespace neap::net
