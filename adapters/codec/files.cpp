#include "adapters/codec/files.hpp"

#include <cerrno>
#include <memory>

#include <absl/strings/str_replace.h>
#include <iconv.h>

#include "adapters/codec/yaml_reader.hpp"
#include "core/model/text.hpp"

namespace troupe {
namespace {

constexpr std::string_view utf8_mark = "\xef\xbb\xbf";

/// The name of the encoding, if it is UTF-16. Without a mark, the zero byte of a first ASCII character tells.
const char* wide_encoding_of(std::string_view bytes) {
  if (bytes.size() < 2) return nullptr;
  if (bytes.starts_with("\xff\xfe") || (bytes[0] != 0 && bytes[1] == 0)) return "UTF-16LE";
  if (bytes.starts_with("\xfe\xff") || (bytes[0] == 0 && bytes[1] != 0)) return "UTF-16BE";
  return nullptr;
}

std::string narrow(std::string& bytes, const char* encoding) {
  const std::unique_ptr<void, decltype(&iconv_close)> converter{iconv_open("UTF-8", encoding), iconv_close};
  std::string text(bytes.size() / 2 * 3, '\0');
  auto* in = bytes.data();
  auto* out = text.data();
  auto in_left = bytes.size();
  auto out_left = text.size();
  iconv(converter.get(), &in, &in_left, &out, &out_left);
  text.resize(text.size() - out_left);
  if (in_left > 0) throw LineError{1 + static_cast<std::size_t>(std::ranges::count(text, '\n')), "not valid UTF-16"};
  return text;
}

}  // namespace

std::string read_file(const std::filesystem::path& path, std::size_t limit) {
  const auto name = path == "-" ? "standard input" : path.string();
  const auto unreadable = [&] {
    return InputError{cat("cannot read ", name, ": ", std::generic_category().message(errno))};
  };
  const auto too_large = [&] { return InputError{cat(name, " is larger than the limit of ", limit >> 20U, " MiB")}; };
  const auto close = [](std::FILE* file) { return file == stdin ? 0 : std::fclose(file); };
  const std::unique_ptr<std::FILE, decltype(close)> file{path == "-" ? stdin : std::fopen(path.c_str(), "rbe"), close};
  if (!file) throw unreadable();

  std::error_code unknown;
  const auto size = path == "-" ? 0 : std::filesystem::file_size(path, unknown);
  if (!unknown && size > limit) throw too_large();
  constexpr std::size_t chunk = 1 << 16;
  std::string bytes;
  bytes.reserve((unknown ? 0 : size) + chunk);
  while (std::feof(file.get()) == 0) {
    const auto filled = bytes.size();
    bytes.resize(filled + chunk);
    bytes.resize(filled + std::fread(&bytes[filled], 1, chunk, file.get()));
    if (std::ferror(file.get()) != 0) throw unreadable();
    if (bytes.size() > limit) throw too_large();
  }
  return bytes;
}

std::string to_utf8(std::string bytes) {
  if (const auto* encoding = wide_encoding_of(bytes)) bytes = narrow(bytes, encoding);
  if (bytes.starts_with(utf8_mark)) bytes.erase(0, utf8_mark.size());
  // Files that were joined with `cat` keep their marks.
  const auto inner = cat("\n", utf8_mark);
  if (bytes.find(utf8_mark) == std::string::npos) return bytes;
  return absl::StrReplaceAll(bytes, {{inner, "\n"}});
}

}  // namespace troupe
