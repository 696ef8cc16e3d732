#pragma once

#include <memory>

#include <curl/curl.h>

#include "core/model/time.hpp"

namespace troupe {

/// A libcurl multi handle driven by epoll, so that idle transfers, such as quiet watches, cost nothing.
class CurlLoop {
 public:
  CurlLoop();
  CurlLoop(const CurlLoop&) = delete;
  CurlLoop& operator=(const CurlLoop&) = delete;
  ~CurlLoop();

  CURLM* multi() const { return multi_.get(); }

  /// Waits for a socket, one of libcurl's timers or `wake`, and then advances the transfers that are ready.
  void turn();
  /// Safe to call from any thread.
  void wake() const;

 private:
  static int on_socket(CURL*, curl_socket_t socket, int what, void* self, void*);
  static int on_timer(CURLM*, long milliseconds, void* self);

  int epoll_;
  int wake_up_;
  Instant due_ = never;
  std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)> multi_{curl_multi_init(), curl_multi_cleanup};
};

}  // namespace troupe
