// Calls `/v1` with the operator's key, which lives in this tab's session storage and nowhere else.

import { request } from "./request.js";

const STORAGE_KEY = "earmark-console";

/** @typedef {{key: string, name: string, scopes: string[]}} Session */
/** @typedef {{on_hand: number, held: number, committed: number}} Figures */
/** @typedef {Figures & {available: number, shortfall: number}} Totals */
/** @typedef {Totals & {location: string, safety_stock: number, backorder_limit: number}} Level */
/** @typedef {Totals & {sku: string, version: number, locations: Level[]}} Stock */
/** @typedef {{sku: string, location?: string, quantity: number}} Line */
/** @typedef {{id: string, customer?: string, metadata?: object, created_at: string}} Named */
/** @typedef {Named & {state: string, lines: Line[], expires_at?: string, ended_at?: string, refusal?: {code: string}}} Reservation */
/** @typedef {Line & {location: string, shipped: number, cancelled: number, returned: number}} OrderLine */
/** @typedef {Named & {open: boolean, reference?: string, lines: OrderLine[]}} Order */
/** @typedef {{version: number, cause: string, ref?: string, location: string, key?: string, at: string, change: Figures}} Movement */
/** @template T @typedef {{data: T[], next: string | null}} Page */

/** @returns {Session | null} */
export const session = () => JSON.parse(sessionStorage.getItem(STORAGE_KEY) ?? "null");

/** @param {string} key */
export async function signIn(key) {
  const { name, scopes } = await request("GET", "/v1/key", { headers: { Authorization: `Bearer ${key}` } });
  sessionStorage.setItem(STORAGE_KEY, JSON.stringify({ key, name, scopes }));
}

export const signOut = () => sessionStorage.removeItem(STORAGE_KEY);

/** Only decides what to offer: the API checks the scope again. @param {string} scope */
export const may = (scope) => session()?.scopes.some((held) => held === scope || held === "admin") ?? false;

/**
 * A template tag that percent-encodes each value, so that a SKU with a slash stays one segment.
 * @param {TemplateStringsArray} parts @param {...string} values
 */
export const path = (parts, ...values) => String.raw(parts, ...values.map(encodeURIComponent));

/** @param {string} method @param {string} route @param {object} [body] @param {number} [timeoutMs] */
export function call(method, route, body, timeoutMs) {
  return request(method, `/v1${route}`, { body, timeoutMs, headers: { Authorization: `Bearer ${session()?.key}` } });
}

/** @param {string} route @param {Record<string, string | null | undefined>} query Empty values are left out. */
export function get(route, query = {}) {
  const pairs = Object.entries(query).flatMap(([name, value]) => (value ? [[name, value]] : []));
  return call("GET", pairs.length ? `${route}?${new URLSearchParams(pairs)}` : route);
}
