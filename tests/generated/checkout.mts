// A checkout through a client that knows only what /openapi.json says. The test generates earmark.ts beside a copy
// of this file, then type-checks and runs it.

import createClient from "openapi-fetch";
import type { paths } from "./earmark.js";

const api = createClient<paths>({
  baseUrl: process.env.EARMARK_URL,
  headers: { authorization: `Bearer ${process.env.EARMARK_API_KEY}` },
});
const cart = { path: { id: "cart-1" } };

const hold = await api.PUT("/v1/reservations/{id}", { params: cart, body: { lines: [{ sku: "a/b", quantity: 2 }] } });
const tooMany = await api.PUT("/v1/reservations/{id}", {
  params: { path: { id: "cart-2" } },
  body: { lines: [{ sku: "a/b", quantity: 9 }] },
});
const order = await api.POST("/v1/reservations/{id}/confirm", { params: cart, body: { reference: "payment-1" } });
const stock = await api.GET("/v1/stock/{sku}", { params: { path: { sku: "a/b" } } });

// @ts-expect-error The generated types must be precise enough to refuse this.
void hold.data?.no_such_field;

console.log(hold.data?.state, tooMany.error?.code, order.data?.reference, stock.data?.committed);
