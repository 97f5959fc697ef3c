import { useState, type ReactNode } from 'react';
import { keepToken, token } from './engine/token.js';
import { submitting } from './parts/form.js';
import { Notice } from './parts/notices.js';
import { useTitle } from './route.js';
import { Brand } from './top-bar.js';

export function SignIn({ why }: { why: string }): ReactNode {
  const [typed, setTyped] = useState('');
  useTitle('Sign in');
  const signIn = (): void => {
    keepToken(typed.trim());
    location.reload();
  };
  return (
    <main className="sign-in">
      <form className="card fields" onSubmit={submitting(signIn)}>
        <Brand />
        <h1>The dashboard needs a token</h1>
        <p>
          On the engine’s host, run <code>checkride dashboard</code>. Or paste a token that you were given.
        </p>
        {token() && <Notice tone="bad">{why}</Notice>}
        <label>
          Token
          <input
            type="password"
            autoComplete="off"
            required
            value={typed}
            onChange={({ target }) => setTyped(target.value)}
          />
        </label>
        <button className="primary">Sign in</button>
      </form>
    </main>
  );
}
