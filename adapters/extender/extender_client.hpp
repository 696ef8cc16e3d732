#pragma once

#include <deque>
#include <map>

#include "adapters/extender/extender_protocol.hpp"
#include "adapters/kube/api.hpp"
#include "adapters/kube/connection.hpp"

namespace troupe {

/// An extender's config, with its certificates read.
struct Extender {
  ExtenderConfig config;
  Connection connection;
};

/// Throws InputError if a file cannot be used.
std::vector<Extender> load_extenders(std::span<const ExtenderConfig> configs);

/// Whether some extender may be sent the whole object.
bool is_sent_whole(std::span<const Extender> extenders, const Object& object);

/// Makes a transport that calls the function when it has replies.
using TransportFactory = std::function<std::unique_ptr<Transport>(Connection, std::function<void()> on_replies)>;

/// Calls the extenders. Each has a transport of its own, so that none waits for another.
class ExtenderClient {
 public:
  using Connect = std::function<std::unique_ptr<Transport>(const Connection&)>;
  /// `error` is empty on success. After a failure the bind may still land for as long as `doubt`.
  using OnBound = std::function<void(std::string error, Duration doubt)>;

  /// Further calls to one extender wait.
  static constexpr std::size_t most_in_flight = 16;

  /// The extenders must outlive the client.
  ExtenderClient(std::span<const Extender> extenders, const Connect& connect, JsonSource json_of);

  /// `victims` are the pods that the question's candidates name.
  void consult(Shared<Pod> pod, Question question, std::vector<Shared<Pod>> victims,
               std::function<void(Advice)> on_advice);
  void bind(const Binding& binding, OnBound on_bound);
  /// No bind starts from then on.
  void permit_binds(Instant until) { permit_ends_ = until; }

  /// Hands on the replies that have come.
  void receive(Instant now);
  bool is_idle() const;
  bool has_binds_open() const { return open_binds_ > 0; }

 private:
  using OnReply = std::function<void(const HttpReply&)>;
  struct Waiting {
    HttpRequest request;
    OnReply on_reply;
    bool is_bind = false;
  };
  struct Link {
    const ExtenderConfig* config;
    std::unique_ptr<Transport> transport;
    std::deque<Waiting> waiting;
    std::map<RequestId, OnReply> in_flight;
  };
  struct Consultation;

  void go_on(const std::shared_ptr<Consultation>& consultation);
  void post(Link& link, const std::string& verb, std::string body, OnReply on_reply, bool is_bind = false);
  void start_waiting(Link& link);

  std::vector<Link> links_;
  JsonSource json_of_;
  RequestId last_id_ = 0;
  Instant permit_ends_ = Instant::min();
  Instant now_;
  std::size_t open_binds_ = 0;
  FailureLog failures_;
};

}  // namespace troupe
