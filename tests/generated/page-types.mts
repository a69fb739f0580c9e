// Prints the pages' types for the API of the service at EARMARK_URL. `make page-types` stores them.

import openapiTS, { astToString } from "openapi-typescript";

const document: any = await (await fetch(`${process.env.EARMARK_URL}/openapi.json`)).json();

// Every error is a Problem, and the prose is in the document, so neither need make the file longer.
for (const operations of Object.values<any>(document.paths)) {
  for (const operation of Object.values<any>(operations)) {
    const successes = Object.entries(operation.responses).filter(([status]) => status.startsWith("2"));
    operation.responses = Object.fromEntries(successes);
  }
}
const types = await openapiTS(document, { defaultNonNullable: false, silent: true });
console.log("// Generated from /openapi.json by `make page-types`. Do not edit.\n");
console.log(astToString(types, { formatOptions: { removeComments: true } }).trim());
