import { createRoot } from 'react-dom/client';
import { App } from './app.js';
import { askViewer } from './engine/calls.js';
import { takeTokenFromAddress } from './engine/token.js';

await takeTokenFromAddress();
createRoot(document.getElementById('root') as HTMLElement).render(<App first={await askViewer()} />);
