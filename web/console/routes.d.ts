// What each route takes and gives, worked out from the generated types. So `tsc` refuses a route, a parameter or a
// field that the API does not have.

import type { paths } from "./openapi.js";

type Method = "get" | "put" | "post";
type Route<M extends Method> = { [R in keyof paths]: paths[R][M] extends object ? R : never }[keyof paths];
type Given<T> = [NonNullable<T>] extends [never] ? unknown : NonNullable<T>;
type Content<T> = T extends { content: infer C } ? (C extends { "application/json": infer J } ? J : Blob) : never;

type Parameters<O> = O extends { parameters: { path?: infer P; query?: infer Q } } ? Given<P> & Given<Q> : never;
type Body<O> = O extends { requestBody?: infer B } ? Content<NonNullable<B>> : never;
type Answer<O> = O extends { responses: infer R } ? Content<R[keyof R]> : never;

export type Caller<M extends Method> = <R extends Route<M>>(
  route: R,
  parameters: Parameters<paths[R][M]>,
  options?: { body?: Body<paths[R][M]>; timeoutMs?: number },
) => Promise<Answer<paths[R][M]>>;

export type Query<R extends keyof paths, M extends Method = "get"> = paths[R][M] extends {
  parameters: { query?: infer Q };
}
  ? NonNullable<Q>
  : never;
