import type { Command } from 'commander';
import { jobTodo } from '../operations/pilot/todo.js';
import { Invocation } from './invocation.js';
import { collect } from './options.js';

interface TodoOptions {
  add?: string[];
  doing?: string[];
  done?: string[];
  open?: string[];
  remove?: string[];
}

export function addPilotCommands(program: Command): void {
  program
    .command('todo <job>')
    .description("Show or edit a pilot's TODO list.")
    .option('--add <text>', 'add an item; each option may be repeated', collect)
    .option('--doing <id>', 'mark an item as under way', collect)
    .option('--done <id>', 'mark an item as done', collect)
    .option('--open <id>', 'mark an item as still to do', collect)
    .option('--remove <id>', 'remove an item', collect)
    .action((job_id: string, { add, remove, ...marks }: TodoOptions, command: Command) => {
      const update = Object.entries(marks).flatMap(([state, ids]) => ids.map((id) => ({ id, state })));
      return new Invocation(command).run(jobTodo, { job_id, add, update, remove });
    });
}
