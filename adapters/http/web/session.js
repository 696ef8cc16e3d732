// Keeps the open view's data current, and knows why when it cannot.
import { currentAddress } from "./address.js";
import { ApiError, getJson, storeToken } from "./api.js";
import { redraw } from "./dom.js";

const DEFAULT_REFRESH_SECONDS = 2;

export const session = {
  view: null,
  viewer: null,
  instances: null,
  // The last data that came: {data, at, path, hash}.
  loaded: null,
  // Why the last refresh failed.
  error: null,
};

let refreshTimer = 0;
let latestRefresh = 0;

export function follow(view) {
  // While only filters change, the old rows stay until the new ones come, and so does the focus.
  if (session.loaded && session.loaded.path !== currentAddress().path) session.loaded = null;
  if (session.error && !isOutage(session.error) && !needsToken()) session.error = null;
  session.view = view;
  redraw();
  return refresh();
}

export function signIn(token) {
  storeToken(token);
  return refresh();
}

export function isOutage(error) {
  return !error.status || error.status === 429 || error.status >= 500;
}

/** On loopback, troupe answers 403 to another user of the machine who shows no token. */
export function needsToken() {
  const { error, viewer } = session;
  return Boolean(error) && (error.status === 401 || (error.status === 403 && !viewer));
}

export function seesWholeCluster(viewer) {
  return viewer.allNamespaces && viewer.seesNodes;
}

export function isOffered(view, viewer) {
  return !view.needs || Boolean(viewer && viewer[view.needs]);
}

export async function refresh() {
  clearTimeout(refreshTimer);
  const turn = ++latestRefresh;
  const outcome = await loadView(session.view);
  if (turn !== latestRefresh) return;
  Object.assign(session, outcome);
  // Each try of a refused token would cost the API server a review.
  if (!needsToken()) {
    const seconds = (session.loaded && session.loaded.data.refreshAfter) || DEFAULT_REFRESH_SECONDS;
    refreshTimer = setTimeout(refreshIfVisible, seconds * 1000);
  }
  redraw();
}

export function refreshIfVisible() {
  if (!document.hidden) refresh();
}

async function loadView(view) {
  const { hash } = location;
  const address = currentAddress();
  const outcome = { instances: null, error: null };
  try {
    [outcome.viewer, outcome.instances] = await Promise.all([getJson(["viewer"]), getJson(["status"])]);
    if (!isOffered(view, outcome.viewer)) throw new ApiError(403, "your Kubernetes rights do not cover this view");
    outcome.loaded = { data: await view.load(address, outcome.viewer), at: Date.now(), path: address.path, hash };
  } catch (error) {
    outcome.error = error;
    if (error.status === 401 || (error.status === 403 && !outcome.viewer)) outcome.viewer = null;
    // Old figures are worth showing only if they answer the same question.
    if (!isOutage(error) || !session.loaded || session.loaded.hash !== hash) outcome.loaded = null;
  }
  return outcome;
}
