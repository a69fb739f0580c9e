// A small chart. The plot is an SVG stretched to its box and the labels are HTML, so text keeps its size on a phone.

import { fill, h, number } from "./dom.js";

/** As a share of the plot's width on the narrowest phone. */
const LETTER_WIDTH = 0.03;

/**
 * @typedef {object} Chart
 * @property {string} label What the chart shows, for a screen reader.
 * @property {"bars" | "lines" | "steps"} kind Bars are stacked.
 * @property {{name: string, colour: string, values: (number | null)[]}[]} series A value per slot; null is a gap.
 * @property {number} slots
 * @property {string[]} ticks Spread evenly along the bottom.
 * @property {{slot: number, text: string}[]} [marks]
 */

/** @param {string} tag @param {import("./dom.js").Attributes} attributes @param {Element[]} children */
const svg = (tag, attributes, children = []) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/**
 * The axis's top: a round number whose half is whole.
 * @param {number} peak
 */
function ceiling(peak) {
  const power = 10 ** (Math.ceil(Math.log10(Math.max(peak, 2))) - 1);
  return [2, 4, 6, 8, 10].map((step) => step * power).find((top) => top >= peak) ?? peak;
}

/** @param {(number | null)[]} values @param {boolean} stepped */
function linePath(values, stepped) {
  const segment = (/** @type {number | null} */ value, /** @type {number} */ slot) => {
    if (value === null) return "";
    const joined = slot > 0 && values[slot - 1] !== null;
    return `${joined ? "L" : "M"}${stepped ? slot : slot + 0.5} ${-value}h${stepped ? 1 : 0}`;
  };
  return values.map(segment).join("");
}

/**
 * Each mark's line and label. The labels stand above the plot, each in the first row that has room for it.
 * @param {NonNullable<Chart["marks"]>} marks From left to right. @param {number} slots
 */
function flagsFor(marks, slots) {
  /** @type {number[]} How far along each row is taken, as a share of the plot's width. */
  const taken = [];
  const flags = marks.map(({ slot, text }) => {
    const at = slot / slots;
    const width = (text.length + 2) * LETTER_WIDTH;
    const isLate = at + width > 1;
    const start = isLate ? at - width : at;
    const free = taken.findIndex((end) => end <= start);
    const row = free < 0 ? taken.length : free;
    taken[row] = start + width;
    const flag = h("span", { class: isLate ? "mark late" : "mark" }, h("span", {}, text));
    flag.style.left = `${100 * at}%`;
    flag.style.setProperty("--row", String(row + 1));
    return flag;
  });
  return { flags, rows: taken.length };
}

/** @param {Chart} chart */
export function chart({ label, kind, series, slots, ticks, marks = [] }) {
  const heights = new Array(slots).fill(0);
  const paths = series.map(({ colour, values }) => {
    const bars = values.map((value, slot) => {
      const base = heights[slot];
      heights[slot] = kind === "bars" ? base + (value ?? 0) : Math.max(base, value ?? 0);
      return value ? `M${slot + 0.12} ${-base}v${-value}h0.76v${value}z` : "";
    });
    const d = kind === "bars" ? bars.join("") : linePath(values, kind === "steps");
    return svg("path", { class: `${kind} ${colour}`, d });
  });
  const top = ceiling(Math.max(...heights));
  const { flags, rows } = flagsFor(marks, slots);
  const box = { viewBox: `0 ${-top} ${slots} ${top}`, preserveAspectRatio: "none", role: "img", "aria-label": label };
  const labels = (/** @type {string} */ axis, /** @type {string[]} */ texts) =>
    h(
      "div",
      { class: axis, "aria-hidden": "true" },
      texts.map((text) => h("span", {}, text)),
    );
  const figure = h(
    "figure",
    { class: "chart" },
    labels("y", [top, top / 2, 0].map(number)),
    h("div", { class: "plot" }, svg("svg", box, paths), flags),
    labels("x", ticks),
    h(
      "figcaption",
      {},
      series.map(({ name, colour }) => h("span", {}, h("i", { class: colour }), name)),
    ),
  );
  figure.style.setProperty("--rows", String(rows));
  return figure;
}
