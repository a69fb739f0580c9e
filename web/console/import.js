// Stock as CSV: a dry run first, then the same bytes for real.

import { call, path } from "./api.js";
import { h, notice, number, show } from "./dom.js";
import { card, field, figure, form, heading, needs, signed, table } from "./parts.js";

const ROWS_SHOWN = 200;
const TIMEOUT_MS = 120_000;

/** @typedef {{sku: string, location: string, before: number, on_hand: number}} Change */
/** @typedef {{rows: number, changed: number, changes: Change[], skipped: {row: number, reason: string}[]}} Report */

/** @type {import("./parts.js").Column<Change>[]} */
const COLUMNS = [
  ["SKU", ({ sku }) => h("span", { class: "id" }, sku)],
  ["Location", ({ location }) => location],
  figure("Now", "before"),
  figure("After", "on_hand"),
  ["Change", ({ before, on_hand }) => signed(on_hand - before), "figure"],
];

/** @param {Report} report @param {Blob} csv @param {(message: string) => void} reload */
function dryRun({ rows, changed, changes, skipped }, csv, reload) {
  const apply = async (/** @type {FormData} */ _, /** @type {string} */ id) => {
    /** @type {Report} */
    const done = await call("PUT", path`/imports/${id}`, csv, TIMEOUT_MS);
    reload(`Imported: ${number(done.changed)} of ${number(done.rows)} rows changed a level.`);
  };
  const shown = changes.slice(0, ROWS_SHOWN);
  const reasons = skipped.slice(0, ROWS_SHOWN).map(({ row, reason }) => h("li", {}, `Row ${row}: ${reason}`));
  return card(
    "Dry run",
    h("p", {}, `${number(changed)} of ${number(rows)} rows would change a level. Nothing has been changed yet.`),
    skipped.length > 0 && notice("warn", `Skipped rows: ${number(skipped.length)}`, h("ul", {}, reasons)),
    shown.length > 0 && table("Changes", COLUMNS, shown),
    changed > shown.length && h("p", { class: "soft" }, `The first ${shown.length} changes are shown.`),
    form(apply, h("button", { id: "apply", class: "primary" }, "Apply the import")),
  );
}

async function download() {
  const href = URL.createObjectURL(await call("GET", "/exports/stock", undefined, TIMEOUT_MS));
  h("a", { href, download: "stock.csv" }).click();
  setTimeout(() => URL.revokeObjectURL(href), TIMEOUT_MS);
}

/** @param {import("./parts.js").Context} context */
export async function importPage({ reload }) {
  const result = h("div", { role: "status" });
  const preview = async (/** @type {FormData} */ values, /** @type {string} */ id) => {
    show(result);
    // A copy, so that what is applied is what was previewed even if the file changes on disk.
    const csv = new Blob([await /** @type {File} */ (values.get("file")).arrayBuffer()]);
    show(result, dryRun(await call("PUT", path`/imports/${id}?dry_run=true`, csv, TIMEOUT_MS), csv, reload));
  };
  const file = h("input", {
    name: "file",
    type: "file",
    accept: ".csv,.tsv,.txt,text/csv",
    required: true,
    onchange: () => show(result),
  });
  return [
    heading("Import and export"),
    card(
      "Import counts",
      h(
        "p",
        { class: "soft" },
        "A CSV file with the columns sku, on_hand and, if you like, location. It applies whole or not at all, and leaves holds and orders as they are.",
      ),
      needs("stock", form(preview, field("CSV file", file), h("button", { id: "preview" }, "Preview the changes"))),
    ),
    result,
    card(
      "Export",
      h("p", { class: "soft" }, "Every level, in a file that imports again unchanged."),
      form(download, h("button", { id: "export" }, "Download stock.csv")),
    ),
  ];
}
