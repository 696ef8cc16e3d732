#include "actors/scheduling/worker_pool.hpp"

#include "messages/scheduling.hpp"
#include "runtime/log.hpp"

namespace troupe {
namespace {

constexpr Duration hosting_timeout = 3s;

std::string listed_name(const std::string& worker) { return "worker/" + worker; }

}  // namespace

Welcome WorkerPool::admit(const Hello& hello) {
  const std::string given{truncated(hello.name, 253)};
  if (hello.protocol != wire_protocol() || !hello.worker) {
    const auto refusal = cat("the worker speaks protocol ", truncated(hello.protocol, 40), " and the scheduler ",
                             wire_protocol(), "; run the same version of troupe on both");
    log::warn("refused the worker ", given, ": ", refusal);
    return {refusal};
  }
  ended(hello.worker.address());
  auto name = given;
  for (int number = 2; workers_.contains(name); ++number) name = cat(given, "-", number);
  workers_[name] = caf::actor_cast<SchedulerHost>(hello.worker);
  self_->monitor(hello.worker);
  environment_.instances.with([&](KnownInstances& all) { all.workers[name]; });
  environment_.actors.add({listed_name(name), "worker", std::string{scheduler_service_name}});
  log::info("the worker ", name, " has joined");
  host_on(name, [] {});
  return {"", environment_.identity, caf::actor_cast<caf::actor>(SchedulerServiceActor{self_})};
}

void WorkerPool::note(const PeersJoined& updates) {
  for (const auto& [name, worker] : workers_) {
    if (worker.address() == updates.worker.address())
      environment_.instances.with([&](KnownInstances& all) { all.workers[name] = updates.identities; });
  }
}

void WorkerPool::ended(const caf::actor_addr& actor) {
  if (epoch_ && epoch_->dispatcher.address() == actor) epoch_.reset();
  const auto gone = std::ranges::find(workers_, actor, [](const auto& entry) { return entry.second.address(); });
  if (gone != workers_.end()) forget(std::string{gone->first});
}

void WorkerPool::forget(const std::string& name) {
  log::warn("the worker ", name, " has left");
  workers_.erase(name);
  environment_.instances.with([&](KnownInstances& all) { all.workers.erase(name); });
  environment_.actors.remove(listed_name(name));
}

void WorkerPool::start(const StartSchedulers& epoch, const std::function<void()>& then) {
  auto config = *epoch.config;
  config.document.clear();
  for (auto& extender : config.extenders) extender.tls = {};
  epoch_.emplace(epoch).config = std::move(config);
  self_->monitor(epoch.dispatcher);
  const auto end_one = [then, open = std::make_shared<std::size_t>(workers_.size() + 1)] {
    if (--*open == 0) then();
  };
  for (const auto& [name, worker] : workers_) host_on(name, end_one);
  end_one();
}

void WorkerPool::host_on(const std::string& name, const std::function<void()>& then) {
  if (!epoch_) return;
  const auto& worker = workers_.at(name);
  const auto is_wanted = [this, name, worker, epoch = epoch_->epoch] {
    return epoch_ && epoch_->epoch == epoch && workers_.contains(name) && workers_.at(name) == worker;
  };
  self_
      ->request(worker, hosting_timeout,
                HostScheduler{environment_.identity, epoch_->epoch, epoch_->config, epoch_->binder})
      .then(
          [=, this](const Hosted& hosted) {
            if (is_wanted())
              self_->send(epoch_->dispatcher, SchedulerJoined{epoch_->epoch, hosted.scheduler, name, true});
            then();
          },
          [=, this](const caf::error& error) {
            if (error == caf::sec::request_timeout && is_wanted()) host_on(name, [] {});
            then();
          });
}

}  // namespace troupe
