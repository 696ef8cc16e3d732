#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <stdexcept>
#include <utility>

#include "adapters/kube/transport.hpp"

namespace troupe::test {

/// A transport whose replies the test writes.
class FakeTransport final : public Transport {
 public:
  explicit FakeTransport(std::function<void()> on_replies = [] {}) : on_replies_{std::move(on_replies)} {}

  void start(RequestId id, HttpRequest request) override { open.emplace(id, std::move(request)); }
  void cancel(RequestId id) override { open.erase(id); }
  std::vector<HttpReply> take() override { return std::exchange(replies_, {}); }

  /// The oldest open request whose method and path, with a space between, hold the text. Null if there is none.
  const HttpRequest* find(std::string_view text) const {
    const auto found = position(text);
    return found == open.end() ? nullptr : &found->second;
  }

  /// Answers the request that `find` gives.
  void reply(std::string_view text, HttpReply reply) {
    const auto found = position(text);
    if (found == open.end()) throw std::logic_error{"there is no open request for " + std::string{text}};
    this->reply(found->first, std::move(reply));
  }

  void reply(RequestId id, HttpReply reply) {
    reply.id = id;
    if (!reply.partial) open.erase(id);
    replies_.push_back(std::move(reply));
    on_replies_();
  }

  std::map<RequestId, HttpRequest> open;

 private:
  std::map<RequestId, HttpRequest>::const_iterator position(std::string_view text) const {
    return std::ranges::find_if(open, [&](const auto& entry) {
      return (std::string{entry.second.method} + " " + entry.second.path).find(text) != std::string::npos;
    });
  }

  std::function<void()> on_replies_;
  std::vector<HttpReply> replies_;
};

}  // namespace troupe::test
