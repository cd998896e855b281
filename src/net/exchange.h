#pragma once

#include "net/http.h"
#include "net/stream.h"

namespace neap::net {

// One request and its response, on a stream that is already open.
class Exchange {
 public:
  // It also gives up when no byte has moved for `silence`.
  Exchange(Stream& stream, Deadline deadline, Duration silence = Duration::max())
      : stream_(stream), deadline_(deadline), silence_(silence) {}

  Result<Response> run(std::string_view request, bool head_only);

  bool reusable() const { return reusable_; }
  // Whether `error` is what a kept connection gives after the server has closed it.
  bool found_closed(const Error& error) const { return error.code == "unreachable" && !heard_anything_; }

 private:
  Deadline next_deadline() const;
  bool write(std::string_view bytes);
  Result<Response> read(bool head_only);

  Stream& stream_;
  Deadline deadline_;
  Duration silence_;
  std::string unparsed_;
  bool heard_anything_ = false;
  bool reusable_ = false;
};

}  // namespace neap::net
