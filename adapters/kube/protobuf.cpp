#include "adapters/kube/protobuf.hpp"

#include <cstdint>

namespace troupe::protobuf {
namespace {

constexpr unsigned length_delimited = 2;

void append_varint(std::string& out, std::uint64_t value) {
  for (; value >= 0x80; value >>= 7U) out += static_cast<char>(value | 0x80U);
  out += static_cast<char>(value);
}

std::optional<std::uint64_t> take_varint(std::string_view& bytes) {
  std::uint64_t value = 0;
  for (unsigned shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<unsigned char>(bytes.front());
    bytes.remove_prefix(1);
    value |= std::uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return value;
  }
  return std::nullopt;
}

}  // namespace

std::string field(unsigned number, std::string_view bytes) {
  std::string out;
  append_varint(out, number << 3U | length_delimited);
  append_varint(out, bytes.size());
  return out.append(bytes);
}

std::optional<std::string> appended_to_object(std::string_view envelope, std::string_view fields) {
  constexpr std::string_view magic{"k8s\0", 4};
  constexpr unsigned raw = 2;
  if (!envelope.starts_with(magic)) return std::nullopt;
  for (auto rest = envelope.substr(magic.size()); !rest.empty();) {
    const auto before = envelope.substr(0, envelope.size() - rest.size());
    const auto tag = take_varint(rest);
    const auto size = take_varint(rest);
    if (!tag || !size || (*tag & 7U) != length_delimited || *size > rest.size()) break;
    const auto value = rest.substr(0, *size);
    rest.remove_prefix(*size);
    if (*tag >> 3U == raw)
      return std::string{before}.append(field(raw, std::string{value}.append(fields))).append(rest);
  }
  return std::nullopt;
}

}  // namespace troupe::protobuf
