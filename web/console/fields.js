// The fields of forms.

import { h } from "./dom.js";

/** @param {string} label @param {HTMLElement} control */
export const field = (label, control) => h("label", { class: "field" }, h("span", {}, label), control);

/** @param {string} name @param {string[][]} options Each a value and its label. @param {string | null} [chosen] */
export const select = (name, options, chosen) =>
  h(
    "select",
    { name },
    options.map(([value, label]) => h("option", { value, selected: value === chosen }, label)),
  );

/** A field's text, or undefined if it is blank. @param {FormData} values @param {string} name */
export const textOf = (values, name) => String(values.get(name) ?? "").trim() || undefined;

/** @param {string} label @param {string} name @param {URLSearchParams} query */
export const textFilter = (label, name, query) => field(label, h("input", { name, value: query.get(name) }));

/** @param {string} label @param {string} name @param {string[][]} options @param {URLSearchParams} query */
export const choiceFilter = (label, name, options, query) =>
  field(label, select(name, [["", "any"], ...options], query.get(name)));

/** @param {URLSearchParams} query */
export const openFilter = (query) =>
  choiceFilter(
    "State",
    "open",
    [
      ["true", "open"],
      ["false", "closed"],
    ],
    query,
  );
