#include "cli/flags.hpp"

#include "core/model/text.hpp"

namespace troupe {

void add_duration(CLI::App& command, const std::string& flag, std::optional<Duration>& target,
                  const std::string& help) {
  const auto parse = [&target, flag](const std::string& text) {
    target = parse_duration(text);
    if (!target || *target <= 0s) throw CLI::ValidationError{flag, "needs a duration such as 15s"};
  };
  command.add_option_function<std::string>(flag, parse, help)->type_name("DURATION");
}

void add_log_flags(CLI::App& command, LogOptions& options) {
  using enum log::Level;
  add_choice(command, "--log-level", options.level,
             {{"debug", debug}, {"info", info}, {"warning", warning}, {"error", error}}, "The least level to log");
  add_choice(command, "--log-format,--logging-format", options.format,
             {{"text", log::Format::text}, {"json", log::Format::json}}, "The form of log lines, which go to stderr");
  command
      .add_option_function<std::string>(
          "-v,--v",
          [&options](const std::string& text) {
            const auto level = parse_integer(text);
            if (!level) throw CLI::ValidationError{"-v", "needs a number"};
            options.level = *level >= 4 ? debug : info;
          },
          "kube-scheduler's verbosity: 4 or more means debug")
      ->type_name("LEVEL");
}

void add_cluster_flags(CLI::App& command, ClusterOptions& options) {
  command
      .add_option("--kubeconfig", options.kubeconfig,
                  "Default: KUBECONFIG, then ~/.kube/config, then the pod's service account")
      ->type_name("FILE");
  command.add_option("--context", options.context, "The kubeconfig context to use")->type_name("NAME");
  command.add_option("--master", options.master, "The API server, in place of the kubeconfig's")->type_name("URL");
}

void add_server_flags(CLI::App& command, ServerOptions& options) {
  command.add_option("--listen", options.listen, "Where to serve health, metrics, the API and the web page")
      ->type_name("HOST:PORT")
      ->capture_default_str();
  command.add_option("--token-file", options.token_file, "A shared bearer token, which may use all of the API")
      ->type_name("FILE");
  command.add_option("--tls-cert-file", options.certificate_file, "Serve HTTPS with this certificate")
      ->type_name("FILE");
  command.add_option("--tls-private-key-file", options.key_file, "Its key")->type_name("FILE");
}

void add_access_flags(CLI::App& command, ServerAccess& access) {
  auto* server = command
                     .add_option("-s,--server", access.server,
                                 cat("Where troupe listens; default: TROUPE_SERVER, then ",
                                     access.prefers_cluster ? "the kubeconfig's cluster" : ServerOptions{}.listen))
                     ->type_name("URL");
  command
      .add_option("--token-file", access.token_file, "A bearer token for it: the shared one, or a Kubernetes user's")
      ->type_name("FILE")
      ->envname("TROUPE_TOKEN_FILE");
  command.add_option("--certificate-authority", access.ca_file, "Who signed its certificate")->type_name("FILE");

  add_cluster_flags(command, access.cluster);
  auto& [release, lease, ns, port, scheme] = access.installation;
  auto* by_release = command.add_option("--release", release, "Which of the chart's releases, if there are several")
                         ->type_name("NAMESPACE.NAME");
  command.add_option("--lease", lease, "Without the chart: the Lease, whose holder is the leader's pod")
      ->type_name("NAMESPACE/NAME")
      ->excludes(by_release);
  command.add_option("--leader-namespace", ns, "That pod's namespace; default: the release's, or the Lease's")
      ->type_name("NAME");
  command.add_option("--leader-port", port, "Its port; default: 10260")
      ->type_name("PORT")
      ->check(CLI::Range(1, 65535).description(""));
  command.add_option("--leader-scheme", scheme, "What it serves there; default: the release's, or http")
      ->check(CLI::IsMember({"http", "https"}));
  for (const auto* flag : {"--kubeconfig", "--context", "--master", "--release", "--lease", "--leader-namespace",
                           "--leader-port", "--leader-scheme"})
    command.get_option(flag)->group("To find the leader through the API server")->excludes(server);
}

void add_evict_flag(CLI::App& command, std::optional<std::string>& list) {
  add_optional(
      command, "--evict", list,
      "What may evict: none, or some of reclaim,preempt,release; default: all, but none for pods that name volcano")
      ->type_name("LIST");
}

}  // namespace troupe
