import { useEffect, useId, useRef, type ReactNode } from 'react';
import type { Actor } from '../engine/hooks.js';
import { submitting } from './form.js';
import { Failure } from './notices.js';

interface Props {
  title: string;
  /** The words on the button that submits, and on the one that does not. */
  verb?: string;
  dismiss?: string;
  isDangerous?: boolean;
  actor: Actor;
  onSubmit: (form: FormData) => Promise<void>;
  onClose: () => void;
  children: ReactNode;
}

/** A modal form. What was typed stays when the engine refuses it. */
export function Dialog({
  title,
  verb,
  dismiss = 'Close',
  isDangerous,
  actor,
  onSubmit,
  onClose,
  children,
}: Props): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();
  useEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} aria-labelledby={id} onClose={onClose}>
      <form className="fields" onSubmit={submitting((form) => !actor.isBusy && onSubmit(form))}>
        <h2 id={id}>{title}</h2>
        {children}
        <Failure error={actor.error} />
        <div className="buttons end">
          <button type="button" onClick={() => dialog.current?.close()}>
            {dismiss}
          </button>
          {verb && (
            <button className={isDangerous ? 'danger' : 'primary'} aria-disabled={actor.isBusy}>
              {verb}
            </button>
          )}
        </div>
      </form>
    </dialog>
  );
}

/** `undefined` for a field that is empty. */
export function fieldOf(form: FormData, name: string): string | undefined {
  const value = form.get(name);
  return (typeof value === 'string' && value.trim()) || undefined;
}
