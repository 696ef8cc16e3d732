#pragma once

#include <cstdint>

#include <caf/allowed_unsafe_message_type.hpp>
#include <caf/make_message.hpp>
#include <caf/replies_to.hpp>
#include <caf/result.hpp>
#include <caf/typed_actor.hpp>

namespace troupe {

namespace detail {
template <class Signature>
struct Handles;
template <class Reply, class Message>
struct Handles<caf::result<Reply>(Message)> {
  using Type = caf::replies_to<Message>::template with<Reply>;
};
}  // namespace detail

/// A typed actor handle, with signatures written as in CAF 1.x: `caf::result<Reply>(Message)`.
template <class... Signatures>
using Actor = caf::typed_actor<typename detail::Handles<Signatures>::Type...>;

/// Counts the starts of the dispatcher, the schedulers and the binder. Messages of an older epoch are dropped.
using Epoch = std::uint64_t;

/// From an actor to itself, when a timer is due. Spurious ones are harmless.
struct Tick {};

}  // namespace troupe

/// For messages that may cross the wire, inside the namespace. Out of line, so that only wire.cpp pays for the
/// templates.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define TROUPE_WIRE_MESSAGE(Type)                           \
  caf::error inspect(caf::serializer& sink, Type& message); \
  caf::error inspect(caf::deserializer& source, Type& message);
// NOLINTEND(bugprone-macro-parentheses)

/// For messages that never leave the process.
#define TROUPE_LOCAL_MESSAGE(Type) CAF_ALLOW_UNSAFE_MESSAGE_TYPE(troupe::Type)

TROUPE_LOCAL_MESSAGE(Tick)
