#!/bin/sh
# Stands for a long installer. Running it twice would be seen: it adds a line to ~/runs each time.
set -e
echo install >>"$HOME/runs"
for part in 1 2 3 4 5 6 7 8 9 10 11 12; do
  echo "unpacking part $part of 12"
  sleep 1
done
printf '#!/bin/sh\necho "Acme 2.0"\n' | sudo tee /usr/local/bin/acme >/dev/null
sudo chmod +x /usr/local/bin/acme
echo "Acme is installed"
