/// The index page's style and script. They are part of the page, which must work with no network.
enum IndexAssets {
  static var style: Markup {
    """
    :root { color-scheme: light dark; --page: #f6f7f9; --card: #fff; --line: #dfe3e8; --ink: #1b2027; --faint: #5d6774;
      --link: #0b5cd5; --bad: #b3261e; --bad-ground: #fdf1f0; --good: #17703a; --chip: #e9ecf1; }
    @media (prefers-color-scheme: dark) { :root { --page: #14171c; --card: #1d2229; --line: #303741; --ink: #e6e9ee;
      --faint: #9aa4b2; --link: #7db3ff; --bad: #ff9a91; --bad-ground: #2c1d1d; --good: #6fd394; --chip: #2b323c; } }
    * { box-sizing: border-box; }
    [hidden] { display: none !important; }
    body { max-width: 72rem; margin: 0 auto; padding: 1.5rem 1.25rem 3rem; background: var(--page); color: var(--ink);
      font: 15px/1.45 system-ui, sans-serif; overflow-wrap: anywhere; }
    header { display: flex; flex-wrap: wrap; gap: .75rem 2rem; align-items: center; justify-content: space-between; }
    header p, .note, small { margin: 0; color: var(--faint); }
    h1 { margin: 0; font-size: 1.5rem; }
    h2 { margin: 1.75rem 0 .6rem; font-size: 1rem; }
    main > .note { margin-top: 1.75rem; }
    form { flex: 0 1 22rem; }
    label { margin-left: auto; color: var(--faint); }
    summary { cursor: pointer; list-style: none; }
    details { flex: 1; min-width: 0; }
    details[open] summary { margin-bottom: .4rem; }
    .line { display: block; padding-left: .6rem; border-left: 2px solid var(--line); }
    input { width: 100%; }
    input, select { padding: .55rem .75rem; border: 1px solid var(--line); border-radius: 8px;
      background: var(--card); color: inherit; font: inherit; }
    a { color: var(--link); text-decoration: none; }
    a:hover { text-decoration: underline; }
    code { font: 13px/1.45 ui-monospace, Menlo, Consolas, monospace; }
    small { display: block; font-size: 12.5px; }
    .tag { padding: .1rem .5rem; border-radius: 1rem; background: var(--chip); color: var(--faint); font-size: 12px;
      font-weight: 500; vertical-align: middle; white-space: nowrap; }
    ul { margin: 0; padding: 0; list-style: none; }
    li { display: flex; gap: .75rem; padding: .5rem .75rem; background: var(--card); }
    li div { min-width: 0; }
    .requests:not(:empty) { max-height: 24rem; overflow-y: auto; border: 1px solid var(--line); border-radius: 8px; }
    .requests li + li { border-top: 1px solid var(--line); }
    .outcome { flex: 0 0 4.5rem; color: var(--good); font-size: 13px; font-weight: 600; line-height: 1.7; }
    .problem { background: var(--bad-ground); }
    .problem .outcome { color: var(--bad); }
    .fixtures { display: grid; gap: .5rem; grid-template-columns: repeat(auto-fill, minmax(min(20rem, 100%), 1fr)); }
    .fixtures li { align-items: center; padding: .5rem; border: 1px solid var(--line); border-radius: 8px; }
    img, .kind { flex: none; width: 3.5rem; height: 3.5rem; border-radius: 6px; background: var(--chip); }
    img { object-fit: contain; background: repeating-conic-gradient(#b9c0ca 0 25%, #d3d8df 0 50%) 0 0 / 14px 14px; }
    .fixtures code, .fixtures small { display: block; overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
    .kind { display: grid; place-items: center; color: var(--faint); font-size: 11px; font-weight: 600;
      text-transform: uppercase; }
    """
  }

  static var script: Markup {
    """
    const field = document.querySelector('input');
    function filter() {
      const words = field.value.toLowerCase().split(' ').filter(Boolean);
      for (const item of document.querySelectorAll('li')) {
        item.hidden = !words.every(word => item.dataset.search.toLowerCase().includes(word));
      }
      for (const section of document.querySelectorAll('section')) {
        section.hidden = words.length > 0 && !section.querySelector('li:not([hidden])');
      }
      document.getElementById('nothing').hidden = !!document.querySelector('section:not([hidden])');
      }
    field.addEventListener('input', () => {
      filter();
      // The server has left out what its own filter did not match.
      if (!field.value.trim() && field.defaultValue) field.form.submit();
    });

    const choice = document.querySelector('select');
    choice?.addEventListener('change', async () => {
      const reply = await fetch('/~control/scenario', { method: 'PUT', body: JSON.stringify({ name: choice.value || null }) });
      if (!reply.ok) alert((await reply.json()).error);
      location.reload();
    });

    const requests = document.getElementById('requests');
    let shown;
    async function refresh() {
      const latest = await fetch(requests.dataset.source + location.search).then(reply => reply.text(), () => shown);
      if (latest != shown) {
        const open = [...requests.querySelectorAll('[open]')].map(item => item.dataset.request);
        const top = requests.querySelector('ul').scrollTop;
        requests.innerHTML = shown = latest;
        for (const item of requests.querySelectorAll('details')) item.open = open.includes(item.dataset.request);
        requests.querySelector('ul').scrollTop = top;
        filter();
      }
      setTimeout(refresh, 1000);
    }
    setTimeout(refresh, 1000);
    """
  }
}
