// The TODO list changes only by edits that name their items, so that a pilot and an operator never overwrite each other.

export const TODO_STATES = ['open', 'doing', 'done'] as const;
export const TODO_LIMITS = { items: 100, length: 300 };

export interface TodoItem {
  id: number;
  text: string;
  state: (typeof TODO_STATES)[number];
}

export interface TodoEdit {
  add?: string[];
  update?: (Pick<TodoItem, 'id'> & Partial<TodoItem>)[];
  remove?: number[];
}

export interface TodoList {
  items: TodoItem[];
  /** An id is never used twice. */
  last_id: number;
}

export function applyEdit(list: TodoList, { add = [], update = [], remove = [] }: TodoEdit): void {
  for (const { id, text, state } of update) {
    const item = list.items.find((each) => each.id === id);
    if (item) Object.assign(item, { text: text ?? item.text, state: state ?? item.state });
  }
  list.items = list.items.filter(({ id }) => !remove.includes(id));
  for (const text of add.slice(0, TODO_LIMITS.items - list.items.length))
    list.items.push({ id: ++list.last_id, text, state: 'open' });
}

/** Why the edit cannot be applied, if it cannot. */
export function editProblem({ items }: TodoList, { add = [], update = [], remove = [] }: TodoEdit): string | undefined {
  const ids = items.map(({ id }) => id);
  const unknown = [...update.map(({ id }) => id), ...remove].find((id) => !ids.includes(id));
  if (unknown !== undefined) return `The TODO list has no item ${unknown}. Its ids are: ${ids.join(', ') || 'none'}.`;
  return items.length + add.length - new Set(remove).size > TODO_LIMITS.items
    ? `The TODO list is limited to ${TODO_LIMITS.items} items. Remove some that are done.`
    : undefined;
}

export function formatTodo(items: TodoItem[]): string[] {
  return items.map(({ id, state, text }) => `${id}. [${state}] ${text}`);
}
