// The choices that an import takes. Each field is named after its parameter.

import { ownLocations } from "./api.js";
import { h } from "./dom.js";
import { field, select, textOf } from "./fields.js";

/** @typedef {import("./routes.js").Query<"/v1/imports/{id}", "put">} Terms */

const ENCODINGS = [
  ["utf-8", "UTF-8"],
  ["windows-1252", "Western (Windows-1252)"],
  ["windows-1250", "Central European (Windows-1250)"],
  ["windows-1251", "Cyrillic (Windows-1251)"],
  ["shift_jis", "Japanese (Shift JIS)"],
  ["gb18030", "Chinese (GB18030)"],
];

/** @type {[name: keyof Terms, label: string][]} */
const HEADERS = [
  ["sku_column", "Header of the SKUs"],
  ["count_column", "Header of the counts"],
  ["location_column", "Header of the locations"],
  ["unavailable_column", "Header of the unavailable units"],
];

/** @type {{[N in keyof Terms]-?: {name: N, value: NonNullable<Terms[N]>, label: string}}[keyof Terms][]} */
const SWITCHES = [
  { name: "location_columns", value: true, label: "Each location has a column of its own" },
  { name: "bad_rows", value: "skip", label: "Skip bad rows, and import the rest" },
  { name: "negative", value: "zero", label: "Take a negative count as 0" },
  { name: "short_rows", value: "pad", label: "Take cells missing at a row’s end as blank" },
  { name: "hidden", value: "skip", label: "Leave out what a workbook hides or filters out" },
  { name: "create", value: false, label: "Do not create new SKUs" },
  { name: "mode", value: "replace", label: "Set to 0 whatever the file leaves out at its locations" },
];

/** @param {string[]} locations */
export function importOptions(locations) {
  const header = (/** @type {(typeof HEADERS)[0]} */ [name, label]) =>
    field(label, h("input", { name, placeholder: "found by itself" }));
  const toggle = (/** @type {(typeof SWITCHES)[0]} */ { name, value, label }) =>
    h("label", { class: "choice" }, h("input", { name, value: String(value), type: "checkbox" }), label);
  const usual = ownLocations()[0] ?? "default";
  const places = [["", usual], ...locations.filter((id) => id !== usual).map((id) => [id, id])];
  return h(
    "details",
    { class: "actions" },
    h("summary", {}, "Options"),
    h(
      "div",
      { class: "stack" },
      h(
        "div",
        { class: "fields" },
        HEADERS.map(header),
        field("Location for rows with none", select("location", places)),
        field("Encoding", select("encoding", ENCODINGS)),
      ),
      h("div", { class: "stack tight" }, SWITCHES.map(toggle)),
    ),
  );
}

/** @param {FormData} values @returns {Terms} */
export function chosenTerms(values) {
  const names = ["location", ...HEADERS.map(([name]) => name), ...SWITCHES.map(({ name }) => name)];
  return Object.fromEntries(names.map((name) => [name, textOf(values, name)]));
}
