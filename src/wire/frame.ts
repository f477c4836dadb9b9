import { isObject, type JsonObject } from '../protocol/json.ts';

export type MessageKind = 'request' | 'notification' | 'result' | 'error';

export interface Frame {
  /** `noise` is no attempt at JSON-RPC; `malformed` is an attempt that fits no kind of message. */
  kind: MessageKind | 'batch' | 'blank' | 'noise' | 'malformed';
  message?: JsonObject;
  members?: Frame[];
  /** What is wrong with it, as the end of a sentence that starts "The frame". */
  defect?: string;
}

const RPC_KEYS = ['jsonrpc', 'id', 'method', 'result'];

export function parseFrame(text: string): Frame {
  if (text.charCodeAt(0) === 0xfeff) {
    return { ...parseFrame(text.replace(/^\ufeff+/, '')), defect: 'starts with a byte-order mark' };
  }
  const start = text.trimStart()[0];
  if (start === undefined) return { kind: 'blank' };
  let value: unknown;
  try {
    value = start === '{' || start === '[' ? JSON.parse(text) : undefined;
  } catch {
    return {
      kind: text.includes('"jsonrpc"') && start === '{' ? 'malformed' : 'noise',
      defect: 'is not JSON',
    };
  }
  if (!Array.isArray(value)) return classify(value);
  const members = value.map(classify);
  return members.some((member) => member.message) ? { kind: 'batch', members } : classify(undefined);
}

export function isRequestId(id: unknown): id is string | number {
  return typeof id === 'string' || Number.isInteger(id);
}

function classify(message: unknown): Frame {
  if (!isObject(message) || !RPC_KEYS.some((key) => key in message)) {
    return { kind: 'noise', defect: 'is not a JSON-RPC message' };
  }
  const kind = kindOf(message);
  return { kind, message, defect: defectOf(message, kind) };
}

function kindOf(message: JsonObject): MessageKind | 'malformed' {
  if (isObject(message.error)) return 'error';
  if (isObject(message.result)) return 'result';
  if (typeof message.method === 'string') return 'id' in message ? 'request' : 'notification';
  return 'malformed';
}

// A response's missing id is no defect here: whether it may be missing depends on what it answers.
function defectOf(message: JsonObject, kind: Frame['kind']): string | undefined {
  if (message.jsonrpc !== '2.0') return 'lacks "jsonrpc": "2.0"';
  if ('result' in message && 'error' in message) return 'has both a result and an error';
  if (kind === 'malformed') {
    if ('result' in message) return 'has a result that is not an object';
    if ('error' in message) return 'has an error that is not an object';
    return 'method' in message ? 'has a method that is not a string' : 'has no method, result or error';
  }
  if (kind === 'error') {
    const error = message.error as JsonObject;
    if (!Number.isInteger(error.code)) return 'has an error code that is not an integer';
    if (typeof error.message !== 'string') return 'has an error without a message';
  }
  if (kind === 'request' && !isRequestId(message.id)) return 'has an id that is not a string or an integer';
  if ('params' in message && !isObject(message.params)) return 'has params that are not an object';
  return undefined;
}
