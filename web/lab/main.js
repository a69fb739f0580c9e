// The lab's controls, and the poll that keeps the page current.

import { badge, byId, empty, h, notice, show } from "./dom.js";
import { asProblem, request, sleep } from "./request.js";
import { results, verdictNotice } from "./results.js";

const POLL_MS = 250;

/** @type {string | null} Why the last command was refused. */
let refusal = null;

/** @param {string} id @param {boolean} isEnabled Not `disabled`, which would take the focus off a button just pressed. */
const enable = (id, isEnabled) => (byId(id).ariaDisabled = String(!isEnabled));

/** @param {string} redis */
function drawFaults(redis) {
  const hasRedis = redis !== "none";
  show(byId("title"), hasRedis ? "Run a flash sale, and break Redis" : "Run a flash sale on Postgres alone");
  show(byId("faults-title"), hasRedis ? "2. Break Redis while it runs" : "There is no Redis to break");
  show(byId("redis"), hasRedis ? badge(redis === "up" ? "good" : "bad", `Redis is ${redis}`) : null);
  byId("faults").hidden = !hasRedis;
  byId("no-redis").hidden = hasRedis;
  enable("kill", redis !== "killed");
  enable("freeze", redis === "up");
  enable("wipe", redis === "up");
  enable("restore", redis !== "up");
}

/** @param {{redis: string, run: import("./results.js").Run | null}} state */
function draw({ redis, run }) {
  const isRunning = run !== null && !run.verdict && !run.error;
  show(byId("message"), refusal && notice("bad", refusal));
  show(byId("start"), isRunning ? "Running…" : "Start the sale");
  enable("start", !isRunning);
  drawFaults(redis);
  show(byId("verdict"), run && verdictNotice(run));
  const hint = redis === "none" ? "Start one above." : "Start one, wait a few seconds, then kill Redis.";
  show(byId("results"), run ? results(run) : h("div", { class: "card" }, empty("No sale has run yet", hint)));
}

/** @param {string} button @param {string} path @param {object} [body] */
async function command(button, path, body) {
  if (byId(button).ariaDisabled === "true") return;
  enable(button, false);
  refusal = await request("POST", path, { body }).then(
    () => null,
    (error) => asProblem(error).message,
  );
}

byId("plan").addEventListener("submit", (event) => {
  event.preventDefault();
  const values = new FormData(/** @type {HTMLFormElement} */ (event.target));
  const [shoppers, units, seconds] = ["shoppers", "units", "seconds"].map((name) => Number(values.get(name)));
  command("start", "/api/runs", { shoppers, units, seconds, respond_async: values.has("respond_async") });
});

for (const action of ["kill", "freeze", "wipe", "restore"]) {
  byId(action).addEventListener("click", () => command(action, `/api/redis/${action}`));
}

for (;;) {
  try {
    draw(await request("GET", "/api/state"));
  } catch (error) {
    show(byId("message"), notice("bad", `${asProblem(error).message} Is earmark dev still running?`));
  }
  await sleep(POLL_MS);
}
