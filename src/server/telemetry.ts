import type { Attributes, Context, Histogram, Tracer } from '@opentelemetry/api';
import { isObject, type JsonObject } from '../protocol/json.ts';
import type { Exchange } from './exchange.ts';
import { METHODS } from './methods.ts';

type Api = typeof import('@opentelemetry/api');

/** The boundaries that the conventions advise, in seconds. */
const BUCKETS = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300];
/** The conventions don't count a caller's mistakes as the server's errors. */
const CALLER_FAULTS = new Set([-32700, -32600, -32601, -32602, -32002]);
const FLUSH_MS = 2000;

export async function loadTelemetry(): Promise<Telemetry> {
  // The copy that the user's SDK brought. A `catch` lets a bundler go on where there is none.
  const api = await import('@opentelemetry/api').catch((cause) => {
    throw new Error('Run "npm install @opentelemetry/api".', { cause });
  });
  return new Telemetry(api);
}

/** Spans and metrics by OpenTelemetry's conventions for MCP. They hold no arguments and no results. */
export class Telemetry {
  readonly #api: Api;
  readonly #tracer: Tracer;
  readonly #duration: Histogram;

  constructor(api: Api) {
    this.#api = api;
    this.#tracer = api.trace.getTracer('wirewright');
    this.#duration = api.metrics.getMeter('wirewright').createHistogram('mcp.server.operation.duration', {
      description: 'The time from the arrival of an MCP request to its reply.',
      unit: 's',
      advice: { explicitBucketBoundaries: BUCKETS },
    });
  }

  /** Runs `work` in a span that ends with the exchange. */
  observe<Value>(exchange: Exchange, work: () => Value): Value {
    const startedAt = performance.now();
    return this.#inSpan(exchange, 'SERVER', work, (attributes) =>
      this.#duration.record((performance.now() - startedAt) / 1000, attributes),
    );
  }

  /** A round of a task is no request, so it has a span and no metric. */
  observeTask<Value>(exchange: Exchange, work: () => Value): Value {
    return this.#inSpan(exchange, 'CONSUMER', work);
  }

  /** The current trace, for a task to continue on whichever replica runs it. */
  carrier(): JsonObject {
    const carrier = {};
    this.#api.propagation.inject(this.#api.context.active(), carrier);
    return carrier;
  }

  #inSpan<Value>(
    exchange: Exchange,
    kind: 'SERVER' | 'CONSUMER',
    work: () => Value,
    record?: (attributes: Attributes) => void,
  ): Value {
    const { context, trace, SpanKind, SpanStatusCode } = this.#api;
    const { id, params, peer, session } = exchange;
    const { name, attributes } = describe(exchange);
    const parent = this.#parentOf(exchange);
    const ambient = kind === 'SERVER' ? trace.getSpanContext(context.active()) : undefined;
    const span = this.#tracer.startSpan(
      name,
      {
        kind: SpanKind[kind],
        attributes: {
          ...attributes,
          'jsonrpc.request.id': String(id),
          // Not the header, which would let whoever reads the trace use the session.
          'mcp.session.id': peer.http && session?.id,
          'mcp.resource.uri': typeof params.uri === 'string' ? params.uri : undefined,
        },
        links:
          ambient && ambient.spanId !== trace.getSpanContext(parent)?.spanId ? [{ context: ambient }] : [],
      },
      parent,
    );
    exchange.whenEnded(({ error, isToolError, isCancelled }) => {
      const failure = isCancelled ? 'cancelled' : isToolError ? 'tool_error' : undefined;
      const type = error && !CALLER_FAULTS.has(error.code) ? String(error.code) : failure;
      const outcome = {
        ...(error && { 'rpc.response.status_code': String(error.code) }),
        ...(type && { 'error.type': type }),
      };
      if (type) span.setStatus({ code: SpanStatusCode.ERROR, message: error?.message });
      span.setAttributes(outcome).end();
      record?.({ ...attributes, ...outcome });
    });
    return context.with(trace.setSpan(parent, span), work);
  }

  /** The trace in `_meta` comes first, then that of the HTTP request. */
  #parentOf({ params: { _meta }, peer: { http } }: Exchange): Context {
    const { context, propagation, trace } = this.#api;
    let parent = context.active();
    if (http && !trace.getSpanContext(parent)) {
      parent = propagation.extract(parent, http, { keys: () => [], get: (_, name) => http.header(name) });
    }
    if (!isObject(_meta)) return parent;
    return propagation.extract(parent, _meta, {
      keys: Object.keys,
      get: (meta: JsonObject, name) => (typeof meta[name] === 'string' ? meta[name] : undefined),
    });
  }

  /** The process is about to exit, and exporters send in batches. */
  async flush(): Promise<void> {
    type Provider = { forceFlush?(): Promise<unknown>; getDelegate?(): Provider };
    const tracers = this.#api.trace.getTracerProvider() as Provider;
    const providers = [tracers.getDelegate?.() ?? tracers, this.#api.metrics.getMeterProvider() as Provider];
    await Promise.race([
      Promise.allSettled(providers.map((provider) => provider.forceFlush?.())),
      new Promise((resolve) => setTimeout(resolve, FLUSH_MS).unref()),
    ]);
  }
}

/** Only names that the server knows are used, so that a client can't make up new time series. */
function describe({ engine, era, method: asked, params, revision, peer }: Exchange) {
  const method = METHODS[era].has(asked) ? asked : '_OTHER';
  const attributes: Attributes = {
    'mcp.method.name': method,
    'mcp.protocol.version': revision,
    'network.transport': peer.http ? 'tcp' : 'pipe',
    ...(peer.http && { 'network.protocol.name': 'http' }),
  };
  const { tools, prompts } = engine.registry;
  const isTool = method === 'tools/call';
  const catalog = isTool ? tools : method === 'prompts/get' ? prompts : undefined;
  const target = catalog?.get(params.name as string)?.key;
  if (isTool) attributes['gen_ai.operation.name'] = 'execute_tool';
  if (target) attributes[isTool ? 'gen_ai.tool.name' : 'gen_ai.prompt.name'] = target;
  return { name: target ? `${method} ${target}` : method, attributes };
}
