#include "adapters/kube/api_adapter.hpp"

#include <deque>
#include <list>

#include <absl/strings/str_replace.h>
#include <openssl/pem.h>

#include "adapters/kube/api.hpp"
#include "adapters/kube/curl_transport.hpp"
#include "adapters/kube/kubeconfig.hpp"
#include "adapters/kube/list_watch.hpp"
#include "adapters/kube/request_sender.hpp"
#include "runtime/actor.hpp"

namespace troupe {
namespace {

std::string url_of(const std::vector<std::string>& path,
                   const std::vector<std::pair<std::string, std::string>>& query) {
  std::string url;
  for (const auto& segment : path) url += "/" + url_escaped(segment);
  std::string_view separator = "?";
  for (const auto& [key, value] : query) url += cat(std::exchange(separator, "&"), key, "=", url_escaped(value));
  return url;
}

/// `json` must be valid, and not nested too deep.
Tree document_in(std::string_view json) {
  auto tree = Tree::parse(json, nullptr, false);
  if (part(tree, "metadata").is_object()) tree["metadata"].erase("managedFields");
  return tree.is_discarded() ? Tree{} : tree;
}

/// One watcher's list and watch. It buffers events until the watcher is ready for them.
class DocumentWatch final : public ListWatch {
 public:
  DocumentWatch(WatchObjects order, const std::string& server, JsonParser& parser, std::uint64_t seed)
      : ListWatch{order.label_selector.empty() ? url_of(order.path, {}) + "?"
                                               : url_of(order.path, {{"labelSelector", order.label_selector}}) + "&",
                  cat(order.path.back(), " in ", server), parser, seed},
        request{std::move(order)} {}

  WatchObjects request;
  std::optional<ObjectEvents> news;
  bool has_credit = true;

 private:
  void add_page(const Field& page) override {
    // The items in a list of a built-in kind have no apiVersion or kind.
    const auto kind = page["kind"].view();
    page["items"].for_each([&](const Field& item) {
      auto object = document_in(item.json());
      if (!object.is_object()) item.fail("must be an object");
      object.emplace("apiVersion", page["apiVersion"].view());
      object.emplace("kind", kind.substr(0, kind.rfind("List")));
      pages_.emplace_back(std::move(object));
    });
  }

  void end_list() override { news = {.list = std::exchange(pages_, {})}; }
  void drop_pages() override { pages_.clear(); }
  void take(const Field& object, bool removed) override {
    (news ? *news : news.emplace()).changes.push_back({document_in(object.json()), removed});
  }

  bool gives_up(const HttpReply&, bool) override {
    (news ? *news : news.emplace()).failed = true;
    return false;
  }

  bool should_log_failure(unsigned failures) const override { return failures % 8 == 2; }

  std::vector<Document> pages_;
};

/// Sends calls in order.
class CallLine final : public Caller {
 public:
  void add(Call call) { waiting_.push_back(std::move(call)); }

  Instant next_due() const override { return waiting_.empty() ? never : Instant::min(); }

  std::optional<Call> next_call(Instant) override {
    auto call = std::move(waiting_.front());
    waiting_.pop_front();
    return call;
  }

 private:
  std::deque<Call> waiting_;
};

class ApiAdapter {
 public:
  using Handle = ApiActor;

  ApiAdapter(Handle::pointer self, Environment* environment, std::string name, Connection connection,
             const ClientConfig& limits)
      : self_{self},
        environment_{*environment},
        name_{std::move(name)},
        token_{connection.token.data},
        transport_{
            make_curl_transport(std::move(connection), [handle = Handle{self}] { caf::anon_send(handle, Tick{}); })},
        pump_{*transport_, limits.qps, limits.burst} {
    self_->set_down_handler([this](caf::down_msg& down) {
      end_watches([&](const WatchObjects& each) { return each.listener.address() == down.source; });
    });
    pump_.add_lane(probes_, LaneKind::lease, 4);
    pump_.add_lane(calls_, LaneKind::read, 16);
  }

  Handle::behavior_type behavior() {
    return {
        [this](const ApiCall& call) {
          auto promise = self_->make_response_promise<ApiReply>();
          // Discovery paths have at most three segments.
          const bool is_for_object = call.method != "POST" && call.path.size() > 3;
          (call.is_probe ? probes_ : calls_)
              .add({request_for(call), [this, promise, is_for_object](const HttpReply& reply, Instant) mutable {
                      auto result = reply_from(reply);
                      // Callers take 404 as a deletion and delete the copies, so it must be a real NotFound Status.
                      if (is_for_object && reply.status == 404 && !says_not_found(reply)) result.status = 503;
                      promise.deliver(std::move(result));
                      return Flow::stop;
                    }});
          work();
          return promise;
        },
        [this](const WatchObjects& request) {
          end_watches([&](const WatchObjects& each) {
            return each.listener == request.listener && each.watch == request.watch;
          });
          if (request.path.empty()) return;
          self_->demonitor(request.listener.address());
          self_->monitor(request.listener);
          const auto& watch = watches_.emplace_back(
              std::make_shared<DocumentWatch>(request, name_, parser_, environment_.seed + watches_.size()));
          watch->start();
          pump_.add_lane(*watch, LaneKind::lease, 1);
          work();
        },
        [this](Tick) { work(); },
    };
  }

 private:
  HttpRequest request_for(const ApiCall& call) const {
    return {.method = call.method,
            .path = url_of(call.path, call.query),
            .body = call.body->is_null() ? "" : to_body(*call.body),
            .content_type = call.method == "PATCH" ? merge_patch : "application/json",
            .timeout = call.timeout,
            .permit = call.method == "GET" || !call.needs_lease ? nullptr : &environment_.writes_until};
  }

  ApiReply reply_from(const HttpReply& reply) {
    if (reply.ok())
      return {reply.status, parser_.parse(reply.body) ? document_in(reply.body) : Tree(truncated(reply.body, 1000))};
    const auto error = describe_failure(reply);
    return {reply.status,
            {},
            token_.empty() ? error : absl::StrReplaceAll(error, {{token_, "(the token)"}}),
            reply.timed_out};
  }

  template <class Predicate>
  void end_watches(Predicate is_ended) {
    watches_.remove_if([&](const auto& watch) {
      if (!is_ended(watch->request)) return false;
      pump_.remove_lane(*watch);
      return true;
    });
  }

  void work() {
    const auto now = self_->clock().now();
    pump_.receive(now);
    alarm_.set(self_, pump_.send(now));
    for (const auto& watch : watches_) {
      if (!watch->news || !std::exchange(watch->has_credit, false)) continue;
      watch->news->watch = watch->request.watch;
      const auto credit = [this, weak = std::weak_ptr{watch}] {
        if (const auto alive = weak.lock()) alive->has_credit = true;
        work();
      };
      self_->request(watch->request.listener, caf::infinite, *std::exchange(watch->news, std::nullopt))
          .then(credit, [](const caf::error&) {});
    }
  }

  Handle::pointer self_;
  Environment& environment_;
  std::string name_;
  std::string token_;
  std::unique_ptr<Transport> transport_;
  JsonParser parser_{200};
  CallLine probes_;
  CallLine calls_;
  std::list<std::shared_ptr<DocumentWatch>> watches_;
  RequestSender pump_;
  Alarm alarm_;
};

}  // namespace

ApiActor spawn_api_adapter(caf::actor_system& system, Environment& environment, std::string name, Connection connection,
                           const ClientConfig& limits) {
  return spawn_state<ApiAdapter>(system, &environment, std::move(name), std::move(connection), limits);
}

Connection connection_to(const MemberAccess& access) {
  const auto url = normal_server_url(access.endpoint);
  if (!url || url->ends_with(':')) throw InputError{"spec.apiEndpoint must be a URL, or a host with or without a port"};
  const std::unique_ptr<BIO, decltype(&BIO_free)> pem{
      BIO_new_mem_buf(access.ca.data(), static_cast<int>(access.ca.size())), BIO_free};
  const std::unique_ptr<X509, decltype(&X509_free)> certificate{PEM_read_bio_X509(pem.get(), nullptr, nullptr, nullptr),
                                                                X509_free};
  if (!access.ca.empty() && !certificate) throw InputError{"spec.caBundle holds no PEM certificate"};
  // Credentials never travel in the clear.
  return {.server = *url,
          .ca = {access.ca},
          .insecure = access.skips_verification,
          .token = {url->starts_with("https:") ? access.token : ""},
          .skips_name = access.skips_name,
          .skips_validity = access.skips_validity};
}

}  // namespace troupe
