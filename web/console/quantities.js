// A number field for each of some lines. They start empty, so that nothing is done to a line that nobody touched.

import { h, number } from "./dom.js";
import { field } from "./fields.js";
import { levelText, objection } from "./words.js";

/** @template {{sku: string, location?: string | null, quantity: number}} L @param {L[]} lines With all that is left of each. */
export function quantities(lines) {
  const inputs = lines.map(({ quantity }) => h("input", { name: "quantity", type: "number", min: 0, max: quantity }));
  const fillIn = () => inputs.forEach((input) => (input.value = input.max));
  return {
    fields: [
      ...lines.map((line, index) => field(`${levelText(line)}, up to ${number(line.quantity)}`, inputs[index])),
      h("button", { type: "button", class: "quiet fill-in", onclick: fillIn }, "Fill in all"),
    ],
    chosen() {
      const typed = lines.map((line, index) => ({ ...line, quantity: Number(inputs[index].value) }));
      const chosen = typed.filter(({ quantity }) => quantity > 0);
      if (!chosen.length) throw objection("Enter a quantity for at least one line.");
      return chosen;
    },
  };
}
