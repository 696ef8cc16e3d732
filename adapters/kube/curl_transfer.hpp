#pragma once

#include <array>
#include <memory>

#include <curl/curl.h>

#include "adapters/kube/exec_plugin.hpp"
#include "adapters/kube/transport.hpp"

namespace troupe {

/// A libcurl handle that is set up for one server, and serves one request after another.
class CurlTransfer {
 public:
  /// `connection` must outlive this object.
  explicit CurlTransfer(const Connection& connection);
  CurlTransfer(const CurlTransfer&) = delete;
  CurlTransfer& operator=(const CurlTransfer&) = delete;

  CURL* handle() const { return easy_.get(); }
  RequestId id() const { return id_; }
  bool is_stream() const { return request_.stream; }
  Duration elapsed() const;

  /// With `fresh_connection`, no pooled connection is reused.
  void prepare(RequestId id, HttpRequest request, const Identity& identity, const std::string& authority,
               bool fresh_connection);
  /// What a successful stream has received since the last call.
  std::string take_part();
  void pause(bool paused);
  HttpReply finish(CURLcode result);

 private:
  static std::size_t on_data(char* data, std::size_t one, std::size_t size, void* self);
  static int on_connected(void* self, char*, char*, int, int);
  void set_up_tls();
  void set_up_address();
  long status() const;

  template <class Value>
  void set(CURLoption option, Value value) {
    curl_easy_setopt(easy_.get(), option, value);
  }
  void set_blob(CURLoption option, const std::string& pem);

  using List = std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)>;
  static void append(List& list, const std::string& line);

  const Connection& connection_;
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> easy_;
  List headers_{nullptr, curl_slist_free_all};
  List connect_to_{nullptr, curl_slist_free_all};
  std::string base_url_;
  std::string host_header_;
  std::string certificate_;
  std::string authority_;
  std::array<char, CURL_ERROR_SIZE> error_{};
  RequestId id_ = 0;
  HttpRequest request_;
  std::string received_;
  bool sent_ = false;
  bool paused_ = false;
};

}  // namespace troupe
