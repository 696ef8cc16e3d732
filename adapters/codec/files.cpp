#include "adapters/codec/files.hpp"

#include <array>
#include <cerrno>
#include <memory>

#include <absl/strings/str_replace.h>
#include <iconv.h>
#include <zlib.h>

#include "adapters/codec/yaml_reader.hpp"
#include "core/model/text.hpp"

namespace troupe {
namespace {

constexpr std::string_view utf8_mark = "\xef\xbb\xbf";

struct CloseFile {
  void operator()(std::FILE* file) const { std::ignore = file == stdin ? 0 : std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

/// Spills a long stream to a temporary file, so that an endless one hits the size limit without using much memory.
struct Spool {
  File file;
  std::size_t size = 0;
  /// The first errno. After an error, bytes are counted but not written.
  int error = 0;

  void take(std::string& bytes) {
    if (size == 0) file.reset(std::tmpfile());
    if (error == 0 && (!file || std::fwrite(bytes.data(), 1, bytes.size(), file.get()) != bytes.size())) error = errno;
    size += bytes.size();
    bytes.clear();
  }

  std::string followed_by(const std::string& rest) {
    if (error != 0) return {};
    std::string whole(size + rest.size(), '\0');
    if (std::fseek(file.get(), 0, SEEK_SET) != 0 || std::fread(whole.data(), 1, size, file.get()) != size)
      error = errno;
    rest.copy(&whole[size], rest.size());
    return whole;
  }
};

/// The name of the encoding, if it is UTF-16. Without a BOM, the zero byte of a leading ASCII character shows it.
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

/// Any other bytes are returned as they are.
std::string without_gzip(std::string bytes, const std::string& name, std::size_t limit) {
  constexpr std::string_view magic = "\x1f\x8b";
  if (!bytes.starts_with(magic)) return bytes;
  z_stream stream{};
  if (inflateInit2(&stream, MAX_WBITS + 16) != Z_OK) throw std::bad_alloc{};
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> guard{&stream, inflateEnd};
  // The first pass only counts, so that a file that is too large takes no memory.
  std::string text;
  std::array<char, 1 << 16> chunk{};
  for (const bool keeps : {false, true}) {
    stream.next_in = reinterpret_cast<Bytef*>(bytes.data());  // NOLINT(*-reinterpret-cast): zlib's type for bytes
    stream.avail_in = static_cast<uInt>(bytes.size());
    std::size_t size = 0;
    for (int status = Z_OK; status != Z_STREAM_END || stream.avail_in > 0;) {
      stream.next_out = reinterpret_cast<Bytef*>(chunk.data());  // NOLINT(*-reinterpret-cast)
      stream.avail_out = chunk.size();
      status = inflate(&stream, Z_NO_FLUSH);
      if (status != Z_OK && status != Z_STREAM_END)
        throw InputError{cat(name, " is a gzip file that is damaged or cut short")};
      if (status == Z_STREAM_END) inflateReset(&stream);
      size += chunk.size() - stream.avail_out;
      if (size > limit) throw InputError{cat(name, " unpacks to more than the limit of ", limit >> 20U, " MiB")};
      if (keeps) text.append(chunk.data(), chunk.size() - stream.avail_out);
    }
    text.reserve(size);
  }
  return text;
}

}  // namespace

std::string read_file(const std::filesystem::path& path, std::size_t limit) {
  const auto name = path == "-" ? "standard input" : path.string();
  const auto failure = [&](std::string_view verb, int error) {
    return InputError{cat("cannot ", verb, " ", name, ": ", std::generic_category().message(error))};
  };
  const auto too_large = [&] { return InputError{cat(name, " is larger than the limit of ", limit >> 20U, " MiB")}; };
  const File file{path == "-" ? stdin : std::fopen(path.c_str(), "rbe")};
  if (!file) throw failure("read", errno);
  std::error_code unknown;
  const auto size = path == "-" ? 0 : std::filesystem::file_size(path, unknown);
  if (!unknown && size > limit) throw too_large();

  constexpr std::size_t chunk = 1 << 16;
  const auto most_in_memory = std::max<std::size_t>(unknown ? 0 : size, 32 << 20);
  std::string bytes;
  bytes.reserve((unknown ? 0 : size) + chunk);
  Spool earlier;
  while (std::feof(file.get()) == 0) {
    if (bytes.size() > most_in_memory) earlier.take(bytes);
    const auto filled = bytes.size();
    bytes.resize(filled + chunk);
    bytes.resize(filled + std::fread(&bytes[filled], 1, chunk, file.get()));
    if (std::ferror(file.get()) != 0) throw failure("read", errno);
    if (earlier.size + bytes.size() > limit) throw too_large();
  }
  if (earlier.size == 0) return without_gzip(std::move(bytes), name, limit);
  auto whole = earlier.followed_by(bytes);
  if (earlier.error != 0) throw failure("keep a temporary copy of", earlier.error);
  return without_gzip(std::move(whole), name, limit);
}

std::string to_utf8(std::string bytes) {
  if (const auto* encoding = wide_encoding_of(bytes)) bytes = narrow(bytes, encoding);
  if (bytes.starts_with(utf8_mark)) bytes.erase(0, utf8_mark.size());
  // Files that were joined with `cat` have byte order marks in the middle.
  const auto inner = cat("\n", utf8_mark);
  if (bytes.find(utf8_mark) == std::string::npos) return bytes;
  return absl::StrReplaceAll(bytes, {{inner, "\n"}});
}

}  // namespace troupe
