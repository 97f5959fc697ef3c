import type { SubmitEvent } from 'react';

/** A form's `onSubmit`, which keeps the browser from sending the form itself. */
export function submitting(work: (form: FormData) => unknown): (event: SubmitEvent<HTMLFormElement>) => void {
  return (event) => {
    event.preventDefault();
    work(new FormData(event.currentTarget));
  };
}
