import { get, post } from "./api.js";
import { h } from "./dom.js";
import { writeForm } from "./forms.js";
import { historyCard } from "./movements.js";
import { card, facts, figure, heading, link, metadataText, needs, stateBadge, table, time } from "./parts.js";
import { lineText, refusalText } from "./words.js";

/** @param {import("./parts.js").Context} context */
export async function reservationPage(context) {
  const { id } = context;
  const reservation = await get("/v1/reservations/{id}", { id });
  const { state, lines } = reservation;
  const cancel = () => ({
    what: `the cancellation of ${id}`,
    warning: {
      question: "Cancel this hold?",
      items: lines.map(lineText),
      effect: "The shopper loses these units, and a payment for them will be refused.",
      verb: "Cancel the hold",
    },
    async send() {
      await post("/v1/reservations/{id}/cancel", { id });
      return "The hold is cancelled, and its units are free.";
    },
  });
  /** @type {import("./parts.js").Column<import("./api.js").Schemas["Line"]>[]} */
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
        ...(reservation.refusal && { "Refused because": refusalText(reservation.refusal) }),
        ...(state === "confirmed" && { Order: link("orders", id) }),
        Metadata: metadataText(reservation.metadata),
      }),
    ),
    lines.length > 0 && card("Lines", table("Lines", columns, lines)),
    state === "held" &&
      card(
        "Release these units",
        needs(
          "reserve",
          writeForm(context, cancel, h("button", { id: "cancel-hold", class: "danger" }, "Cancel the hold")),
        ),
      ),
    await historyCard(reservation),
  ];
}
