#include "adapters/kube/exec_plugin.hpp"

#include <array>
#include <csignal>

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "adapters/codec/field.hpp"

namespace troupe {
namespace {

constexpr Duration plugin_timeout = 2min;
constexpr std::size_t max_plugin_output = 1 << 20;

std::vector<char*> c_strings(std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (auto& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> environment_with(const std::vector<std::string>& added) {
  std::vector<std::string> all;
  for (auto** entry = environ; *entry; ++entry) all.emplace_back(*entry);
  for (const auto& entry : added) {
    std::erase_if(all, [&](const std::string& each) { return each.starts_with(entry.substr(0, entry.find('=') + 1)); });
    all.push_back(entry);
  }
  return all;
}

/// A child process and the pipe from its standard output. The destructor kills the process if it still runs.
class ChildProcess {
 public:
  explicit ChildProcess(const ExecPlugin& plugin) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) throw std::system_error{errno, std::generic_category()};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
    // troupe blocks and ignores signals, which a child would inherit.
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigaddset(&signals, SIGPIPE);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

    auto arguments = plugin.args;
    arguments.insert(arguments.begin(), plugin.command);
    auto variables = environment_with(plugin.env);
    const int error = posix_spawnp(&id_, plugin.command.c_str(), &actions, &attributes, c_strings(arguments).data(),
                                   c_strings(variables).data());
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    close(ends[1]);
    output_ = ends[0];
    if (error == 0) return;
    close(output_);
    throw std::runtime_error{cat(std::generic_category().message(error),
                                 error == ENOENT && !plugin.install_hint.empty() ? ". " + plugin.install_hint : "")};
  }
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess() {
    close(output_);
    if (id_ == 0) return;
    kill(id_, SIGKILL);
    waitpid(id_, nullptr, 0);
  }

  /// Waits for the process and returns its output. Throws unless it exits with status 0.
  std::string finish(const std::atomic<bool>& cancelled) {
    const auto deadline = std::chrono::steady_clock::now() + plugin_timeout;
    std::string text;
    pollfd readable{.fd = output_, .events = POLLIN};
    int status = 0;
    while (readable.fd >= 0 || waitpid(id_, &status, WNOHANG) == 0) {
      if (cancelled || std::chrono::steady_clock::now() > deadline)
        throw std::runtime_error{"it did not finish in time"};
      if (poll(&readable, 1, readable.fd >= 0 ? 100 : 2) <= 0) continue;
      std::array<char, 4096> chunk{};
      const auto size = read(output_, chunk.data(), chunk.size());
      if (size <= 0) readable.fd = -1;
      if (size > 0) text.append(chunk.data(), size);
      if (text.size() > max_plugin_output) throw std::runtime_error{"it printed more than 1 MiB"};
    }
    id_ = 0;
    if (!WIFEXITED(status)) throw std::runtime_error{"it was ended by a signal"};
    if (WEXITSTATUS(status) != 0) throw std::runtime_error{cat("it exited with status ", WEXITSTATUS(status))};
    return text;
  }

 private:
  pid_t id_ = 0;
  int output_ = -1;
};

ExecCredential parse_credential(std::string_view output, const ExecPlugin& plugin) {
  JsonParser parser;
  const auto root = parser.parse(output);
  if (!root) throw std::runtime_error{"its output is not JSON"};
  try {
    if ((*root)["apiVersion"].view() != plugin.api_version)
      throw std::runtime_error{cat("its output is not an ExecCredential of ", plugin.api_version)};
    const auto status = (*root)["status"];
    Identity identity{status["token"].text(), status["clientCertificateData"].text(), status["clientKeyData"].text()};
    if (identity.certificate.empty() != identity.key.empty() || identity == Identity{}) {
      throw std::runtime_error{"its output has neither a token nor a certificate with its key"};
    }
    return {std::move(identity), status["expirationTimestamp"].time()};
  } catch (const FieldError& error) {
    throw std::runtime_error{cat("its output is not an ExecCredential, at \"", error.path().text(), "\"")};
  }
}

}  // namespace

ExecCredential run_exec_plugin(const ExecPlugin& plugin, const std::atomic<bool>& cancelled) {
  try {
    return parse_credential(ChildProcess{plugin}.finish(cancelled), plugin);
  } catch (const std::runtime_error& error) {
    throw std::runtime_error{cat("the credential plugin ", plugin.command, " failed: ", error.what())};
  }
}

}  // namespace troupe
