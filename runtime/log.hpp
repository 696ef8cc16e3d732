#pragma once

#include <cstdint>
#include <string>

#include "core/model/text.hpp"

namespace troupe::log {

enum class Level : std::uint8_t { debug, info, warning, error, off };
enum class Format : std::uint8_t { text, json };

/// Logs go to stderr, one line each whatever the message holds.
void configure(Level least, Format format);

bool enabled(Level level);
void write(Level level, std::string_view message);

/// The line that `write` prints, without its line feed.
std::string format_line(Format format, std::string_view time, Level level, std::string_view message);

template <class... Pieces>
void debug(const Pieces&... pieces) {
  if (enabled(Level::debug)) write(Level::debug, cat(pieces...));
}

template <class... Pieces>
void info(const Pieces&... pieces) {
  if (enabled(Level::info)) write(Level::info, cat(pieces...));
}

template <class... Pieces>
void warn(const Pieces&... pieces) {
  write(Level::warning, cat(pieces...));
}

template <class... Pieces>
void error(const Pieces&... pieces) {
  write(Level::error, cat(pieces...));
}

}  // namespace troupe::log
