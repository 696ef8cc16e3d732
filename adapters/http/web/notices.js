// What the page says when it cannot show the cluster as it is now.
import { currentAddress, hrefOf } from "./address.js";
import { storedToken } from "./api.js";
import { h } from "./dom.js";
import { dateAndTime, sentence, timeOfDay } from "./format.js";
import { isOutage, needsToken, session, signIn } from "./session.js";
import { command, link } from "./widgets.js";

// What comes before and after the pod's name in .../pods/[SCHEME:]NAME[:PORT]/proxy/.
const POD_PROXY_PATH = /^(.*\/api\/v1\/namespaces\/[^/]+\/pods\/(?:https?:)?)[^/:]+((?::[^/]*)?\/proxy\/)$/;

export function notice() {
  const { error, instances, loaded } = session;
  if (!error || needsToken()) return null;
  if (!isOutage(error)) return refusalNotice(error);
  const age = loaded && h("p", null, "The figures below are old. They are from ",
    h("time", { title: dateAndTime(loaded.at) }, timeOfDay(loaded.at)), ".");
  if (instances && instances.role === "standby") return standbyNotice(instances, age);
  return h("div", { class: "note bad" },
    h("p", null, h("b", null, error.status ? `troupe cannot answer now: ${error.message}.` : "troupe does not answer."),
      " This page keeps trying."),
    age);
}

function refusalNotice({ status, message }) {
  const { section } = currentAddress();
  return h("div", { class: "note warn" },
    h("p", null, h("b", null, sentence(message)), status === 404 && " It may have been deleted."),
    h("p", null, status === 403 ? link(hrefOf(["jobs"]), "Go to jobs") : link(hrefOf([section]), `Go to ${section}`)));
}

function standbyNotice({ name, leader }, age) {
  const proxied = POD_PROXY_PATH.exec(location.pathname);
  const leadersPage = proxied && location.origin + proxied[1] + encodeURIComponent(leader) + proxied[2] + location.hash;
  return h("div", { class: "note warn" },
    h("p", null, h("b", null, `This troupe, ${name}, is a standby.`), " Only the leader shows the cluster. ",
      leader ? ["The leader is ", h("b", null, leader), "."] : "No leader is known yet."),
    leader && (proxied
      ? h("p", null, link(leadersPage, "Open the leader's page"))
      : [h("p", null, "This opens the leader's page:"), command("kubectl troupe page")]),
    h("p", null, "If this one takes over, this page carries on by itself."),
    age);
}

export function signInForm() {
  const onsubmit = (event) => {
    event.preventDefault();
    const field = event.target.elements.token;
    field.select();
    signIn(field.value.trim());
  };
  return h("form", { id: "sign-in", class: "card", onsubmit },
    h("div", { role: "alert" }, storedToken() && h("p", { class: "note bad" },
      h("b", null, "That token was not accepted."), " ", sentence(session.error.message))),
    h("label", null, "Token", h("input", { name: "token", type: "password", autocomplete: "off", required: true })),
    h("div", { class: "actions" }, h("button", { type: "submit" }, "Sign in")),
    h("p", null, "Your own Kubernetes token works, and you then see what your rights allow. " +
      "This makes one for a service account:"),
    command("kubectl create token SERVICE_ACCOUNT --namespace NAMESPACE"),
    h("p", { class: "faint" }, "An operator may also give the token of --token-file. Only this tab keeps it."));
}
