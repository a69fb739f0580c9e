import { call, get, path } from "./api.js";
import { h } from "./dom.js";
import { historyCard } from "./movements.js";
import {
  card,
  facts,
  field,
  figure,
  form,
  heading,
  link,
  metadataText,
  needs,
  stateBadge,
  table,
  time,
} from "./parts.js";
import { Problem } from "./request.js";

/** @typedef {import("./api.js").OrderLine} OrderLine */

/**
 * A card that ships, cancels or returns some of what is left of each line. There is none when nothing is left.
 * @param {import("./api.js").Order} order @param {(message: string) => void} reload
 * @param {{title: string, left: (line: OrderLine) => number}} action
 * @param {(values: FormData) => {route: string, done: string, restock?: boolean}} choose
 * @param {...HTMLElement} buttons
 */
function actionCard(order, reload, { title, left }, choose, ...buttons) {
  const lines = order.lines.filter((line) => left(line) > 0);
  const submit = async (/** @type {FormData} */ values, /** @type {string} */ id) => {
    const quantities = values.getAll("quantity").map(Number);
    const chosen = lines
      .map(({ sku, location }, index) => ({ sku, location, quantity: quantities[index] }))
      .filter((line) => line.quantity);
    if (!chosen.length) throw new Problem(400, { detail: "Enter a quantity for at least one line." });
    const { route, done, restock } = choose(values);
    await call("PUT", path`/orders/${order.id}/${route}/${id}`, { lines: chosen, restock });
    reload(done);
  };
  const quantity = (/** @type {OrderLine} */ line) =>
    field(
      `${line.sku} at ${line.location}`,
      h("input", { name: "quantity", type: "number", min: 0, max: left(line), value: left(line) }),
    );
  return (
    lines.length > 0 &&
    card(title, needs("orders", form(submit, lines.map(quantity), h("div", { class: "row" }, buttons))))
  );
}

/** @param {import("./parts.js").Context} context */
export async function orderPage({ id, reload }) {
  /** @type {import("./api.js").Order} */
  const order = await get(path`/orders/${id}`);
  /** @type {import("./parts.js").Column<OrderLine>[]} */
  const columns = [
    ["SKU", ({ sku }) => link("stock", sku)],
    ["Location", ({ location }) => location],
    figure("Ordered", "quantity"),
    figure("Shipped", "shipped"),
    figure("Cancelled", "cancelled"),
    figure("Returned", "returned"),
  ];
  return [
    heading("Order", h("code", { class: "soft" }, id), stateBadge(order.open ? "open" : "closed")),
    card(
      "Details",
      facts({
        Customer: order.customer,
        Placed: time(order.created_at),
        Reference: order.reference,
        Metadata: metadataText(order.metadata),
      }),
    ),
    card("Lines", table("Lines", columns, order.lines)),
    actionCard(
      order,
      reload,
      { title: "Still to ship", left: (line) => line.quantity - line.shipped - line.cancelled },
      (values) =>
        values.has("cancel")
          ? { route: "cancellations", done: "The units are cancelled, and free to sell." }
          : { route: "shipments", done: "The shipment is recorded." },
      h("button", { id: "ship", class: "primary" }, "Ship"),
      h("button", { name: "cancel", class: "danger" }, "Cancel these units"),
    ),
    actionCard(
      order,
      reload,
      { title: "Take a return", left: (line) => line.shipped - line.returned },
      (values) => ({ route: "returns", done: "The return is recorded.", restock: !values.has("write-off") }),
      h("button", { id: "return" }, "Return to stock"),
      h("button", { name: "write-off" }, "Return as damaged"),
    ),
    await historyCard(order),
  ];
}
