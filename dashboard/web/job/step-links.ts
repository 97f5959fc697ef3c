// What the timeline and the film strip share: one Tab stop, the arrow keys, and the current step kept in view.
import { useLayoutEffect, useRef, type KeyboardEvent, type RefObject } from 'react';
import type { StepEntry } from '../../../domain/dashboard/timeline.js';
import { shift } from '../route.js';

export interface StepLinkProps {
  job: string;
  step: StepEntry;
  isCurrent: boolean;
  isTabStop: boolean;
}

const MOVES: Record<string, number> = {
  ArrowUp: -1,
  ArrowLeft: -1,
  ArrowDown: 1,
  ArrowRight: 1,
  Home: -Infinity,
  End: Infinity,
};

export function moveByKey(event: KeyboardEvent<HTMLElement>): void {
  const move = MOVES[event.key];
  if (move === undefined || event.altKey || event.metaKey) return;
  const links = [...event.currentTarget.querySelectorAll('a')];
  const next = links[Math.max(0, Math.min(links.length - 1, links.indexOf(event.target as HTMLAnchorElement) + move))];
  event.preventDefault();
  next?.focus();
  if (next) shift(next.hash);
}

/** Scrolls only the list, and never the page, to the item whose `data-id` is `id`. */
export function useKeptInView<List extends HTMLElement>(
  id: string | undefined,
  version?: string,
): RefObject<List | null> {
  const list = useRef<List>(null);
  useLayoutEffect(() => {
    const item = list.current?.querySelector(`[data-id="${CSS.escape(id ?? '')}"]`)?.getBoundingClientRect();
    const box = list.current?.getBoundingClientRect();
    if (!item || !box) return;
    const off = (start: number, end: number, low: number, high: number): number =>
      start < low || end > high ? (start + end - low - high) / 2 : 0;
    list.current?.scrollBy(
      off(item.left, item.right, box.left, box.right),
      off(item.top, item.bottom, box.top, box.bottom),
    );
  }, [id, version]);
  return list;
}
