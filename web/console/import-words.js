// What is wrong or doubtful in a file, and the ways on, in an operator's words.

import { bullets, counted, h, inWords, notice } from "./dom.js";
import { explain, levelText } from "./words.js";

/** @typedef {import("./api.js").Schemas} Schemas */
/** @typedef {(parameter: string, value: string) => void} Choose Previews the file again, with this choice. */

const ROWS_SHOWN = 100;
const NEED_THEIR_MESSAGE = ["bad_count", "damaged_sku", "malformed_row", "short_row", "disagreeing_repeat"];

/** @type {Record<Schemas["RowFault"], string> & Record<string, string>} Why a row is refused or skipped. */
export const FAULTS = {
  bad_file: "the file is empty, damaged or too long, or needs another encoding under “Options”",
  bad_header: "it is not clear which columns to use; name them under “Options”",
  short_row: "it has too few cells",
  malformed_row: "its cells do not line up with the headers",
  bad_sku: "its SKU cannot be used, or is a kit",
  damaged_sku: "its SKU is unknown, and looks as if a spreadsheet had changed it",
  unknown_sku: "there is no such SKU",
  unknown_location: "there is no such location",
  forbidden_location: "your key is not for its location",
  bad_count: "its count is not clearly a whole number",
  negative_count: "its count is negative",
  disagreeing_repeat: "another row has a different count for the same SKU and location",
  stale_count: "it has been counted again since that time, or more has left than was counted",
  no_sku: "it has no SKU",
  no_count: "it has no count",
  not_stocked: "it is not stocked there",
  not_tracked: "its stock is not tracked",
  unlimited: "its stock is unlimited",
  hidden: "it is hidden",
  header: "it repeats the header",
  on_parent: "its parent product has its stock",
};

/** @type {Record<string, string>} */
export const DOUBTS = {
  below_promised: "The count is below what is held and sold",
  committed_units: "The file says that more is sold than Earmark has orders for, so those units would go on sale again",
  hidden_rows: "The sheet hides these counts, or filters them out",
  mass_zeroing: "Much of your stock is not in the file, and would be set to 0",
  net_of_orders: "This kind of file leaves out what is sold and not yet shipped, which is still on the shelf",
  nothing_counted: "Every row is skipped",
  out_of_stock_status: "The file says that these units are not for sale, and they would go on sale",
  predates_shipment:
    "These counts are just what there was before a recent shipment, whose units would go on sale again. If the file is older than that, say when it was counted",
  repeated_rows: "A SKU has the same count twice at one location",
  retired_sku: "A retired SKU would come back",
  sku_case: "A new SKU differs from another only in upper or lower case",
  suspect_sku: "A new SKU looks like a list of SKUs, a heading, or the label of a total",
  unread_heading:
    "A title or heading may say where units are, or that they are not for sale. Only columns are read, so if it does, give that a column",
  unused_location_column: "A column that is not used seems to name locations",
};

/** @type {Record<string, string>} By parameter. `#` stands for its value. */
const CHOICES = {
  accept: "Go on all the same",
  bad_rows: "Skip the bad rows",
  count_column: "Take the counts from “#”",
  counts: "Add the sold units to the counts",
  decimal: "“#” is the decimal mark",
  hidden: "Leave out what is hidden",
  location: "The whole file is for “#”",
  location_column: "Take the locations from “#”",
  location_columns: "Each location has a column of its own",
  mode: "Leave what is not in the file as it is",
  negative: "Take negative counts as 0",
  repeats: "They are lots or bins: add them up",
  sheet: "Use the sheet “#”",
  short_rows: "Take missing cells as blank",
};

/** @param {string[]} texts */
export const quoted = (texts) => inWords(texts.map((text) => `“${text}”`));

/** @param {string[][]} fixes Each a parameter and its value. @param {Choose} choose */
function choices(fixes, choose) {
  const button = (/** @type {string[]} */ [name, value]) =>
    name in CHOICES &&
    h(
      "button",
      { type: "button", "data-choice": name, onclick: () => choose(name, value) },
      CHOICES[name].replace("#", () => value),
    );
  return fixes.length > 0 && h("div", { class: "row" }, fixes.map(button));
}

/** @param {import("./request.js").Problem} problem @param {Choose} choose */
export function refusalNotice(problem, choose) {
  const { errors, more_errors, headers, sheets } = problem.body;
  const ofSheets = (sheets ?? []).map((name) => ["sheet", name]);
  if (ofSheets.length) return notice("warn", "Which sheet has the counts?", choices(ofSheets, choose));
  const fixes = (errors ?? []).flatMap(({ fix, message }) =>
    message.includes("is ambiguous") ? ["decimal=.", "decimal=,"] : (fix ?? []),
  );
  return notice(
    "bad",
    explain(problem),
    errors && rowList(errors),
    !!more_errors && h("p", {}, `There are ${counted(more_errors, "more error")}.`),
    !!headers?.length && h("p", {}, `Its headers are ${quoted(headers)}.`),
    choices(
      [...new Set(fixes)].map((fix) => fix.split("=")),
      choose,
    ),
  );
}

/** @param {Schemas["Warning"]} warning @param {Choose} [choose] */
export function doubtNotice({ code, rows, blocks, examples, columns, fixes }, choose) {
  const subject = (/** @type {Schemas["WarningExample"]} */ it) =>
    code === "unread_heading" ? quoted([it.found ?? ""]) : levelText(it);
  const some = examples.slice(0, 3).map((it) => subject(it) + (it.row ? ` in row ${it.row}` : ""));
  return notice(
    blocks ? "warn" : "plain",
    `${DOUBTS[code] ?? "The file raised a doubt"}${columns.length ? `: ${quoted(columns)}` : ""} (${counted(rows, "row")}${some.length ? `, such as ${inWords(some)}` : ""}).`,
    blocks &&
      choose &&
      choices(
        fixes.map(({ parameter, value }) => [parameter, value]),
        choose,
      ),
  );
}

/** @param {{row: number, kind: string, sku?: string | null, cell?: string | null, message?: string, fix?: string | null}} row */
function rowText({ row, kind, sku, cell, message, fix }) {
  // With no choice to offer for a cell, only the service's own words say how to mend it.
  const mustBeMended = message && !fix && NEED_THEIR_MESSAGE.includes(kind);
  const why = mustBeMended ? message : FAULTS[kind] + (cell ? ` (“${cell}”)` : "");
  return `Row ${row}: ${why}.${sku && sku !== cell ? ` Its SKU is “${sku}”.` : ""}`;
}

/** @param {Parameters<typeof rowText>[0][]} rows */
export const rowList = (rows) => bullets(rows.slice(0, ROWS_SHOWN).map(rowText));
