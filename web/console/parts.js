// The pieces that the console's pages are made of.

import { may, path } from "./api.js";
import { badge, empty, h, notice, number, show } from "./dom.js";
import { asProblem, newId } from "./request.js";

/** @typedef {import("./dom.js").Child} Child */
/** @typedef {{id: string, query: URLSearchParams, reload: (message?: string) => void}} Context */
/** @template T @typedef {[heading: string, cell: (row: T) => Child | Child[], kind?: "figure"]} Column */

/** @param {Child} title @param {...Child} extras */
export const heading = (title, ...extras) => h("div", { class: "row heading" }, h("h1", {}, title), ...extras);

/** @param {string} title @param {...(Child | Child[])} children */
export const card = (title, ...children) => h("section", { class: "card stack" }, h("h2", {}, title), ...children);

/** @param {string} label @param {HTMLElement} control */
export const field = (label, control) => h("label", { class: "field" }, h("span", {}, label), control);

/** @param {string} name @param {[value: string, label: string][]} options @param {string | null} [chosen] */
export const select = (name, options, chosen) =>
  h(
    "select",
    { name },
    options.map(([value, label]) => h("option", { value, selected: value === chosen }, label)),
  );

/** @param {"stock" | "reservations" | "orders"} section @param {string} id */
export const link = (section, id) => h("a", { class: "id", href: path`#/${section}/${id}` }, id);

const clock = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

/** @param {string} at */
export const timeText = (at) => clock.format(new Date(at));

/** @param {string | undefined} at */
export const time = (at) => (at ? h("time", { datetime: at }, timeText(at)) : "–");

/** @param {number} change */
export const signed = (change) => (change ? `${change > 0 ? "+" : "−"}${number(Math.abs(change))}` : "–");

/** @type {Record<string, import("./dom.js").Tone>} */
const STATE_TONES = { held: "warn", pending: "warn", open: "warn", confirmed: "good", refused: "bad" };

/** @param {string} state */
export const stateBadge = (state) => badge(STATE_TONES[state] ?? "plain", state);

/**
 * @template {string} Name
 * @param {string} title @param {Name} name
 * @returns {Column<Record<Name, number>>}
 */
export const figure = (title, name) => [title, (row) => number(row[name]), "figure"];

/** @template T @param {string} label @param {Column<T>[]} columns @param {T[]} rows */
export function table(label, columns, rows) {
  const head = columns.map(([title, , kind]) => h("th", { scope: "col", class: kind }, title));
  const body = rows.map((row) =>
    h(
      "tr",
      {},
      columns.map(([title, cell, kind]) => h("td", { class: kind, "data-label": title }, cell(row))),
    ),
  );
  // Focusable, so that a keyboard can scroll a table wider than the screen.
  return h(
    "div",
    { class: "scroll", tabindex: 0, role: "group", "aria-label": label },
    h("table", {}, h("thead", {}, h("tr", {}, head)), h("tbody", {}, body)),
  );
}

/**
 * A table that fetches its next page on request.
 * @template T
 * @param {string} label @param {Column<T>[]} columns @param {string} whenEmpty
 * @param {(after: string | null) => Promise<import("./api.js").Page<T>>} fetchPage
 */
export async function pagedTable(label, columns, whenEmpty, fetchPage) {
  const box = h("div", { class: "stack" });
  /** @type {T[]} */
  const rows = [];
  const load = async (/** @type {string | null} */ after) => {
    const { data, next } = await fetchPage(after);
    rows.push(...data);
    const more = next && form(() => load(next), h("button", {}, "Show more"));
    show(box, rows.length ? table(label, columns, rows) : empty(whenEmpty), more);
  };
  await load(null);
  return box;
}

/** @param {import("./request.js").Problem} problem */
export function problemNotice({ message, body, isFinal }) {
  const rows = body.errors?.map(({ row, message }) => h("li", {}, `Row ${row}: ${message}`));
  return notice("bad", message, !isFinal && " It is safe to try again.", rows && h("ul", {}, rows));
}

/**
 * A form that shows its own errors. `submit` gets an ID for its write, which changes only after a final answer, so
 * trying again after a timeout cannot apply the write twice.
 * @param {(values: FormData, id: string) => unknown} submit @param {...(Child | Child[])} children
 */
export function form(submit, ...children) {
  const errors = h("div", { role: "alert" });
  const element = h("form", { class: "stack" }, h("div", { class: "fields" }, ...children), errors);
  let id = newId();
  element.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (element.ariaBusy) return;
    element.ariaBusy = "true";
    show(errors);
    try {
      await submit(new FormData(element, event.submitter), `console-${id}`);
      id = newId();
    } catch (error) {
      const problem = asProblem(error);
      if (problem.isFinal) id = newId();
      show(errors, problemNotice(problem));
    } finally {
      element.ariaBusy = null;
    }
  });
  return element;
}

/** A form whose values become the page's query. @param {string} section @param {...Child} fields */
export function filters(section, ...fields) {
  const search = (/** @type {FormData} */ values) => {
    const pairs = [...values].map(([name, value]) => [name, String(value).trim()]).filter(([, value]) => value);
    location.hash = `#/${section}?${new URLSearchParams(pairs)}`;
  };
  return form(search, ...fields, h("button", {}, "Search"));
}

/** @param {string} scope @param {Child} control */
export const needs = (scope, control) =>
  may(scope) ? control : h("p", { class: "soft" }, "This needs a key with the ", h("code", {}, scope), " scope.");

/** @param {Record<string, Child>} entries */
export const facts = (entries) =>
  h(
    "dl",
    { class: "facts" },
    Object.entries(entries).map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, value ?? "–"))),
  );

/** @param {object | undefined} metadata */
export const metadataText = (metadata) =>
  Object.keys(metadata ?? {}).length ? h("code", {}, JSON.stringify(metadata)) : null;
