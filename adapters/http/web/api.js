// Requests to troupe. URLs are relative, since the page may be served under a proxy's path.
import { pathOf } from "./address.js";

const PATIENCE_MS = 20000;
const TOKEN_KEY = "troupe-token";

/** `status` is 0 if there was no answer. */
export class ApiError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export function storedToken() {
  return sessionStorage.getItem(TOKEN_KEY) || "";
}

export function storeToken(token) {
  sessionStorage.setItem(TOKEN_KEY, token);
}

export async function request(path, options = {}) {
  const token = storedToken();
  if (/[^!-~]/.test(token)) throw new ApiError(401, "a token has no spaces, and only plain characters");
  // The API server's proxy would remove an Authorization header.
  const headers = { ...options.headers, ...token && { "X-Troupe-Token": token } };
  let response, text;
  try {
    response = await fetch(`api/v1/${path}`, { ...options, headers, signal: AbortSignal.timeout(PATIENCE_MS) });
    text = await response.text();
  } catch (unreachable) {
    throw new ApiError(0, "troupe does not answer");
  }
  if (!response.ok) throw new ApiError(response.status, refusalIn(text) || `the answer was HTTP ${response.status}`);
  return { text, etag: response.headers.get("ETag") };
}

// A proxy's error need not be JSON.
function refusalIn(text) {
  try {
    return JSON.parse(text).message;
  } catch (notJson) {
    return "";
  }
}

export async function getJson(segments, params = {}) {
  return JSON.parse((await request(pathOf(segments, params))).text);
}

/** The page of a list that the address asks for. Its other parameters are the route's own. */
export function getList(route, { page, ...params }, limit = 50) {
  const offset = (Math.max(1, parseInt(page, 10) || 1) - 1) * limit;
  return getJson([route], { ...params, offset, limit });
}
