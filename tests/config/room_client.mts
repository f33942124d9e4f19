// A program for the shop of test_room_document.py, which generates room.d.ts and addresses.mts beside it.
import createClient from "openapi-fetch";

import { baseUrl, key, ORDERS, PLACE_ORDER, PRODUCTS } from "./addresses.mjs";
import type { paths } from "./room.js";

const room = createClient<paths>({ baseUrl, headers: { Authorization: `Bearer ${key}` } });

const stocked = await room.POST(`${PRODUCTS}/bulk/upsert`, {
  body: { key: "SKU", records: [{ values: { SKU: "TEA", Price: "4.50", Kind: "drink" } }] },
});
const product: number = stocked.data && "ids" in stocked.data ? stocked.data.ids[0] : 0;

const placed = await room.POST(PLACE_ORDER, { body: { inputs: { customer: { key: "ALFKI" }, product } } });
const total: string | null = placed.data && "output" in placed.data ? placed.data.output.total : null;

const listed = await room.GET(ORDERS, { params: { query: { limit: 10 } } });
const orders: [string, number][] = listed.data!.items.map(({ values }) => [values.Number, values.Quantity]);

console.log(JSON.stringify({ total, orders }));

export async function mistakes() {
  // @ts-expect-error A required input is missing.
  await room.POST(PLACE_ORDER, { body: { inputs: { customer: 1 } } });
  // @ts-expect-error A quantity is a number.
  await room.POST(PLACE_ORDER, { body: { inputs: { customer: 1, product: 1, quantity: "2" } } });
  // @ts-expect-error There is no such option.
  await room.POST(PRODUCTS, { body: { values: { SKU: "JAM", Kind: "spread" } } });
  // @ts-expect-error A required column is missing.
  await room.POST(PRODUCTS, { body: { values: { Kind: "food" } } });
  // @ts-expect-error A decimal is read as a string.
  const price: number | null = (await room.GET(PRODUCTS)).data!.items[0].values.Price;
  // @ts-expect-error There is no such column.
  return [price, listed.data!.items[0].values.Discount];
}
