import { Pencil, Plus, X } from 'lucide-react';
import { use, useState, type ReactNode } from 'react';
import type { JobView } from '../../../domain/dashboard/views.js';
import { TODO_LIMITS, type TodoEdit, type TodoItem } from '../../../domain/pilot/todo.js';
import { SeatContext, useActor } from '../engine/hooks.js';
import { submitting } from '../parts/form.js';
import { Failure } from '../parts/notices.js';
import { Panel } from './panels.js';

type Edit = (edit: TodoEdit) => Promise<boolean>;

export function Todo({ view: { job_id, pilot, takes_todo } }: { view: JobView }): ReactNode {
  const canEdit = use(SeatContext).mayWrite && takes_todo;
  const { act, error } = useActor();
  const items = pilot?.todo ?? [];
  if (!pilot || (!canEdit && items.length === 0)) return undefined;
  const edit: Edit = async (change) => (await act('job_todo', { job_id, ...change })) !== undefined;
  return (
    <Panel title="TODO" tally={`${items.filter(({ state }) => state === 'done').length} of ${items.length}`}>
      <ul className="todo">
        {items.map((item) => (
          <Item key={item.id} item={item} edit={canEdit ? edit : undefined} />
        ))}
      </ul>
      {canEdit && <TextForm label="Add a TODO" onSave={(text) => edit({ add: [text] })} />}
      <Failure error={error} />
    </Panel>
  );
}

function Item({ item: { id, text, state }, edit }: { item: TodoItem; edit?: Edit }): ReactNode {
  const [isEditing, setEditing] = useState(false);
  const reword = async (words: string): Promise<boolean> => {
    const isSaved = (await edit?.({ update: [{ id, text: words }] })) ?? false;
    setEditing(!isSaved);
    return isSaved;
  };
  if (isEditing && edit)
    return (
      <li onKeyDown={({ key }) => key === 'Escape' && setEditing(false)}>
        <TextForm label="Reword the TODO" initial={text} onSave={reword} />
      </li>
    );
  return (
    <li className={state}>
      <label className="tick grow">
        <input
          type="checkbox"
          checked={state === 'done'}
          disabled={!edit}
          onChange={({ target }) => void edit?.({ update: [{ id, state: target.checked ? 'done' : 'open' }] })}
        />
        <span>{text}</span>
      </label>
      {state === 'doing' && <span className="badge pilot">doing</span>}
      {edit && (
        <span className="edits">
          <button className="bare small" aria-label={`Reword: ${text}`} onClick={() => setEditing(true)}>
            <Pencil />
          </button>
          <button className="bare small" aria-label={`Remove: ${text}`} onClick={() => void edit({ remove: [id] })}>
            <X />
          </button>
        </span>
      )}
    </li>
  );
}

function TextForm({
  label,
  initial = '',
  onSave,
}: {
  label: string;
  initial?: string;
  onSave: (text: string) => Promise<boolean>;
}): ReactNode {
  const [text, setText] = useState(initial);
  const [isSaving, setSaving] = useState(false);
  const save = async (): Promise<void> => {
    if (isSaving || text.trim() === '') return;
    setSaving(true);
    if (await onSave(text.trim())) setText((typed) => (typed === text ? '' : typed));
    setSaving(false);
  };
  return (
    <form className="line grow" onSubmit={submitting(save)}>
      <input
        className="grow"
        aria-label={label}
        placeholder={label}
        autoFocus={initial !== ''}
        maxLength={TODO_LIMITS.length}
        value={text}
        onChange={({ target }) => setText(target.value)}
      />
      <button aria-label={initial ? 'Save' : 'Add'}>{initial ? 'Save' : <Plus />}</button>
    </form>
  );
}
