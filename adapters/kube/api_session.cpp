#include "adapters/kube/api_session.hpp"

#include "adapters/extender/blocking_transport.hpp"
#include "adapters/kube/api.hpp"

namespace troupe {

ApiSession::ApiSession(Connection connection) : transport_{make_blocking_transport(std::move(connection), [] {})} {}

HttpReply ApiSession::send(HttpRequest request) {
  transport_->start(1, std::move(request));
  return transport_->take().at(0);
}

std::optional<Object> ApiSession::call(const ObjectCall& call) {
  auto reply = read_object_reply(call, send(request_for(call)));
  if (!reply.error.empty())
    throw std::runtime_error{cat(info_of(kind_of(call.object)).name, " ", key_of(call.object), ": ", reply.error)};
  return std::move(reply.object);
}

void ApiSession::list(std::initializer_list<Kind> kinds, ReflectorCache& mirror) {
  for (const auto kind : kinds) {
    Reflector reflector{kind, mirror, 1};
    for (reflector.start(); !reflector.synced();) {
      auto call = reflector.next_call({}).value();
      const auto reply = send(std::move(call.request));
      if (reply.status == 404) {
        mirror.cache.access.absent |= bit_of(kind);
        break;
      }
      if (reply.ok()) call.on_reply(reply, {});
      if (reflector.next_due() > Instant{})
        throw std::runtime_error{cat("cannot list ", info_of(kind).plural, ": ", describe_failure(reply))};
    }
  }
}

std::optional<std::string> ApiSession::visit(std::string_view api_version, std::string_view plural,
                                             const std::function<void(const Field&)>& visit) {
  JsonParser parser;
  for (std::string token;;) {
    const auto reply = send({.path = cat(collection_path(api_version, plural), "?limit=500",
                                         token.empty() ? "" : "&continue=", url_escaped(token))});
    if (reply.status == 404) return std::nullopt;
    if (reply.status == 403 && token.empty())
      throw ListForbidden{cat("cannot list ", plural, ": ", describe_failure(reply))};
    const auto page = reply.ok() ? parser.parse(reply.body) : std::nullopt;
    if (!page)
      throw std::runtime_error{
          cat("cannot list ", plural, ": ", reply.ok() ? "the reply is not JSON" : describe_failure(reply))};
    (*page)["items"].for_each([&](const Field& item) { visit(item.as_root()); });
    token = (*page)["metadata"]["continue"].text();
    if (token.empty()) return (*page)["metadata"]["resourceVersion"].text();
  }
}

}  // namespace troupe
