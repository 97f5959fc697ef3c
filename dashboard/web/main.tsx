import { createRoot } from 'react-dom/client';
import { App } from './app.js';
import { takeTokenFromAddress } from './engine/token.js';

await takeTokenFromAddress();
createRoot(document.getElementById('root') as HTMLElement).render(<App />);
