#include "runtime/actor.hpp"

#include "runtime/log.hpp"

namespace troupe {

void guard(caf::scheduled_actor& self) {
  self.set_exception_handler([](caf::scheduled_actor*, std::exception_ptr& thrown) -> caf::error {
    try {
      std::rethrow_exception(thrown);
    } catch (const std::exception& exception) {
      log::error("an actor failed: ", exception.what());
    } catch (...) {
      log::error("an actor failed with an unknown exception");
    }
    return caf::sec::runtime_error;
  });
  self.set_error_handler([](caf::scheduled_actor* actor, caf::error& error) {
    log::debug("a message was not answered: ", actor->system().render(error));
  });
  self.set_default_handler(caf::drop);
}

caf::actor_id enrol(const caf::actor& actor) {
  actor.home_system().registry().put(actor.id(), caf::actor_cast<caf::strong_actor_ptr>(actor));
  return actor.id();
}

}  // namespace troupe
