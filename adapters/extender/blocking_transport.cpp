#include "adapters/extender/blocking_transport.hpp"

#include <condition_variable>
#include <mutex>

#include "adapters/kube/curl_transport.hpp"

namespace troupe {
namespace {

class BlockingTransport final : public Transport {
 public:
  BlockingTransport(Connection connection, std::function<void()> on_replies)
      : on_replies_{std::move(on_replies)}, inner_{make_curl_transport(std::move(connection), [this] {
          const std::scoped_lock lock{mutex_};
          replied_ = true;
          signal_.notify_one();
        })} {}

  void start(RequestId id, HttpRequest request) override {
    inner_->start(id, std::move(request));
    std::unique_lock lock{mutex_};
    signal_.wait(lock, [this] { return std::exchange(replied_, false); });
    lock.unlock();
    std::ranges::move(inner_->take(), std::back_inserter(replies_));
    on_replies_();
  }

  void cancel(RequestId) override {}
  std::vector<HttpReply> take() override { return std::exchange(replies_, {}); }

 private:
  std::function<void()> on_replies_;
  std::mutex mutex_;
  std::condition_variable signal_;
  bool replied_ = false;
  std::vector<HttpReply> replies_;
  std::unique_ptr<Transport> inner_;
};

}  // namespace

std::unique_ptr<Transport> make_blocking_transport(Connection connection, std::function<void()> on_replies) {
  return std::make_unique<BlockingTransport>(std::move(connection), std::move(on_replies));
}

}  // namespace troupe
