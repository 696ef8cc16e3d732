#pragma once

#include <functional>
#include <iosfwd>
#include <optional>
#include <string>
#include <vector>

#include "actors/control/heartbeat_options.hpp"
#include "adapters/http/http_server.hpp"
#include "adapters/job_logs/job_manifests.hpp"
#include "adapters/kube/connection.hpp"
#include "adapters/kube/installation.hpp"
#include "core/config/config.hpp"
#include "runtime/log.hpp"
#include "runtime/network/mutual_tls.hpp"

// The subcommands, apart from how their flags are spelt. They throw InputError for bad input, and any other
// exception for a failure.

namespace troupe {

struct LogOptions {
  log::Level level = log::Level::info;
  log::Format format = log::Format::text;
};

/// Which cluster to talk to.
struct ClusterOptions {
  std::string kubeconfig;
  std::string context;
  std::string master;
};

/// Throws InputError.
Connection connect(const ClusterOptions& options);

/// What `run` and `worker` share.
struct InstanceOptions {
  /// Empty to use the hostname.
  std::string name;
  HeartbeatOptions::Mode heartbeat = HeartbeatOptions::Mode::automatic;
  std::optional<Duration> heartbeat_interval;
  TlsFiles tls;

  HeartbeatOptions heartbeat_options() const {
    return {heartbeat, heartbeat_interval.value_or(HeartbeatOptions{}.interval)};
  }
};

/// What is absent comes from the config file or the defaults.
struct RunOptions {
  std::string config;
  ClusterOptions cluster;
  ServerOptions server;
  InstanceOptions instance;
  /// Empty if it takes no workers.
  std::string cluster_listen;
  bool remote_only = false;
  bool dry_run = false;
  bool annotates_all = false;
  std::string federation_namespace = "kube-federation-system";
  std::vector<std::string> scheduler_names;
  std::vector<std::string> controllers{"*"};
  std::optional<std::string> evict;
  std::int32_t max_queue_retries = 15;
  std::optional<double> qps;
  std::optional<std::int32_t> burst;
  std::optional<bool> leader_elect;
  std::optional<Duration> lease_duration;
  std::optional<Duration> renew_deadline;
  std::optional<Duration> retry_period;
  std::optional<std::string> lease_name;
  std::optional<std::string> lease_namespace;
  /// kube-scheduler's flags that were given and mean nothing here.
  std::vector<std::string> ignored_flags;
};

/// Returns once SIGTERM or SIGINT has stopped it.
void run_service(const RunOptions& options, std::ostream& out);

struct WorkerCommandOptions {
  /// HOST:PORT of each `troupe run`.
  std::vector<std::string> addresses;
  InstanceOptions instance;
  /// Used only for the worker's heartbeat.
  ClusterOptions cluster;
  ServerOptions server{.listen = ""};
};

/// Returns once SIGTERM or SIGINT has stopped it.
void run_worker(const WorkerCommandOptions& options);

enum class OutputFormat : std::uint8_t { table, json, yaml };

struct SimulateOptions {
  std::vector<std::string> files;
  std::string config;
  OutputFormat output = OutputFormat::table;
  bool explain = false;
  std::optional<std::string> evict;
  std::optional<std::int32_t> kubernetes_version;
  // Changes for a second simulation, to compare with the first.
  std::vector<std::string> with;
  std::string with_config;
  /// KIND/NAME or KIND/NAMESPACE/NAME.
  std::vector<std::string> without;

  bool serves = false;
  ServerOptions server;

  bool previews() const { return !with.empty() || !with_config.empty() || !without.empty(); }
};

void simulate(const SimulateOptions& options, std::ostream& out, std::ostream& notes);
void preview(const SimulateOptions& options, std::ostream& out, std::ostream& notes);

/// Returns once SIGTERM or SIGINT has stopped it.
void serve_simulation(const SimulateOptions& options, std::ostream& out, std::ostream& notes);

struct ReplayOptions {
  SimulateOptions input;
  JobLogOptions log;
  /// Where to write the HTML report, or empty.
  std::string report;
};

void replay(const ReplayOptions& options, std::ostream& out, std::ostream& notes);

struct SizeOptions {
  SimulateOptions input;
  JobLogOptions log;
  /// The file with the Node to copy.
  std::string node;
  std::optional<Duration> wait_p95;
};

void find_size(const SizeOptions& options, std::ostream& out, std::ostream& notes);

/// Which running troupe to ask.
struct ServerAccess {
  /// Each may be empty.
  std::string server;
  std::string token_file;
  std::string ca_file;
  ClusterOptions cluster;
  InstallationChoice installation;
  /// Whether to go through the API server, rather than to loopback, if nothing says which.
  bool prefers_cluster = false;
};

struct JobsOptions {
  /// Empty for the default.
  std::string ns;
  bool all_namespaces = false;
  std::string queue;
  /// Empty for all but finished jobs.
  std::string state;
  ServerAccess access;
  bool as_json = false;
};

void list_jobs(const JobsOptions& options, std::ostream& out, std::ostream& notes);

/// Returns once SIGTERM or SIGINT has stopped it.
void serve_page(const ServerAccess& access, const std::string& listen, std::ostream& out);

void print_status(const ServerAccess& access, bool as_json, std::ostream& out);

struct ExplainOptions {
  /// POD or KIND/NAME.
  std::string subject;
  /// Empty for the default.
  std::string ns;
  ServerAccess access;
  bool as_json = false;
};

void explain_subject(const ExplainOptions& options, std::ostream& out);

struct CheckOptions {
  /// A snapshot, in place of the cluster.
  std::vector<std::string> files;
  ClusterOptions cluster;
  /// The user that troupe is to run as. Empty for the caller.
  std::string user;
  // As for `run`.
  std::string config;
  std::vector<std::string> scheduler_names;
  std::vector<std::string> controllers{"*"};
  std::optional<std::string> evict;
  bool as_json = false;
};
/// Throws, after it has printed its findings, if switching is not safe.
void check_switch(const CheckOptions& options, std::ostream& out, std::ostream& notes);

void save_snapshot(const ClusterOptions& cluster, bool as_json, std::ostream& out, std::ostream& notes);

/// `scheduler_names` are those whose lone pods count in queues. Empty for all.
void list_queues(const ClusterOptions& cluster, const std::vector<std::string>& scheduler_names, bool as_json,
                 std::ostream& out);
/// Returns once the Queue has been opened or closed.
void command_queue(const ClusterOptions& cluster, const std::string& name, bool open, std::ostream& out);

/// `config` names the file with the args of ElasticQuota, or is empty.
void list_quotas(const ClusterOptions& cluster, const std::string& config, bool as_json, std::ostream& out);

/// `clusters` are NAME[,current=N][,capacity=N].
void print_plan(const std::string& file, const std::vector<std::string>& clusters, bool as_json, std::ostream& out);

/// `sets` is empty for all.
void print_crds(const std::vector<std::string>& sets, std::ostream& out);

/// Throws InputError with the file, the line and the field.
SchedulerConfig load_config(const std::string& path);

}  // namespace troupe
