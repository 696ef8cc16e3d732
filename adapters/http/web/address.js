// All that chooses what is shown is in the address, #/VIEW/NAME...?PARAMETER=VALUE, so that it can be shared.

export function currentAddress() {
  const [, path, query] = /^#?([^?]*)\??(.*)$/.exec(location.hash);
  const [section = "jobs", ...names] = path.split("/").filter(Boolean).map(decodedName);
  const params = Object.fromEntries(new URLSearchParams(query));
  return { section, names, params, path: pathOf([section, ...names], {}) };
}

function decodedName(text) {
  try {
    return decodeURIComponent(text);
  } catch (malformed) {
    return text;
  }
}

/** Parameters without a value are left out. */
export function pathOf(segments, params) {
  const query = new URLSearchParams(Object.entries(params).filter(([, value]) => value)).toString();
  return segments.map(encodeURIComponent).join("/") + (query && `?${query}`);
}

export function hrefOf(segments, params = {}) {
  return `#/${pathOf(segments, params)}`;
}

/** The present view with other parameters, at its first page unless they name one. */
export function hrefWith(changes) {
  const { section, names, params } = currentAddress();
  return hrefOf([section, ...names], { ...params, page: "", ...changes });
}

export function changeParams(changes, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", hrefWith(changes));
  dispatchEvent(new Event("hashchange"));
}
