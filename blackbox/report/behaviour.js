// What the report does beyond showing: it enlarges pictures, and plays the video in step with the timeline.
/* global document */
{
  const all = (selector, root = document) => [...root.querySelectorAll(selector)];
  for (const image of all('img[data-same]')) image.src = document.getElementById(image.dataset.same).src;

  // A link into a child's timeline opens it.
  document.addEventListener('click', ({ target }) => {
    const folded = document.getElementById(target.closest('a')?.hash.slice(1))?.closest('.child');
    if (folded) folded.open = true;
  });

  const dialog = document.querySelector('dialog');
  const shots = all('button.shot img');
  let shown;
  const enlarge = (index) => {
    shown = Math.min(shots.length - 1, Math.max(0, index));
    dialog.firstElementChild.src = shots[shown].src;
    dialog.lastElementChild.textContent = `${shots[shown].alt}. Arrow keys move, Esc closes.`;
    if (!dialog.open) dialog.showModal();
  };
  shots.forEach((image, index) => image.parentElement.addEventListener('click', () => enlarge(index)));
  dialog.addEventListener('click', () => dialog.close());
  dialog.addEventListener('keydown', ({ key }) => enlarge(shown + ({ ArrowLeft: -1, ArrowRight: 1 }[key] ?? 0)));

  for (const video of all('video')) {
    const chapters = JSON.parse(video.dataset.chapters).map(([id, ms]) => ({
      row: document.getElementById(id),
      start: ms / 1000,
    }));
    for (const { row, start } of chapters.filter((chapter) => chapter.row)) {
      const button = row.querySelector('.seek');
      button.hidden = false;
      button.addEventListener('click', () => {
        video.currentTime = start + 0.001;
        video.scrollIntoView({ block: 'nearest' });
        video.play();
      });
    }
    video.addEventListener('timeupdate', () => {
      const row = chapters.findLast(({ start }) => start <= video.currentTime)?.row;
      for (const other of all('.step.now')) other.classList.remove('now');
      row?.classList.add('now');
      video.parentElement.querySelector('.playing').textContent = row?.querySelector('h3').textContent ?? '';
    });
    // Its first frame is often a machine that is still off, so it opens on the last picture of its timeline.
    const last = all('.shots img', video.closest('.beside')).at(-1);
    const telling = all('.failed .shots img', video.closest('.beside')).at(-1) ?? last;
    if (telling && all('video', video.closest('.beside')).length === 1) video.poster = telling.src;
  }
}
