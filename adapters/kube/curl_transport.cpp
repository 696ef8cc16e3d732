#include "adapters/kube/curl_transport.hpp"

#include <mutex>
#include <thread>

#include "adapters/kube/credentials.hpp"
#include "adapters/kube/curl_loop.hpp"
#include "adapters/kube/curl_transfer.hpp"

namespace troupe {
namespace {

/// Watches pause while more than this is buffered for `take`.
constexpr std::size_t inbox_bytes = 2 << 20;
constexpr long idle_connections = 128;
/// With this many requests in flight the server is the bottleneck, so sleeping for a fraction of their latency costs no
/// throughput. Replies then come in batches, and every thread wakes less often.
constexpr std::size_t crowd = 12;
constexpr Duration longest_nap = 4ms;

class CurlTransport final : public Transport {
 public:
  CurlTransport(Connection connection, std::function<void()> on_replies)
      : connection_{std::move(connection)}, on_replies_{std::move(on_replies)}, credentials_{connection_} {
    curl_multi_setopt(loop_.multi(), CURLMOPT_MAXCONNECTS, idle_connections);
    thread_ = std::jthread{[this](const std::stop_token& stop) { run(stop); }};
  }

  ~CurlTransport() override {
    thread_.request_stop();
    credentials_.cancel();
    loop_.wake();
    thread_.join();
    for (const auto& [handle, transfer] : active_) curl_multi_remove_handle(loop_.multi(), handle);
  }

  void start(RequestId id, HttpRequest request) override { post({id, std::move(request)}); }
  void cancel(RequestId id) override { post({id, std::nullopt}); }

  std::vector<HttpReply> take() override {
    const std::scoped_lock lock{mutex_};
    if (std::exchange(untaken_bytes_, 0) > inbox_bytes) loop_.wake();
    return std::exchange(inbox_, {});
  }

 private:
  struct Order {
    RequestId id;
    /// Absent to cancel.
    std::optional<HttpRequest> request;
  };

  void post(Order order) {
    const std::scoped_lock lock{mutex_};
    if (orders_.empty()) loop_.wake();
    orders_.push_back(std::move(order));
  }

  void run(const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      std::unique_lock lock{mutex_};
      auto orders = std::exchange(orders_, {});
      const bool inbox_full = untaken_bytes_ > inbox_bytes;
      lock.unlock();

      for (auto& [id, request] : orders) request ? begin(id, std::move(*request)) : abandon(id);
      streams_ = 0;
      for (const auto& [handle, transfer] : active_) {
        transfer->pause(inbox_full && transfer->is_stream());
        streams_ += transfer->is_stream() ? 1 : 0;
      }
      // Unpausing a stream delivers the data that libcurl had buffered.
      collect();
      deliver();
      if (active_.size() >= streams_ + crowd)
        std::this_thread::sleep_for(std::min<Duration>(latency_ / 16, longest_nap));
      loop_.turn();
      collect();
      deliver();
    }
  }

  void begin(RequestId id, HttpRequest request) {
    const auto now = std::chrono::steady_clock::now();
    try {
      const auto& identity =
          credentials_.current(now, std::chrono::floor<std::chrono::microseconds>(std::chrono::system_clock::now()));
      if (spare_.empty()) spare_.push_back(std::make_unique<CurlTransfer>(connection_));
      auto transfer = std::move(spare_.back());
      spare_.pop_back();
      transfer->prepare(id, std::move(request), identity, credentials_.authority(now), now < distrust_pool_until_);
      auto* handle = transfer->handle();
      curl_multi_add_handle(loop_.multi(), handle);
      active_.emplace(handle, std::move(transfer));
    } catch (const std::exception& error) {
      ready_.push_back({.id = id, .error = error.what(), .sent = false});
    }
  }

  void abandon(RequestId id) {
    const auto found = std::ranges::find_if(active_, [&](const auto& entry) { return entry.second->id() == id; });
    if (found == active_.end()) return;
    curl_multi_remove_handle(loop_.multi(), found->first);
    active_.erase(found);
  }

  void collect() {
    for (const auto& [handle, transfer] : active_) {
      if (auto part = transfer->take_part(); !part.empty()) {
        ready_.push_back({.id = transfer->id(), .status = 200, .body = std::move(part), .partial = true});
      }
    }
    int left = 0;
    while (const auto* message = curl_multi_info_read(loop_.multi(), &left)) {
      const auto result = message->data.result;
      auto entry = active_.extract(message->easy_handle);
      if (!entry.mapped()->is_stream()) latency_ = entry.mapped()->elapsed();
      if (ready_.emplace_back(entry.mapped()->finish(result)).status == 401) credentials_.rejected();
      ready_.back().timed_out = result == CURLE_OPERATION_TIMEDOUT;
      if (result == CURLE_PEER_FAILED_VERIFICATION || result == CURLE_SSL_CACERT_BADFILE) credentials_.distrusted();
      // When one connection dies silently, the idle ones in the pool usually have too.
      if (result == CURLE_OPERATION_TIMEDOUT) distrust_pool_until_ = std::chrono::steady_clock::now() + 5s;
      curl_multi_remove_handle(loop_.multi(), entry.key());
      spare_.push_back(std::move(entry.mapped()));
    }
  }

  void deliver() {
    if (ready_.empty()) return;
    std::unique_lock lock{mutex_};
    const bool was_empty = inbox_.empty();
    for (auto& reply : ready_) {
      untaken_bytes_ += reply.body.size();
      inbox_.push_back(std::move(reply));
    }
    lock.unlock();
    ready_.clear();
    if (was_empty) on_replies_();
  }

  const Connection connection_;
  std::function<void()> on_replies_;
  CurlLoop loop_;

  // Shared between the threads.
  std::mutex mutex_;
  std::vector<Order> orders_;
  std::vector<HttpReply> inbox_;
  std::size_t untaken_bytes_ = 0;

  // Used only by the transport's thread.
  Credentials credentials_;
  std::map<CURL*, std::unique_ptr<CurlTransfer>> active_;
  std::vector<std::unique_ptr<CurlTransfer>> spare_;
  std::vector<HttpReply> ready_;
  Instant distrust_pool_until_ = Instant::min();
  std::size_t streams_ = 0;
  /// The latency of the last request that was not a watch.
  Duration latency_{};

  std::jthread thread_;
};

}  // namespace

std::unique_ptr<Transport> make_curl_transport(Connection connection, std::function<void()> on_replies) {
  static const auto initialised = curl_global_init(CURL_GLOBAL_DEFAULT);
  if (initialised != CURLE_OK) throw std::runtime_error{"cannot initialise libcurl"};
  return std::make_unique<CurlTransport>(std::move(connection), std::move(on_replies));
}

}  // namespace troupe
