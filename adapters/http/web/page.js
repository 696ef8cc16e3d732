"use strict";
// Text from the cluster enters the page only as text nodes.

const POLL_MS = 2000;
const RATE_SAMPLES = 60;
const NODE_FIELDS = 3;

const state = { overview: null, resource: 0, rates: [], lastPoll: null, asked: null, waitingShown: "", grid: null };
const byId = (id) => document.getElementById(id);
const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
const count = (number) => number.toLocaleString("en");

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

async function call(path, options = {}) {
  const token = sessionStorage.getItem("token");
  const headers = { ...options.headers, ...(token ? { Authorization: `Bearer ${token}` } : {}) };
  const response = await fetch(`api/v1/${path}`, { ...options, headers });
  byId("login").hidden = response.status !== 401;
  if (!response.ok) throw new Error((await response.json()).message);
  return response;
}

function drawRate(binds) {
  const now = performance.now();
  if (state.lastPoll) state.rates.push(Math.max(0, (binds - state.lastPoll.binds) * 1000 / (now - state.lastPoll.at)));
  state.lastPoll = { binds, at: now };
  state.rates = state.rates.slice(-RATE_SAMPLES);
  const latest = state.rates[state.rates.length - 1] || 0;
  byId("rate").textContent = latest < 10 && latest > 0 ? latest.toFixed(1) : count(Math.round(latest));

  const canvas = byId("rate-chart");
  const pen = canvas.getContext("2d");
  const step = canvas.width / RATE_SAMPLES;
  const most = Math.max(1, ...state.rates);
  pen.clearRect(0, 0, canvas.width, canvas.height);
  pen.fillStyle = getComputedStyle(canvas).color;
  pen.fillRect(0, canvas.height - 1, canvas.width, 1);
  state.rates.forEach((rate, index) => {
    const height = rate / most * canvas.height;
    pen.fillRect(canvas.width - (state.rates.length - index) * step, canvas.height - height, step - 1, height);
  });
}

function drawHeat() {
  const { nodes } = state.overview;
  const canvas = byId("heat");
  const size = Math.max(4, Math.min(34, Math.floor(Math.sqrt(canvas.clientWidth * 170 / Math.max(1, nodes.length)))));
  const columns = Math.max(1, Math.floor(canvas.clientWidth / size));
  const side = size - (size > 12 ? 3 : 1);
  state.grid = { size, columns };
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = Math.ceil(nodes.length / columns) * size * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  nodes.forEach((node, index) => {
    const percent = node[NODE_FIELDS + state.resource];
    const [x, y] = [index % columns * size, Math.floor(index / columns) * size];
    pen.fillStyle = percent < 0 ? "#8882" : `hsl(222 70% ${92 - 0.6 * Math.min(100, percent)}%)`;
    pen.fillRect(x, y, side, side);
    pen.fillStyle = "#d9822b";
    if (node[2]) pen.fillRect(x, y + side * 0.7, side, side * 0.3);
  });
}

function describeNode(event) {
  if (!state.grid) return;
  const { size, columns } = state.grid;
  const column = Math.floor(event.offsetX / size);
  const node = column < columns && state.overview.nodes[Math.floor(event.offsetY / size) * columns + column];
  if (!node) return;
  const [name, pods, cordoned, ...percents] = node;
  const uses = state.overview.resources.flatMap((resource, index) => percents[index] < 0 ? [] : `${resource} ${percents[index]}%`);
  byId("node-detail").textContent = `${name}${cordoned ? " (cordoned)" : ""}: ${[`${pods} pods`, ...uses].join(", ")}`;
}

function showResources() {
  const { resources } = state.overview;
  const group = byId("resources");
  if (group.textContent !== resources.join("")) {
    state.resource = resources.length > 2 ? 2 : 0;
    group.replaceChildren(...resources.map((name, index) => {
      const button = element("button", "", name);
      button.onclick = () => {
        state.resource = index;
        showResources();
      };
      return button;
    }));
  }
  [...group.children].forEach((button, index) => button.setAttribute("aria-pressed", index === state.resource));
  drawHeat();
}

function indented(name, depth, note) {
  const label = element("span", "", name, ...note ? [element("span", "tag bad", note)] : []);
  label.style.paddingLeft = `${Math.min(depth, 8) * 16}px`;
  return label;
}

function usageBar({ resource, used, share, limit }) {
  const whole = Math.max(used[0], share[0], limit ? limit[0] : 0, 1);
  const [fill, mark] = [element("i", used[0] > share[0] ? "over" : ""), element("b", "")];
  fill.style.width = `${100 * used[0] / whole}%`;
  mark.style.left = `${100 * share[0] / whole}%`;
  const text = `${used[1]} of ${share[1]} ${resource}${limit ? `, at most ${limit[1]}` : ""}`;
  return [element("div", "bar", fill, mark), element("span", "faint", text)];
}

function showTree(id, rows) {
  const items = rows.map((row) => element("li", "", indented(row.name, row.depth, row.note), ...row.bar ? usageBar(row.bar) : []));
  byId(id).replaceChildren(...items.length ? items : [element("li", "faint", "None.")]);
}

function showActors(actors) {
  const below = (parent, depth) => actors.filter((actor) => actor.parent === parent).slice(0, 50).flatMap((actor) => [
    element("li", "", indented(actor.name, depth, actor.restarts ? `restarts: ${actor.restarts}` : "")),
    ...below(actor.name, depth + 1)]);
  byId("actors").replaceChildren(...below("", 0));
}

function explainPath(namespace, name, isGang) {
  return `explain/${encodeURIComponent(namespace)}/${isGang ? "podgroup/" : ""}${encodeURIComponent(name)}?nodes=20`;
}

function showWaiting() {
  const { waiting, waitingRows } = state.overview;
  const shown = JSON.stringify([waiting, waitingRows]);
  if (shown === state.waitingShown) return;
  state.waitingShown = shown;
  const items = waiting.map((row) => {
    const tags = [row.gang && `gang, ${row.pods} waiting`, row.queue && `queue ${row.queue}`, row.outlook].filter(Boolean);
    const button = element("button", "", `${row.namespace}/${row.name}`, ...tags.map((tag) => element("span", "tag", tag)),
      element("span", "faint", row.message));
    button.dataset.path = explainPath(row.namespace, row.name, row.gang);
    button.onclick = () => ask(button.dataset.path);
    return element("li", "", button);
  });
  if (waitingRows > waiting.length) items.push(element("li", "faint", `and ${count(waitingRows - waiting.length)} more`));
  byId("waiting").replaceChildren(...items.length ? items : [element("li", "faint", "Nothing waits.")]);
  markAsked();
}

function markAsked() {
  byId("waiting").querySelectorAll("button").forEach((button) => button.setAttribute("aria-current", button.dataset.path === state.asked));
}

function table(header, rows) {
  const line = (tag, cells) => element("tr", "", ...cells.map((cell) => element(tag, "", cell)));
  return element("div", "scroll", element("table", "", line("th", header), ...rows.map((cells) => line("td", cells))));
}

function explanationParts(reply) {
  const waits = reply.blocker !== "none";
  const parts = [
    element("h3", "", `${reply.namespace}/${reply.name}`, ...waits ? [element("span", "tag bad", `blocked by ${reply.blocker}`)] : []),
    element("p", "", capitalised(reply.summary))];
  const basis = reply.expectedStart ? ` (${new Date(reply.expectedStart).toLocaleString()}, by ${reply.basis})` : "";
  if (reply.outlook) parts.push(element("p", "", capitalised(reply.outlook) + basis));
  if (reply.line) parts.push(element("p", "faint", `Place ${count(reply.line.place)} of ${count(reply.line.waiting)} in ${reply.line.name}`));
  if (reply.changes.length) {
    parts.push(element("div", "remedy", element("b", "", reply.verified ? "It would run with this change" : "What would help"),
      ...reply.changes.slice(0, 8).map((change) => element("p", "", change.text))));
  }
  const best = Object.entries(reply.nodes).filter(([, node]) => node.feasible).sort((a, b) => b[1].total - a[1].total).slice(0, 5);
  if (best.length && !waits) {
    const plugins = Object.keys(best[0][1].scores);
    parts.push(table(["Node", "Total", ...plugins], best.map(([name, node]) => [name, node.total, ...plugins.map((plugin) => node.scores[plugin])])));
  }
  if (reply.refusals.length) {
    parts.push(table(["Nodes", "Ruled out because", "Such as"],
      reply.refusals.slice(0, 6).map((each) => [count(each.count), each.reason, each.examples.join(", ")])));
  }
  return parts;
}

async function ask(path) {
  state.asked = path;
  markAsked();
  const parts = await call(path).then((response) => response.json()).then(explanationParts, (error) => [element("p", "bad", error.message)]);
  if (state.asked === path) byId("explanation").replaceChildren(...parts);
}

function tellOfConfig(className, text) {
  byId("config-result").className = className;
  byId("config-result").textContent = text;
}

async function loadConfig() {
  const response = await call("schedulerconfiguration?format=yaml");
  state.configTag = response.headers.get("ETag");
  byId("config").value = await response.text();
  tellOfConfig("", "");
}

async function applyConfig() {
  try {
    const headers = state.configTag ? { "If-Match": state.configTag } : {};
    const response = await call("schedulerconfiguration", { method: "POST", body: byId("config").value, headers });
    const { needsRestart } = await response.json();
    await loadConfig();
    tellOfConfig("good", needsRestart.length ? `In force, but for ${needsRestart.join(", ")}, which take a restart.` : "In force.");
  } catch (error) {
    tellOfConfig("bad", `Refused, and the old config stays: ${error.message}`);
  }
}

async function refresh() {
  let notice = "";
  try {
    showActors((await (await call("actors")).json()).actors);
    if (!state.overview && !byId("config").value) await loadConfig();
    const overview = await (await call("overview")).json();
    Object.assign(state, { overview });
    byId("node-count").textContent = count(overview.nodes.length);
    byId("placed-count").textContent = count(overview.placedPods);
    byId("waiting-count").textContent = count(overview.waitingPods);
    drawRate(overview.binds);
    showResources();
    showWaiting();
    showTree("queues", overview.queues);
    showTree("quotas", overview.quotas);
    if (overview.dryRun) {
      const trial = await (await call("trial")).json();
      notice = `Dry run: of ${count(trial.compared)} binds, ${count(trial.lowerScore)} went to a node that scores lower, ` +
        `and ${count(trial.doesNotFit)} to one that does not fit.`;
    }
  } catch (error) {
    notice = error.message;
  }
  byId("notice").textContent = notice;
  byId("notice").hidden = !notice;
}

async function poll() {
  if (!document.hidden) await refresh();
  setTimeout(poll, POLL_MS);
}

byId("heat").onmousemove = describeNode;
byId("apply").onclick = applyConfig;
byId("reload").onclick = () => loadConfig().catch((error) => tellOfConfig("bad", error.message));
byId("ask").onsubmit = (event) => {
  event.preventDefault();
  const words = byId("ask-name").value.trim().split("/");
  ask(explainPath(words.length > 1 ? words[0] : "default", words[words.length - 1], words.length > 2));
};
byId("login").onsubmit = (event) => {
  event.preventDefault();
  sessionStorage.setItem("token", byId("token").value.trim());
  refresh();
};
window.onresize = () => state.overview && drawHeat();
poll();
