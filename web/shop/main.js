// Draws the page that the address names, and keeps it up to date.

import { cart, timeLeft } from "./cart.js";
import { catalogue } from "./catalogue.js";
import { byId, empty, h, loading, notice, show } from "./dom.js";
import { order } from "./order.js";
import { productOf } from "./product.js";
import { asProblem, request, sleep } from "./request.js";
import { live, refresh, resend, saved } from "./store.js";

const POLL_MS = 1000;

/** @type {Record<string, string>} */
const REFUSALS = {
  customer_limit: "The limited drop is one per customer, counting what you already hold or have bought.",
  hold_expired: "Your hold has expired, so it cannot be changed. Hold the items again, or cancel the checkout.",
};

/** @param {import("./request.js").Problem} problem */
function explain(problem) {
  if (saved().unanswered) {
    const retry = h("button", { id: "retry", onclick: resend }, "Try again");
    return notice(
      "warn",
      h("p", { class: "row apart" }, "We did not hear back. Trying again cannot order twice.", retry),
    );
  }
  const { code = "", lines } = problem.body;
  if (!lines) return notice("bad", REFUSALS[code] ?? problem.message);
  const shortages = lines.map(({ sku, requested, available }) =>
    h(
      "p",
      {},
      h("strong", {}, productOf(sku).name),
      available ? `: only ${available} left, and you asked for ${requested}.` : " has sold out.",
    ),
  );
  return notice("bad", shortages);
}

const orderInAddress = () => location.hash.match(/^#\/orders\/(\w+)$/)?.[1];

function tick() {
  const countdown = document.getElementById("countdown");
  if (countdown) countdown.textContent = timeLeft();
}

function draw() {
  show(
    byId("cart-count"),
    saved().cart.reduce((sum, line) => sum + line.quantity, 0),
  );
  show(byId("message"), live.problem && explain(live.problem));
  if (orderInAddress()) return;
  // The countdown is filled in afterwards, so that its ticking does not count as a change.
  document.getElementById("countdown")?.replaceChildren();
  show(byId("view"), location.hash === "#/cart" ? cart() : catalogue());
  tick();
}

/** @param {string} title @param {string} detail */
function fail(title, detail) {
  const retry = h("button", { onclick: () => location.reload() }, "Try again");
  show(byId("view"), h("h1", {}, "Sorry"), h("div", { class: "card" }, empty(title, detail, retry)));
}

async function navigate() {
  draw();
  const checkout = orderInAddress();
  if (!checkout) return;
  show(byId("view"), loading("Fetching your order…"));
  const hold = await request("GET", `/api/checkouts/${checkout}`).catch(asProblem);
  if (checkout !== orderInAddress()) return;
  if (hold.state === "confirmed") show(byId("view"), order(hold));
  else fail("We cannot find that order", hold.message ?? "That checkout has not been paid.");
}

async function main() {
  live.products = await request("GET", "/api/products");
  await refresh();
  live.onChange = () => {
    draw();
    if (live.problem) byId("message").scrollIntoView({ block: "nearest" });
  };
  addEventListener("hashchange", () => {
    if (!saved().unanswered) live.problem = null;
    if (!orderInAddress()) live.paidAs = "";
    byId("main").focus({ preventScroll: true });
    scrollTo(0, 0);
    navigate();
  });
  setInterval(tick, 250);
  navigate();
  resend();
  for (;;) {
    await sleep(POLL_MS);
    if (!document.hidden) await refresh().then(draw);
  }
}

main().catch((error) => fail("The shop cannot open", asProblem(error).message));
