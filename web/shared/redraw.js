// Puts new content on the page without taking away the control that someone is using.

import { h } from "./dom.js";

/** @typedef {(import("./dom.js").Child | import("./dom.js").Child[])[]} Children */

const HANDLERS = /** @type {const} */ (["onclick", "onchange"]);

/**
 * Changes only what differs, so a press, the focus and a screen reader's place all outlast a poll. An element is kept
 * if its tag and ID are the same. So give each button an ID that names its action, and each row one that names its subject.
 * @param {Element} container @param {Children} children
 */
export function show(container, ...children) {
  keepingFocus(() => patchChildren(container, h("div", {}, ...children)));
}

/**
 * For content that keeps hold of its own elements, as a form does.
 * @param {Element} container @param {Children} children
 */
export function replace(container, ...children) {
  keepingFocus(() => container.replaceChildren(...h("div", {}, ...children).childNodes));
}

/**
 * If the focused control goes, the region around it gets the focus. Another button would, at a second Enter, act.
 * @param {() => void} redraw
 */
function keepingFocus(redraw) {
  const lineage = [];
  for (let element = document.activeElement; element; element = element.parentElement) lineage.push(element);
  redraw();
  if (document.activeElement === lineage[0]) return;
  const heir = lineage.find((element, depth) => element.isConnected && (!depth || element.hasAttribute("tabindex")));
  if (heir instanceof HTMLElement) heir.focus({ preventScroll: true });
}

/** @param {Node} node */
const identity = (node) => (node instanceof Element ? `${node.nodeName}#${node.id}` : node.nodeName);

/** @param {Element} current @param {Element} next */
function patchChildren(current, next) {
  const spare = [...current.childNodes];
  const wanted = [...next.childNodes].map((node) => {
    const index = spare.findIndex((old) => identity(old) === identity(node));
    return index < 0 ? node : patch(spare.splice(index, 1)[0], node);
  });
  // Removed first, so that what stays need not move: moving an element ends a press on it.
  for (const old of spare) old.remove();
  wanted.forEach((node, index) => {
    if (current.childNodes[index] !== node) current.insertBefore(node, current.childNodes[index] ?? null);
  });
}

/** @param {ChildNode} current @param {ChildNode} next */
function patch(current, next) {
  if (current instanceof Element && next instanceof Element) {
    patchAttributes(current, next);
    patchChildren(current, next);
  } else if (current.nodeValue !== next.nodeValue) {
    current.nodeValue = next.nodeValue;
  }
  return current;
}

/** @param {Element} current @param {Element} next */
function patchAttributes(current, next) {
  for (const name of current.getAttributeNames()) {
    if (!next.hasAttribute(name)) current.removeAttribute(name);
  }
  for (const { name, value } of next.attributes) {
    if (name !== "style" && current.getAttribute(name) !== value) current.setAttribute(name, value);
  }
  if (!(current instanceof HTMLElement && next instanceof HTMLElement)) return;
  // The Content-Security-Policy forbids setting a style as an attribute.
  for (const name of next.style) current.style.setProperty(name, next.style.getPropertyValue(name));
  for (const name of HANDLERS) Object.assign(current, { [name]: next[name] });
}
