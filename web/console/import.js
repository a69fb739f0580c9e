// Stock as CSV: a dry run first, then the same bytes for real, as counted at the time of the dry run.

import { get, put } from "./api.js";
import { badge, bullets, h, notice, number } from "./dom.js";
import { field } from "./fields.js";
import { form, writeForm } from "./forms.js";
import { chosenTerms, importOptions, withOptionNames } from "./import-options.js";
import { card, figure, heading, needs, signed, table } from "./parts.js";
import { replace } from "./redraw.js";
import { newId } from "./request.js";
import { locationIds } from "./stock.js";

const ROWS_SHOWN = 200;
const TIMEOUT_MS = 120_000;

/** @typedef {import("./api.js").Schemas} Schemas */

/** @type {import("./parts.js").Column<Schemas["AdjustedLevel"]>[]} */
const COLUMNS = [
  ["SKU", ({ sku }) => h("span", { class: "id" }, sku)],
  ["Location", ({ location }) => location],
  ["Now", ({ before }) => (typeof before === "number" ? number(before) : badge("plain", "new")), "figure"],
  figure("After", "on_hand"),
  ["Change", ({ before, on_hand }) => signed(on_hand - (before ?? 0)), "figure"],
];

/** @param {import("./parts.js").Context} context @param {Schemas["Import"]} report @param {Blob} csv @param {import("./import-options.js").Terms} terms */
function dryRun(context, { rows, changed, zeroed, changes, skipped, warnings, previewed_at }, csv, terms) {
  /** @returns {import("./forms.js").Write} */
  const plan = () => ({
    what: "the import",
    async send(id) {
      const done = await put(
        "/v1/imports/{id}",
        { ...terms, id, as_of: previewed_at ?? undefined },
        { body: csv, timeoutMs: TIMEOUT_MS },
      );
      return `Imported: ${number(done.changed - done.zeroed)} of ${number(done.rows)} rows changed a level${done.zeroed ? `, and ${number(done.zeroed)} more were set to 0` : ""}.`;
    },
  });
  const shown = changes.slice(0, ROWS_SHOWN);
  const reasons = (skipped ?? [])
    .slice(0, ROWS_SHOWN)
    .map(({ row, reason }) => `Row ${row}: ${withOptionNames(reason)}`);
  return card(
    "Dry run",
    h(
      "p",
      {},
      `${number(changed - zeroed)} of ${number(rows)} rows would change a level. Nothing has been changed yet.`,
    ),
    zeroed > 0 && notice("warn", `Levels that the file leaves out, and that would be set to 0: ${number(zeroed)}`),
    warnings.map(({ message }) => notice("warn", withOptionNames(message))),
    !!skipped?.length && notice("warn", `Skipped rows: ${number(skipped.length)}`, bullets(reasons)),
    shown.length > 0 && table("Changes", COLUMNS, shown),
    changed > shown.length && h("p", { class: "soft" }, `The first ${shown.length} changes are shown.`),
    h("p", { class: "soft" }, "Whatever is shipped, returned or delivered after this preview is applied on top."),
    rows > 0 && writeForm(context, plan, h("button", { id: "apply", class: "primary" }, "Apply the import")),
  );
}

async function download() {
  const href = URL.createObjectURL(await get("/v1/exports/stock", {}, { timeoutMs: TIMEOUT_MS }));
  h("a", { href, download: "stock.csv" }).click();
  setTimeout(() => URL.revokeObjectURL(href), TIMEOUT_MS);
}

/** @param {import("./parts.js").Context} context */
export async function importPage(context) {
  const result = h("div", { role: "status" });
  /** Counts edits of the form, so that a slow preview is never shown under another file's name. */
  let edits = 0;
  const preview = async (/** @type {FormData} */ values) => {
    const editsAtStart = edits;
    replace(result);
    // A copy, so that what is applied is what was previewed even if the file changes on disk.
    const bytes = await /** @type {File} */ (values.get("file")).arrayBuffer();
    const csv = new Blob([bytes], { type: `text/csv; charset=${values.get("encoding")}` });
    const terms = chosenTerms(values);
    const report = await put(
      "/v1/imports/{id}",
      { ...terms, id: `console-${newId()}`, dry_run: true },
      { body: csv, timeoutMs: TIMEOUT_MS },
    );
    if (edits === editsAtStart) replace(result, dryRun(context, report, csv, terms));
  };
  const chooser = form(
    preview,
    field("CSV file", h("input", { name: "file", type: "file", accept: ".csv,.tsv,.txt,text/csv", required: true })),
    importOptions(await locationIds()),
    h("button", { id: "preview" }, "Preview the changes"),
  );
  chooser.addEventListener("input", () => {
    edits++;
    replace(result);
  });
  return [
    heading("Import and export"),
    card(
      "Import counts",
      h(
        "p",
        { class: "soft" },
        "A CSV file with the columns sku, on_hand and, if you like, location. Exports from Shopify, Magento and WooCommerce work too. It leaves holds and orders as they are.",
      ),
      needs("stock", chooser),
    ),
    result,
    card(
      "Export",
      h("p", { class: "soft" }, "Every level, in a file that imports again unchanged."),
      form(download, h("button", { id: "export" }, "Download stock.csv")),
    ),
  ];
}
