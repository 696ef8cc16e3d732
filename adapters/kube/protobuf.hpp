#pragma once

#include <optional>
#include <string>
#include <string_view>

// Enough of Kubernetes' protobuf encoding to add fields to an object.

namespace troupe::protobuf {

inline constexpr std::string_view media_type = "application/vnd.kubernetes.protobuf";

/// A string or a message.
std::string field(unsigned number, std::string_view bytes);

/// The envelope with `fields` after those of its object, into which a reader merges them. Nothing if it is malformed.
std::optional<std::string> appended_to_object(std::string_view envelope, std::string_view fields);

}  // namespace troupe::protobuf
