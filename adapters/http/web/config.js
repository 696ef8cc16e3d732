// The scheduler's config, and the instances and actors that run it.
import { getJson, request } from "./api.js";
import { h, redraw } from "./dom.js";
import { counted, sentence } from "./format.js";
import { refresh, seesWholeCluster, session } from "./session.js";
import { badge, card, facts } from "./widgets.js";

const SIBLING_ACTORS_SHOWN = 50;

const editor = {
  // An edit that is not saved, and the ETag of the config that it began from: {text, etag}. It outlives the view.
  draft: null,
  isSaving: false,
  // What came of the last save: {tone, text}.
  result: null,
};

export const configView = {
  needs: "seesConfig",
  title: () => "Config",

  async load(address, viewer) {
    const [inForce, { actors }] = await Promise.all([
      request("schedulerconfiguration?format=yaml"), seesWholeCluster(viewer) ? getJson(["actors"]) : {}]);
    return { inForce, actors };
  },

  render: ({ inForce, actors }) => h("div", { class: "with-side" },
    editorCard(inForce),
    h("div", null,
      session.instances && instancesCard(session.instances),
      actors && card("actors", "Actors", actorTree(actors, "")))),
};

export function hasUnsavedConfig() {
  return editor.draft !== null;
}

function editorCard(inForce) {
  const { draft, isSaving, result } = editor;
  const mayChange = session.viewer.changesConfig;
  const oninput = ({ target: { value: text } }) => {
    editor.draft = text === inForce.text ? null : { text, etag: (editor.draft || inForce).etag };
    editor.result = null;
    redraw();
  };
  const action = (id, text, act) => h("button", {
    id, type: "button", "aria-disabled": String(!draft || isSaving), onclick: () => draft && !isSaving && act(),
  }, text);
  return card("editor", "KubeSchedulerConfiguration",
    h("p", { class: "faint" }, mayChange
      ? "Changes to profiles and extenders apply at once. Other fields take a restart."
      : "Your Kubernetes rights let you read the config, but not change it."),
    h("textarea", {
      id: "config", "aria-labelledby": "editor-title", spellcheck: "false", autocapitalize: "none",
      readonly: !mayChange, value: (draft || inForce).text, oninput,
    }),
    mayChange && h("div", { class: "actions" },
      action("save", "Save", () => saveConfig(draft.etag)), action("discard", "Discard my edit", discardDraft)),
    h("div", { id: "result", role: "status" }, result && h("p", { class: `note ${result.tone}` }, result.text)),
    draft && !isSaving && draft.etag !== inForce.etag && h("div", { id: "conflict", class: "note warn" },
      h("p", { role: "alert" }, "The config has changed since you began your edit. This is now in force:"),
      h("pre", { tabindex: 0, role: "region", "aria-label": "The config in force" }, inForce.text),
      action("overwrite", "Replace it with my edit", () => saveConfig(inForce.etag))));
}

function discardDraft() {
  Object.assign(editor, { draft: null, result: null });
  redraw();
}

async function saveConfig(etag) {
  const { draft } = editor;
  Object.assign(editor, { isSaving: true, result: null });
  redraw();
  let saved = null;
  try {
    const headers = { "If-Match": etag };
    saved = await request("schedulerconfiguration", { method: "POST", body: draft.text, headers });
    editor.result = savedResult(JSON.parse(saved.text).needsRestart);
  } catch (error) {
    editor.result = { tone: "bad", text: failureText(error) };
  }
  await refresh();
  // What was typed in the meantime is a new edit.
  if (saved && editor.draft) editor.draft = editor.draft === draft ? null : { ...editor.draft, etag: saved.etag };
  editor.isSaving = false;
  redraw();
}

function savedResult(needsRestart) {
  if (needsRestart.length === 0) return { tone: "good", text: "Saved, and in force." };
  return {
    tone: "warn",
    text: "Profiles and extenders are saved and in force. These need a restart, and are not saved: " +
      `${needsRestart.join(", ")}. Set them in the --config file, and restart troupe.`,
  };
}

function failureText({ status, message }) {
  if (status === 412) return "Not saved: someone else changed the config first. Your edit is still here.";
  if (status === 0) return "troupe did not answer, so it may not have saved this. Your edit is still here.";
  return sentence(`Not saved, and the old config stays: ${message}`);
}

function instancesCard({ name, role, leader, standbys, workers }) {
  return card("instances", "Instances", facts([
    ["This one", `${name} (${role})`],
    ["Leader", leader || "none known"],
    ["Standbys", standbys.join(", ") || "none known"],
    ["Workers", workers.join(", ") || "none"]]));
}

function actorTree(actors, parent) {
  const children = actors.filter((actor) => actor.parent === parent);
  // Those that have failed must not be the ones left out.
  const shown = children.filter((actor, index) => index < SIBLING_ACTORS_SHOWN || actor.restarts > 0);
  return children.length > 0 && h("ul", { class: "tree" },
    shown.map(({ name, restarts }) => h("li", { key: name },
      name, restarts > 0 && badge("bad", counted(restarts, "restart")), actorTree(actors, name))),
    shown.length < children.length && h("li", { class: "faint" }, `and ${children.length - shown.length} more`));
}
