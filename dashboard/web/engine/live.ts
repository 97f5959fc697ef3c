// The page's one stream of events. It connects again when the topics change or the engine comes back, and is closed
// while the tab is hidden, so that a screen which nobody sees is not captured.
import { createParser, type EventSourceMessage } from 'eventsource-parser';
import type { Delivery, Topic } from '../../../domain/dashboard/views.js';
import { Refusal, request } from './calls.js';

export type Connection = { state: 'connecting' | 'live' | 'down' } | { state: 'denied'; why: string };

export interface Subscription {
  topic: Topic;
  take(delivery: Delivery): void;
  /** Of its last event, if its events have ids. */
  lastId?: string;
}

const RETRY_MS = 500;
// The engine sends a pulse every 2 s, so this much silence is a worker that hangs.
const SILENCE_MS = 15_000;

class Live {
  connection: Connection = { state: 'connecting' };
  private project?: string;
  private readonly subscriptions = new Set<Subscription>();
  private readonly listeners = new Set<() => void>();
  private current?: AbortController;
  private timer?: number;

  constructor() {
    document.addEventListener('visibilitychange', () => this.reconnect());
  }

  readonly onChange = (listener: () => void): (() => void) => {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  };

  subscribe(subscription: Subscription): () => void {
    this.subscriptions.add(subscription);
    this.reconnect();
    return () => {
      this.subscriptions.delete(subscription);
      this.reconnect();
    };
  }

  enter(project: string | undefined): void {
    this.project = project;
    this.reconnect();
  }

  private reconnect(afterMs = 0): void {
    this.current?.abort();
    clearTimeout(this.timer);
    if (!document.hidden) this.timer = window.setTimeout(() => void this.connect(), afterMs);
  }

  private async connect(): Promise<void> {
    const own = (this.current = new AbortController());
    const failure = await this.read([...this.subscriptions], own.signal).catch((error: unknown) => error);
    if (own.signal.aborted) return;
    if (failure instanceof Refusal && failure.status === 401)
      return this.become({ state: 'denied', why: failure.message });
    if (failure) this.become({ state: 'down' });
    this.reconnect(RETRY_MS);
  }

  private async read(subscriptions: Subscription[], signal: AbortSignal): Promise<void> {
    const lastId = subscriptions.find((each) => each.lastId !== undefined)?.lastId;
    const query = { project: this.project, topics: JSON.stringify(subscriptions.map(({ topic }) => topic)) };
    const onEvent = ({ id, data }: EventSourceMessage): void => {
      const delivery = JSON.parse(data) as Delivery;
      const subscription = subscriptions[delivery.topic];
      if (!subscription || signal.aborted) return;
      subscription.lastId = id ?? subscription.lastId;
      subscription.take(delivery);
    };
    const parser = createParser({ onEvent });
    const response = await unlessSilent(
      request('live', { query, signal, headers: lastId ? { 'last-event-id': lastId } : {} }),
    );
    const reader = (response.body as ReadableStream<BufferSource>).pipeThrough(new TextDecoderStream()).getReader();
    this.become({ state: 'live' });
    for (let chunk; !(chunk = await unlessSilent(reader.read())).done;) parser.feed(chunk.value);
  }

  private become(connection: Connection): void {
    if (connection.state === this.connection.state) return;
    this.connection = connection;
    for (const listener of this.listeners) listener();
  }
}

function unlessSilent<Value>(work: Promise<Value>): Promise<Value> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error('The engine has gone silent.')), SILENCE_MS);
    void work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

export const live = new Live();
