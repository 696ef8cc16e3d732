#pragma once

#include <deque>
#include <map>

#include "adapters/extender/extender_protocol.hpp"
#include "adapters/kube/api.hpp"
#include "adapters/kube/connection.hpp"
#include "core/config/config.hpp"

namespace troupe {

/// Loads the extenders' TLS files into the config. Throws InputError if one cannot be used.
void read_extender_files(SchedulerConfig& config);

/// Whether any extender may be sent the object's full JSON, which the cache must then keep.
bool is_sent_whole(std::span<const ExtenderConfig> extenders, const Object& object);

/// Calls the extenders. Each has a transport of its own, so that none waits for another.
class ExtenderClient {
 public:
  using Connect = std::function<std::unique_ptr<Transport>(const Connection&)>;
  /// `error` is empty on success. After a failure, the bind may still be applied for as long as `doubt`.
  using OnBound = std::function<void(std::string error, Duration doubt)>;

  /// The limit for each extender. Further calls are queued.
  static constexpr std::size_t most_in_flight = 16;

  ExtenderClient(Connect connect, JsonSource json_of) : connect_{std::move(connect)}, json_of_{std::move(json_of)} {}

  /// Needs `read_extender_files` first. Calls in flight finish under the old config. Returns whether it changed.
  bool configure(const std::vector<ExtenderConfig>& extenders);
  const std::vector<ExtenderConfig>& configs() const { return configs_; }

  /// `victims` are the pods that the request's candidates name.
  void consult(Shared<Pod> pod, ExtenderRequest extender_request, std::vector<Shared<Pod>> victims, bool keeps_replies,
               std::function<void(ExtenderResult)> on_extender_result);
  void bind(const Binding& binding, OnBound on_bound);
  /// No bind starts after `until`.
  void permit_binds(Instant until) { permit_ends_ = until; }

  /// Runs the callbacks for the replies that have arrived.
  void receive(Instant now);
  bool has_binds_open() const { return open_binds_ > 0; }

 private:
  using OnReply = std::function<void(const HttpReply&)>;
  struct Waiting {
    HttpRequest request;
    OnReply on_reply;
    bool is_bind = false;
  };
  struct Link {
    ExtenderConfig config;
    std::unique_ptr<Transport> transport;
    std::deque<Waiting> waiting;
    std::map<RequestId, OnReply> in_flight;
  };
  struct Consultation;

  std::span<const std::shared_ptr<Link>> current_links() const { return std::span{links_}.last(configs_.size()); }

  void go_on(const std::shared_ptr<Consultation>& consultation);
  void post(Link& link, const std::string& verb, std::string body, OnReply on_reply, bool is_bind = false);
  void start_waiting(Link& link);

  Connect connect_;
  std::vector<ExtenderConfig> configs_;
  /// Links of earlier configs come first, and are kept until their calls have finished.
  std::vector<std::shared_ptr<Link>> links_;
  JsonSource json_of_;
  RequestId last_id_ = 0;
  Instant permit_ends_ = Instant::min();
  Instant now_;
  std::size_t open_binds_ = 0;
  FailureLog failures_;
};

}  // namespace troupe
