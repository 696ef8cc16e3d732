#include "runtime/log.hpp"

#include <array>

#include <spdlog/formatter.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "core/model/time.hpp"

namespace troupe::log {
namespace {

constexpr std::array<std::string_view, 4> level_names{"debug", "info", "warning", "error"};

spdlog::level::level_enum to_spdlog(Level level) {
  return static_cast<spdlog::level::level_enum>(spdlog::level::debug + static_cast<int>(level));
}

class LineFormatter final : public spdlog::formatter {
 public:
  explicit LineFormatter(Format format) : format_{format} {}

  void format(const spdlog::details::log_msg& record, spdlog::memory_buf_t& out) override {
    const auto time = format_micro_time(std::chrono::floor<std::chrono::microseconds>(record.time));
    const auto level = static_cast<Level>(record.level - spdlog::level::debug);
    out.append(format_line(format_, time, level, {record.payload.data(), record.payload.size()}) + '\n');
  }

  std::unique_ptr<spdlog::formatter> clone() const override { return std::make_unique<LineFormatter>(format_); }

 private:
  Format format_;
};

spdlog::logger& logger() {
  static auto instance = [] {
    spdlog::logger made{"troupe", std::make_shared<spdlog::sinks::stderr_sink_mt>()};
    made.set_formatter(std::make_unique<LineFormatter>(Format::text));
    return made;
  }();
  return instance;
}

}  // namespace

void configure(Level least, Format format) {
  logger().set_level(to_spdlog(least));
  logger().set_formatter(std::make_unique<LineFormatter>(format));
}

bool enabled(Level level) { return logger().should_log(to_spdlog(level)); }

void write(Level level, std::string_view message) {
  logger().log(to_spdlog(level), spdlog::string_view_t{message.data(), message.size()});
}

std::string format_line(Format format, std::string_view time, Level level, std::string_view message) {
  const auto name = level_names.at(static_cast<std::size_t>(level));
  if (format == Format::text) return cat(time, " ", name, ": ", printable(message));
  return cat(R"({"ts":")", time, R"(","level":")", name, R"(","msg":)", json_string(message), "}");
}

}  // namespace troupe::log
