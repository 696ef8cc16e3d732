#include "adapters/kube/transport.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>

namespace troupe {

std::string url_escaped(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (absl::ascii_isalnum(c) || c == '-' || c == '.' || c == '_') {
      escaped += c;
    } else {
      escaped += absl::AsciiStrToUpper(absl::StrCat("%", absl::Hex(static_cast<unsigned char>(c), absl::kZeroPad2)));
    }
  }
  return escaped;
}

}  // namespace troupe
