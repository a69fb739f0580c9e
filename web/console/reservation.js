import { call, get, path } from "./api.js";
import { h } from "./dom.js";
import { historyCard } from "./movements.js";
import { card, facts, figure, form, heading, link, metadataText, needs, stateBadge, table, time } from "./parts.js";

/** @param {import("./parts.js").Context} context */
export async function reservationPage({ id, reload }) {
  /** @type {import("./api.js").Reservation} */
  const reservation = await get(path`/reservations/${id}`);
  const { state, lines } = reservation;
  const cancel = async () => {
    await call("POST", path`/reservations/${id}/cancel`);
    reload("The hold is cancelled, and its units are free.");
  };
  /** @type {import("./parts.js").Column<import("./api.js").Line>[]} */
  const columns = [
    ["SKU", ({ sku }) => link("stock", sku)],
    ["Location", ({ location }) => location ?? "–"],
    figure("Quantity", "quantity"),
  ];
  return [
    heading("Reservation", h("code", { class: "soft" }, id), stateBadge(state)),
    card(
      "Details",
      facts({
        Customer: reservation.customer,
        Created: time(reservation.created_at),
        ...(reservation.ended_at ? { Ended: time(reservation.ended_at) } : { Expires: time(reservation.expires_at) }),
        ...(reservation.refusal && { Refusal: reservation.refusal.code }),
        ...(state === "confirmed" && { Order: link("orders", id) }),
        Metadata: metadataText(reservation.metadata),
      }),
    ),
    lines.length > 0 && card("Lines", table("Lines", columns, lines)),
    state === "held" &&
      card(
        "Release these units",
        h("p", { class: "soft" }, "The shopper loses the hold, and a payment for it will be refused."),
        needs("reserve", form(cancel, h("button", { id: "cancel-hold", class: "danger" }, "Cancel the hold"))),
      ),
    await historyCard(reservation),
  ];
}
