import { signIn } from "./api.js";
import { h } from "./dom.js";
import { field } from "./fields.js";
import { form } from "./forms.js";

/** @param {import("./parts.js").Context} context */
export async function signInPage({ reload }) {
  const submit = async (/** @type {FormData} */ values) => {
    await signIn(String(values.get("key")).trim());
    reload();
  };
  const key = h("input", { name: "key", type: "password", required: true, autocomplete: "off", pattern: "[ -~]+" });
  return [
    h(
      "div",
      { class: "card stack sign-in" },
      h("h1", {}, "Sign in"),
      h("p", { class: "soft" }, "The console can do what your key’s scopes allow. The key stays in this tab."),
      form(submit, field("API key", key), h("button", { class: "primary" }, "Sign in")),
      h(
        "p",
        { class: "soft small" },
        h("code", {}, "earmark dev"),
        " prints a key, and ",
        h("code", {}, "earmark keys create"),
        " makes one.",
      ),
    ),
  ];
}
