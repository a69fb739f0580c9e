// Calls the page's own server.

const TIMEOUT_MS = 15_000;

/** @typedef {Partial<import("./openapi.js").components["schemas"]["Problem"]>} Body */

export class Problem extends Error {
  /** @param {number} status 0 when no answer came. @param {Body} body */
  constructor(status, body) {
    super(body.detail ?? `The server answered ${status}.`);
    this.status = status;
    this.body = body;
  }

  /** Whether the request is decided. If it is not, the way to find out is to send it again under the same ID. */
  get isFinal() {
    return this.status >= 400 && this.status < 500 && this.status !== 429;
  }
}

/**
 * For `catch` blocks: anything but a Problem is a bug, and is thrown on.
 * @param {unknown} error
 */
export function asProblem(error) {
  if (error instanceof Problem) return error;
  throw error;
}

/**
 * @param {string} method
 * @param {string} path
 * @param {{body?: object, headers?: Record<string, string>, timeoutMs?: number}} options A Blob is sent as it is.
 * @returns {Promise<any>} Parsed JSON, or a Blob for any other type.
 * @throws {Problem}
 */
export async function request(method, path, { body, headers, timeoutMs = TIMEOUT_MS } = {}) {
  const isFile = body instanceof Blob;
  let response, answer;
  try {
    response = await fetch(path, {
      method,
      headers: { ...headers, ...(body && { "Content-Type": isFile ? body.type : "application/json" }) },
      body: isFile ? body : JSON.stringify(body),
      cache: "no-store",
      signal: AbortSignal.timeout(timeoutMs),
    });
    answer = await (response.headers.get("Content-Type")?.includes("json") ? response.json() : response.blob());
  } catch {
    throw new Problem(0, { detail: "The server did not answer." });
  }
  if (!response.ok) throw new Problem(response.status, answer);
  return answer;
}

/** A name for a write. `crypto.randomUUID` is missing on pages served over plain HTTP. */
export function newId() {
  return Array.from(crypto.getRandomValues(new Uint8Array(6)), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** @param {number} ms */
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/**
 * Repeats a step, with a pause before each. A bug in one step is shown, and does not stop the next.
 * @param {number} ms @param {() => Promise<unknown>} step @param {() => boolean} isWanted
 */
export async function poll(ms, step, isWanted = () => true) {
  await sleep(ms);
  while (isWanted()) {
    await step().catch(reportError);
    await sleep(ms);
  }
}
