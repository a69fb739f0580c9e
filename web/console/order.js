import { get } from "./api.js";
import { h } from "./dom.js";
import { historyCard } from "./movements.js";
import { stepCards } from "./order-steps.js";
import { card, facts, figure, heading, link, metadataText, stateBadge, table, time } from "./parts.js";

/** @type {import("./parts.js").Column<import("./api.js").Schemas["OrderLine"]>[]} */
const COLUMNS = [
  ["SKU", ({ sku }) => link("stock", sku)],
  ["Location", ({ location }) => location],
  figure("Ordered", "quantity"),
  figure("Shipped", "shipped"),
  figure("Cancelled", "cancelled"),
  figure("Returned", "returned"),
];

/** @param {import("./parts.js").Context} context */
export async function orderPage(context) {
  const order = await get("/v1/orders/{id}", { id: context.id });
  return [
    heading("Order", h("code", { class: "soft" }, order.id), stateBadge(order.open ? "open" : "closed")),
    card(
      "Details",
      facts({
        Customer: order.customer,
        Placed: time(order.created_at),
        Reference: order.reference,
        Metadata: metadataText(order.metadata),
      }),
    ),
    card("Lines", table("Lines", COLUMNS, order.lines)),
    ...stepCards(context, order),
    await historyCard(order),
  ];
}
