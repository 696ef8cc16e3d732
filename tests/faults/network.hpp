#pragma once

#include <memory>
#include <set>

#include "tests/faults/api_server.hpp"
#include "tests/support/seeded_random.hpp"

namespace troupe::test {

/// The network between each troupe process and the API server. It delays, refuses and drops requests, and cuts watches.
class Network {
 public:
  /// The chance, in percent, that a request or five seconds of a watch go wrong.
  int fault_rate = 0;
  /// A period in which the server answers with one status, as if it had just started. 429 and 403 apply to all
  /// requests, and 404 to custom kinds and their discovery.
  struct Outage {
    int status = 0;
    Instant until;
  } outage;
  /// By process index: the process is cut off from the server until this time.
  std::map<std::size_t, Instant> cut_until;
  /// Called as each write of an object or an event starts, with the kinds that its sender has fully listed.
  std::function<void(std::size_t sender, const HttpRequest&, KindSet listed)> on_write;
  std::function<void(const std::string&)> trace;
  Instant last_refused_bind = Instant::min();

  /// Both arguments must outlive the network, and the network must outlive its transports.
  Network(ApiServer& server, SeededRandom& dice) : server_{server}, dice_{dice} {}

  TransportFactory transports_of(std::size_t troupe);
  /// Delivers every request, reply and watch event that is due by `now`.
  void advance_to(Instant now);
  bool is_idle() const { return tasks_.empty(); }

  /// The resourceVersion up to which some troupe process has received every change to the kind.
  std::int64_t told(Kind kind) const { return told_.at(static_cast<std::size_t>(kind)); }

 private:
  class End;

  struct Watch {
    Kind kind;
    std::int64_t version;
    Instant ends_at;
    Instant silent_until;
  };

  struct Line {
    std::size_t troupe;
    std::function<void()> on_replies;
    std::vector<HttpReply> replies;
    std::map<RequestId, Watch> watches;
  };

  void send(const std::shared_ptr<Line>& line, RequestId id, const HttpRequest& request);
  std::optional<HttpReply> refusal_in_outage(const ApiServer::Target& target);
  HttpReply serve(const Line& line, const HttpRequest& request);
  /// Sends the watch its new events. False once the watch has ended.
  bool feed(Line& line, RequestId id, Watch& watch, bool may_fail);
  void note_told(Kind kind, std::int64_t version);
  static void deliver(Line& line, RequestId id, HttpReply reply);

  ApiServer& server_;
  SeededRandom& dice_;
  Instant now_;
  std::multimap<Instant, std::function<void()>> tasks_;
  std::vector<std::weak_ptr<Line>> lines_;
  std::map<std::size_t, KindSet> listed_;
  std::array<std::int64_t, kind_count> told_{};
};

}  // namespace troupe::test
