#include "tests/faults/network.hpp"

namespace troupe::test {

class Network::End final : public Transport {
 public:
  End(Network& network, std::shared_ptr<Line> line) : network_{network}, line_{std::move(line)} {}

  // Requests that were already sent still reach the server.
  ~End() override {
    line_->on_replies = [] {};
    line_->watches.clear();
  }

  void start(RequestId id, HttpRequest request) override { network_.send(line_, id, request); }
  void cancel(RequestId id) override { line_->watches.erase(id); }
  std::vector<HttpReply> take() override { return std::exchange(line_->replies, {}); }

 private:
  Network& network_;
  std::shared_ptr<Line> line_;
};

TransportFactory Network::transports_of(std::size_t troupe) {
  return [this, troupe](const Connection&, std::function<void()> on_replies) {
    const auto line = std::make_shared<Line>(Line{troupe, std::move(on_replies)});
    lines_.push_back(line);
    return std::make_unique<End>(*this, line);
  };
}

void Network::advance_to(Instant now) {
  const bool is_new_second = std::chrono::floor<std::chrono::seconds>(now) > now_;
  now_ = now;
  while (!tasks_.empty() && tasks_.begin()->first <= now) tasks_.extract(tasks_.begin()).mapped()();
  std::erase_if(lines_, [](const auto& line) { return line.expired(); });
  for (const auto& each : lines_) {
    auto& line = *each.lock();
    for (auto watch = line.watches.begin(); watch != line.watches.end();)
      watch = feed(line, watch->first, watch->second, is_new_second) ? std::next(watch) : line.watches.erase(watch);
  }
}

void Network::send(const std::shared_ptr<Line>& line, RequestId id, const HttpRequest& request) {
  const auto reply_after = [this, line, id](Duration delay, const HttpReply& reply) {
    tasks_.emplace(now_ + delay, [line, id, reply] { deliver(*line, id, reply); });
  };
  if (now_ < cut_until[line->troupe]) {
    reply_after(100ms, {.error = "no route", .sent = false});
    return;
  }
  const auto target = ApiServer::Target::of(request.path);
  if (request.method != "GET" && (target.kind || target.plural == "events"))
    on_write(line->troupe, request, listed_[line->troupe]);
  if (const auto refusal = refusal_in_outage(target)) {
    reply_after(20ms, *refusal);
    return;
  }
  if (request.stream) {
    line->watches[id] = {target.kind->kind, std::stol(target.query.at("resourceVersion")),
                         now_ + std::chrono::seconds{std::stol(target.query.at("timeoutSeconds"))}};
    return;
  }
  const auto delay = fault_rate == 0 ? 0s : dice_.up_to(dice_.percent(fault_rate) ? 3s : 60ms);
  const HttpReply lost{.error = "connection reset"};
  const auto failure = status_reply(500, "InternalError");
  if (dice_.percent(fault_rate)) {
    auto throttled = status_reply(429, "TooManyRequests");
    throttled.retry_after = 1s;
    const bool is_page = target.query.contains("continue");
    const bool may_clash = request.method == "PATCH" || target.part == "binding";
    const auto other = is_page ? status_reply(410, "Expired") : status_reply(409, "Conflict");
    const auto reply = dice_.one_of(std::array{lost, failure, throttled, is_page || may_clash ? other : lost});
    if (target.part == "binding" && reply.status == 409) last_refused_bind = now_;
    reply_after(delay, reply);
    return;
  }
  // The request is applied although its sender gets an error, and perhaps only after that error.
  const bool misleads = dice_.percent(fault_rate);
  if (misleads) reply_after(dice_.up_to(2 * delay), dice_.one_of(std::array{lost, failure}));
  tasks_.emplace(now_ + delay, [=, this] {
    const auto reply = misleads ? server_.answer(request) : serve(*line, request);
    if (target.kind)
      trace(cat(request.method, " ", request.path, " ", request.body, " -> ", reply.status, misleads ? ", lost" : ""));
    if (!misleads) deliver(*line, id, reply);
  });
}

std::optional<HttpReply> Network::refusal_in_outage(const ApiServer::Target& target) {
  const auto& group = target.api_version;
  const bool is_custom = target.kind ? group.find(".sh/") != std::string::npos ||
                                           group.starts_with("scheduling.x-k8s") || target.kind->kind == Kind::quota
                                     : target.plural.empty();
  if (now_ >= outage.until || (outage.status == 404 && !is_custom)) return std::nullopt;
  if (target.part == "binding" || target.plural == "resourceclaims") last_refused_bind = now_;
  // Until it serves a kind, the server does not answer in JSON.
  return outage.status == 404 ? HttpReply{.status = 404, .body = "404 page not found"}
                              : status_reply(outage.status, "Outage");
}

HttpReply Network::serve(const Line& line, const HttpRequest& request) {
  auto reply = server_.answer(request);
  const auto target = ApiServer::Target::of(request.path);
  if (target.query.contains("limit")) {
    if (const auto page = Json::parse(reply.body); text_at(page, "/metadata/continue").empty())
      listed_[line.troupe] |= bit_of(target.kind->kind);
  }
  return reply;
}

bool Network::feed(Line& line, RequestId id, Watch& watch, bool may_fail) {
  const auto& history = server_.history(watch.kind);
  // Each cut holds up all writes until every kind has caught up, so they are rarer than other faults.
  const bool fails = may_fail && !history.empty() && dice_.percent(fault_rate) && dice_.percent(20);
  if (fails && dice_.percent(50)) watch.silent_until = now_ + dice_.up_to(8s);
  if (now_ < watch.silent_until) return true;
  std::string text;
  const auto before = watch.version;
  for (auto change = std::ranges::upper_bound(history, watch.version, {}, &ApiServer::Change::version);
       change != history.end(); ++change) {
    text += change->line;
    watch.version = change->version;
  }
  if (fails || now_ < cut_until[line.troupe] || (now_ < outage.until && outage.status != 429)) {
    const Json expiry{{"type", "ERROR"}, {"object", {{"code", 410}}}};
    text = dice_.percent(50) ? expiry.dump() + "\n" : text.substr(0, dice_.between(0, static_cast<int>(text.size())));
    deliver(line, id, {.status = 200, .body = text, .partial = true});
    deliver(line, id, {.error = "connection reset"});
    trace(cat("the watch on ", info_of(watch.kind).plural, " is cut after ", before));
    return false;
  }
  if (!text.empty()) deliver(line, id, {.status = 200, .body = text, .partial = true});
  note_told(watch.kind, watch.version);
  if (now_ < watch.ends_at) return true;
  deliver(line, id, {.status = 200});
  return false;
}

void Network::note_told(Kind kind, std::int64_t version) {
  auto& told = told_.at(static_cast<std::size_t>(kind));
  told = std::max(told, version);
}

void Network::deliver(Line& line, RequestId id, HttpReply reply) {
  reply.id = id;
  line.replies.push_back(std::move(reply));
  if (line.replies.size() == 1) line.on_replies();
}

}  // namespace troupe::test
