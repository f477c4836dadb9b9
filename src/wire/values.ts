import { isObject, type JsonObject } from '../protocol/json.ts';

const EMPTY: JsonObject = Object.freeze({});

/** A peer's value as an object; anything else reads as an empty one. */
export function asObject(value: unknown): JsonObject {
  return isObject(value) ? value : EMPTY;
}

/** The objects in a peer's array; anything else reads as none. */
export function objectsIn(value: unknown): JsonObject[] {
  return Array.isArray(value) ? value.filter(isObject) : [];
}
