#pragma once

#include <condition_variable>
#include <mutex>
#include <ostream>
#include <thread>

#include "core/model/text.hpp"
#include "core/model/time.hpp"

namespace troupe {

/// One line on a terminal that says what a long run is doing. A run of under a second shows nothing.
class Progress {
 public:
  /// Shows nothing if `terminal` is null.
  explicit Progress(std::ostream* terminal) {
    if (terminal) painter_ = std::jthread{[this, terminal](const std::stop_token& stop) { paint(*terminal, stop); }};
  }

  void show(std::string text) {
    const std::scoped_lock lock{mutex_};
    text_ = std::move(text);
  }

 private:
  void paint(std::ostream& terminal, const std::stop_token& stop) {
    constexpr std::string_view clear_line = "\r\x1b[K";
    std::condition_variable_any stopped;
    std::unique_lock lock{mutex_};
    bool painted = false;
    while (!stopped.wait_for(lock, stop, painted ? 200ms : 1000ms, [&] { return stop.stop_requested(); })) {
      terminal << clear_line << printable(text_) << std::flush;
      painted = true;
    }
    if (painted) terminal << clear_line << std::flush;
  }

  std::mutex mutex_;
  std::string text_;
  std::jthread painter_;
};

}  // namespace troupe
