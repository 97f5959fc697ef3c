import { createContext, use, useEffect, useState, useSyncExternalStore } from 'react';
import type { CallInput, CallName, CallOutput, Delivery, Topic, WatchedName } from '../../../domain/dashboard/views.js';
import { answerOf, call, type Answer } from './calls.js';
import { live, type Connection } from './live.js';

/** Who looks, and the project in which their calls run. */
export interface Seat {
  actor: string;
  mayWrite: boolean;
  project?: string;
}

export const SeatContext = createContext<Seat>({ actor: '', mayWrite: false });

export function useConnection(): Connection {
  return useSyncExternalStore(live.onChange, () => live.connection);
}

/** The last value stays through an error, and until a changed topic has one of its own. */
export function useTopic<Value>(topic: Topic | undefined): Answer<Value> & { isStale: boolean } {
  const [answer, setAnswer] = useState<Answer<Value> & { key?: string }>({});
  const key = JSON.stringify(topic);
  useEffect(() => {
    const take = ({ value, error }: Delivery): void =>
      setAnswer((last) => ({ key, error, value: (value as Value) ?? last.value }));
    return topic && live.subscribe({ topic, take });
  }, [key]);
  return { ...answer, isStale: answer.key !== key };
}

export function useWatched<Name extends WatchedName>(
  watch: Name,
  input: CallInput<Name>,
): Answer<CallOutput<Name>> & { isStale: boolean } {
  return useTopic({ watch, input });
}

/** Asks again when the input or `version` changes. The last answer stays until the next has come. */
export function useRead<Name extends CallName>(
  name: Name,
  input: CallInput<Name> | undefined,
  version?: string,
): Answer<CallOutput<Name>> & { isStale: boolean } {
  const { project } = use(SeatContext);
  const isDown = useConnection().state === 'down';
  const [answer, setAnswer] = useState<Answer<CallOutput<Name>> & { key?: string }>({});
  const key = JSON.stringify([input, version]);
  useEffect(() => {
    if (!input || isDown || (answer.key === key && answer.value)) return;
    const asking = new AbortController();
    const asked = answerOf(call(name, input, { project, signal: asking.signal }));
    void asked.then((result) => asking.signal.aborted || setAnswer({ key, ...result }));
    return () => asking.abort();
  }, [key, isDown]);
  return { ...answer, isStale: answer.key !== key };
}

export interface Actor {
  /** Nothing if it failed, and `error` then says why. */
  act: <Name extends CallName>(name: Name, input: CallInput<Name>) => Promise<CallOutput<Name> | undefined>;
  isBusy: boolean;
  error?: string;
}

export function useActor(): Actor {
  const { project } = use(SeatContext);
  const [state, setState] = useState<Omit<Actor, 'act'>>({ isBusy: false });
  const act: Actor['act'] = async (name, input) => {
    setState({ isBusy: true });
    const { value, error } = await answerOf(call(name, input, { project }));
    setState({ isBusy: false, error });
    return value;
  };
  return { act, ...state };
}
