// The frame of the page, and which view an address opens.
import { currentAddress, hrefOf } from "./address.js";
import { storedToken } from "./api.js";
import { configView, hasUnsavedConfig } from "./config.js";
import { h, mount } from "./dom.js";
import { evictionsView } from "./evictions.js";
import { timeOfDay } from "./format.js";
import { jobView } from "./job.js";
import { jobsView } from "./jobs.js";
import { nodesView, nodeView } from "./nodes.js";
import { notice, signInForm } from "./notices.js";
import { follow, isOffered, needsToken, refreshIfVisible, session, signIn } from "./session.js";
import { QUEUES, QUOTAS, sharesView, shareView } from "./shares.js";
import { link } from "./widgets.js";

// A view has title(address), load(address, viewer) and render(data, address), and may name a right that it `needs`.
// Those of a section are listed by how many names follow the section's in the address.
const SECTIONS = new Map([
  ["jobs", { label: "Jobs", views: { 0: jobsView, 3: jobView } }],
  ["queues", { label: "Queues", views: { 0: sharesView(QUEUES), 1: shareView(QUEUES) } }],
  ["quotas", { label: "Quotas", views: { 0: sharesView(QUOTAS), 1: shareView(QUOTAS) } }],
  ["nodes", { label: "Nodes", views: { 0: nodesView, 1: nodeView } }],
  ["evictions", { label: "Evictions", views: { 0: evictionsView } }],
  ["config", { label: "Config", views: { 0: configView } }],
]);

const unknownView = {
  title: () => "No such page",
  load: async () => ({}),
  render: () => h("p", null, link(hrefOf(["jobs"]), "Go to jobs")),
};

// The address of session.view. The browser's own changes a moment before the page hears of it.
let opened = currentAddress();

function viewAt({ section, names }) {
  return (SECTIONS.has(section) && SECTIONS.get(section).views[names.length]) || unknownView;
}

function masthead() {
  const { viewer, loaded, error } = session;
  const offered = viewer ? [...SECTIONS].filter(([, { views }]) => isOffered(views[0], viewer)) : [];
  return h("header", null,
    h("a", { class: "brand", href: hrefOf(["jobs"]) }, "troupe"),
    h("nav", { "aria-label": "Views" }, offered.map(([section, { label }]) =>
      h("a", { key: section, href: hrefOf([section]), "aria-current": section === opened.section && "page" }, label))),
    h("div", { id: "account" },
      loaded && h("span", { id: "updated", class: error ? "old" : "live" },
        error ? "Old, from " : "Updated ", timeOfDay(loaded.at)),
      viewer && viewer.user && h("span", null, viewer.user),
      viewer && storedToken() && h("button", { type: "button", onclick: () => signIn("") }, "Sign out")));
}

function frame() {
  const { loaded, error } = session;
  const view = viewAt(opened);
  return [
    masthead(),
    h("main", null,
      h("h1", { tabindex: -1 }, needsToken() ? "Sign in" : view.title(opened)),
      h("div", { id: "notice", role: "alert" }, notice()),
      needsToken() && signInForm(),
      loaded && h("div", { id: "view", key: loaded.path, class: error && "old" }, view.render(loaded.data, opened)),
      !loaded && !error && h("p", { class: "empty" }, "Loading…"))];
}

function openAddress() {
  const before = opened;
  opened = currentAddress();
  const view = viewAt(opened);
  document.title = `${view.title(opened)} · troupe`;
  follow(view);
  if (opened.path !== before.path) {
    // As on a new page, the keyboard and a screen reader start from the top.
    document.querySelector("h1").focus();
    scrollTo(0, 0);
  } else if (opened.params.page !== before.params.page) {
    const pages = document.querySelector(".pager");
    const list = pages && pages.closest(".card");
    if (list && list.getBoundingClientRect().top < 0) list.scrollIntoView();
  }
}

mount(document.getElementById("page"), frame);
addEventListener("hashchange", openAddress);
addEventListener("beforeunload", (event) => {
  if (hasUnsavedConfig()) event.preventDefault();
});
document.addEventListener("visibilitychange", refreshIfVisible);
openAddress();
