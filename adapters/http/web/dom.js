// Views describe elements with h(). The document is patched to match, so that focus, selection and scroll survive a
// refresh. Strings become text nodes, and nothing is ever parsed as markup.

const SVG_NAMESPACE = "http://www.w3.org/2000/svg";

let mounted = null;

/**
 * `props` holds attributes, `on...` handlers, `style` as an object, and `key` for an item of a list.
 * A child is an element, a string, a number, an array of children, or null or false for nothing.
 */
export function h(tag, props, ...children) {
  return { tag, props: props || {}, children: keyed(children, "") };
}

export function mount(root, render) {
  mounted = { root, render, children: [] };
  redraw();
}

export function redraw() {
  const children = keyed([mounted.render()], "");
  patchChildren(mounted.root, mounted.children, children);
  mounted.children = children;
}

// A child without a key is known by its position, which absent siblings do not shift.
function keyed(children, prefix) {
  return children.flatMap((child, index) => {
    if (Array.isArray(child)) return keyed(child, `${prefix}${index}.`);
    if (isAbsent(child) || child === "") return [];
    if (typeof child !== "object") return { key: prefix + index, text: String(child) };
    return { ...child, key: `${prefix}${child.tag}:${"key" in child.props ? `=${child.props.key}` : index}` };
  });
}

function isAbsent(value) {
  return value === null || value === undefined || value === false;
}

function patchChildren(parent, before, after) {
  const byKey = new Map(before.map((child) => [child.key, child]));
  for (const child of after) {
    patchNode(parent, byKey.get(child.key), child);
    byKey.delete(child.key);
  }
  const kept = new Set(after.map((child) => child.node));
  for (const { node } of before) if (!kept.has(node)) node.remove();

  let next = parent.firstChild;
  for (const { node } of after) {
    // A node that moves loses its focus and selection, so its siblings move around it.
    if (node === next || (node.parentNode && isInUse(node))) next = node.nextSibling;
    else parent.insertBefore(node, next);
  }
}

function isInUse(node) {
  return node.contains(document.activeElement) || node.contains(getSelection().anchorNode);
}

function patchNode(parent, before, after) {
  after.node = before ? before.node : createNode(parent, after.tag);
  if (after.tag) {
    patchChildren(after.node, before ? before.children : [], after.children);
    patchProps(after.node, before ? before.props : {}, after.props);
  } else if (after.node.data !== after.text) {
    after.node.data = after.text;
  }
}

function createNode(parent, tag) {
  if (!tag) return document.createTextNode("");
  const isSvg = tag === "svg" || parent.namespaceURI === SVG_NAMESPACE;
  return isSvg ? document.createElementNS(SVG_NAMESPACE, tag) : document.createElement(tag);
}

// Props are compared with the last description and not with the element, so what the user has typed stays.
function patchProps(element, before, after) {
  for (const name of Object.keys({ ...before, ...after })) {
    const value = after[name];
    if (name === "key" || value === before[name]) continue;
    if (name === "style") {
      // The content security policy allows no style attribute, but does allow this.
      for (const property of Object.keys({ ...before.style, ...value })) {
        element.style.setProperty(property, value && property in value ? value[property] : "");
      }
    } else if (name.startsWith("on") || name === "checked" || (name === "value" && element.localName !== "option")) {
      if (element[name] !== value) element[name] = value;
    } else if (isAbsent(value)) {
      element.removeAttribute(name);
    } else {
      element.setAttribute(name, value);
    }
  }
}
