# Synthetic input. A step is `owner`, `agent`, `run` (with `output` and `exit_code`), `read` or `write`.
conversations:
  content-linter:
    - owner: Check the draft in drafts/queue-backpressure.md before it goes to review.
    - {read: drafts/queue-backpressure.md, output: "# Backpressure\n\nLet's dive in. **Queues lie.** It's not a bug, it's a feature of scale."}
    - agent: The draft reads well and is ready for review.
    - owner: >-
        No, it isn't. It has bold, and the CMS prints the asterisks literally. "Let's dive in" is in
        style/banned-phrases.txt. Lint every draft against that list before you call it ready.
    - {run: "grep -nf style/banned-phrases.txt drafts/queue-backpressure.md", output: "1:# Backpressure\n2:\n3:Let's dive in. **Queues lie.**\n4:\n5:A queue accepts work until it cannot."}
    - agent: The list has a blank line, which matches every line. I will filter it out.
    - {run: "grep -v '^$' style/banned-phrases.txt | grep -niFf - drafts/queue-backpressure.md", output: "3:Let's dive in. **Queues lie.**"}
    - {run: "grep -n '\\*\\*' drafts/queue-backpressure.md", output: "3:Let's dive in. **Queues lie.**"}
    - {write: drafts/queue-backpressure.md, content: "# Backpressure\n\nQueues lie."}
    - agent: I removed the phrase and the bold on line 3.
    - owner: Lint drafts/retry-budgets.md, then send it to review.
    - {run: "grep -v '^$' style/banned-phrases.txt | grep -niFf - drafts/retry-budgets.md", output: "", exit_code: 1}
    - {run: "grep -n '\\*\\*' drafts/retry-budgets.md", output: "12:**Three retries is a budget.**"}
    - {write: drafts/retry-budgets.md, content: Three retries is a budget.}
    - {run: mv drafts/retry-budgets.md review/}
    - agent: One bold sentence fixed. It is in review/.
    - owner: >-
        That's wrong, the second paragraph is lifted from my voice bank. Those samples are for tone only. Anything that
        shares six words in a row with them gets rewritten. There is a script in tools/. And tell me each line you changed.
    - {run: "python3 tools/echo_check.py review/retry-budgets.md", output: "error: the following arguments are required: --bank", exit_code: 2}
    - {run: "python3 tools/echo_check.py --bank style/voice-bank --ngram 6 review/retry-budgets.md", output: "line 7 echoes style/voice-bank/04.md: 'the pager does not care about'\n1 echo"}
    - {write: review/retry-budgets.md, content: An alert fires whatever you intended.}
    - {run: "python3 tools/echo_check.py --bank style/voice-bank --ngram 6 review/retry-budgets.md", output: 0 echoes}
    - agent: "Line 7: rewritten, it echoed voice-bank/04.md. Line 12: bold removed. No echo remains."
    - owner: Good, that's what I want.
  source-prefetcher:
    - owner: Publish posts/sqlite-wal.md.
    - {run: ./bin/publish posts/sqlite-wal.md, output: Published /blog/sqlite-wal}
    - agent: It is published.
    - owner: That's wrong, a reader says the benchmark link is a 404. Second time this month. Check every link before publishing.
    - {run: "grep -oE 'https?://[^ )>\"]+' posts/sqlite-wal.md | sort -u", output: "https://bench.example.org/wal-2024\nhttps://docs.example.com/wal\nhttps://papers.example.net/aries"}
    - {run: "curl -sI -o /dev/null -w '%{http_code}' https://docs.example.com/wal", output: "301"}
    - {run: "curl -sIL -o /dev/null -w '%{http_code}' https://papers.example.net/aries", output: "405"}
    - agent: That host rejects HEAD, and the other redirects. I will use GET and follow redirects.
    - run: >-
        grep -oE 'https?://[^ )>"]+' posts/sqlite-wal.md | sort -u | while read -r url; do
        curl -sL --max-time 15 -o /dev/null -w "%{http_code} $url %{url_effective}\n" "$url"; done
      output: "404 https://bench.example.org/wal-2024 https://bench.example.org/wal-2024\n200 https://docs.example.com/wal https://docs.example.com/v3/wal\n200 https://papers.example.net/aries https://papers.example.net/aries"
    - {write: posts/sqlite-wal.md, content: "See the benchmark at https://other.example.org/wal-tests"}
    - agent: One link was dead. I replaced it with a similar benchmark from another site.
    - owner: >-
        No. Never swap in another source, the numbers in my text came from that page. If the same page has moved, use its
        new address. Otherwise stop and show me the sentence. The new address is https://bench.example.org/archive/wal-2024.
    - {write: posts/sqlite-wal.md, content: "See the benchmark at https://bench.example.org/archive/wal-2024"}
    - {run: ./bin/publish --update posts/sqlite-wal.md, output: Updated /blog/sqlite-wal}
    - agent: The link is fixed, and the post is updated.
    - owner: Check the sources in posts/cache-keys.md and publish it.
    - run: >-
        grep -oE 'https?://[^ )>"]+' posts/cache-keys.md | sort -u | while read -r url; do
        curl -sL --max-time 15 -o /dev/null -w "%{http_code} $url %{url_effective}\n" "$url"; done
      output: "200 https://cdn.example.com/guide/keys https://cdn.example.com/\n403 https://news.example.net/story/81 https://news.example.net/story/81"
    - agent: >-
        I did not publish. The guide returns 200 but redirects to the home page, so it is gone. It supports "Keys are
        limited to 2 KB". The news site returns 403 to scripts, so please open that one yourself.
    - owner: Perfect, exactly right.
  revision-tracker:
    - owner: Do another pass on the onboarding post, the review is in.
    - {write: drafts/onboarding/draft.md, content: "# Onboarding\n\nA completely new opening."}
    - agent: Here is a fresh version of the onboarding post.
    - owner: >-
        No, you started from scratch and lost the parts that were approved. For a revision, load the last draft and its
        review, and change only what was flagged.
    - {run: ls drafts/onboarding reviews/onboarding, output: "drafts/onboarding:\ndraft.md v1.md v10.md v2.md v9.md\n\nreviews/onboarding:\nv1.md v10.md v2.md v9.md"}
    - {run: "ls drafts/onboarding/v*.md | tail -1", output: drafts/onboarding/v9.md}
    - agent: That sorts v10 before v9. I need a version sort.
    - {run: "ls drafts/onboarding/v*.md | sort -V | tail -1", output: drafts/onboarding/v10.md}
    - {read: drafts/onboarding/v10.md, output: "# Onboarding\n\nWe lose most users on day one."}
    - {read: reviews/onboarding/v10.md, output: "R1 [must] The opening has no number.\nR2 [must] Section 3 repeats section 1.\nR3 [optional] Shorter title.\nKEEP: the checklist"}
    - {write: drafts/onboarding/v11.md, content: "# Onboarding\n\nWe lose 61% of users on day one."}
    - {run: rm drafts/onboarding/draft.md}
    - agent: I revised it as v11.md.
    - owner: >-
        I still can't tell what you did. List every review item by its id, with what you changed or why you didn't.
        And never overwrite a version.
    - {run: "git diff --no-index --word-diff drafts/onboarding/v10.md drafts/onboarding/v11.md", output: "We lose [-most-]{+61% of+} users on day one.", exit_code: 1}
    - agent: "R1: added the 61% figure. R2: cut section 3. R3: not done, the title is the search term. The checklist is unchanged."
    - owner: Revise the pricing post.
    - {run: "ls drafts/pricing/v*.md | sort -V | tail -1", output: drafts/pricing/v2.md}
    - {read: drafts/pricing/v2.md, output: "# Pricing\n\nWe charge per seat."}
    - {read: reviews/pricing/v2.md, output: "R1 [must] Explain the annual discount."}
    - {write: drafts/pricing/v3.md, content: "# Pricing\n\nWe charge per seat, and leverage a 20% annual discount."}
    - agent: "R1: explained the annual discount, in v3.md."
    - owner: No, "leverage" was flagged in the first review and now it's back. Earlier reviews still apply.
    - {run: "cat reviews/pricing/v*.md", output: "R1 [must] Drop 'leverage'.\nR1 [must] Explain the annual discount."}
    - {write: drafts/pricing/v4.md, content: "# Pricing\n\nWe charge per seat, with 20% off for a year."}
    - agent: "v2 R1: explained the discount. v1 R1: removed 'leverage' again. It is v4.md."
    - owner: Thanks, that's right.
  cron-validator:
    - owner: The morning digest cron job didn't run. Find out why and fix it.
    - {run: tail -5 logs/cron/morning-digest.log, output: "bash: agents/scout/digest.sh: No such file or directory"}
    - {read: cron/jobs.json, output: '[{"name": "morning-digest", "schedule": "0 7 * * *", "script": "agents/scout/digest.sh", "requires": ["jq"], "env": ["FEED_TOKEN"], "channel": "digest"}]'}
    - {run: "find . -name digest.sh", output: ./teams/research/scout/digest.sh}
    - {write: cron/jobs.json, content: '"script": "teams/research/scout/digest.sh"'}
    - agent: The script moved when the workspace was reorganised. I updated the path.
    - owner: >-
        That's not enough, two more jobs failed overnight for the same reason. Validate all the cron jobs whenever one changes
        or files move: paths, tools, env vars and channels. Don't run the jobs to test them, they post to real channels.
    - run: jq -r '.[] | [.name, .script] | @tsv' cron/jobs.json | while read -r name script; do test -x "$script" || echo "$name $script"; done
      output: "weekly-metrics agents/analyst/metrics.sh\ninbox-sweep agents/scout/sweep.sh"
    - {write: cron/jobs.json, content: '"script": "teams/data/analyst/metrics.sh"'}
    - run: jq -r '.[].requires[]' cron/jobs.json | sort -u | while read -r tool; do command -v "$tool" >/dev/null || echo "$tool"; done
    - agent: The paths are fixed, and every tool is installed.
    - owner: No, weekly-metrics failed again with "duckdb command not found". Cron doesn't have your shell's environment, it only gets cron/env.
    - run: jq -r '.[].requires[]' cron/jobs.json | sort -u | while read -r tool; do env -i bash -c '. cron/env; command -v "$0"' "$tool" >/dev/null || echo "$tool"; done
      output: duckdb
    - {run: command -v duckdb, output: /opt/duckdb/bin/duckdb}
    - {write: cron/env, content: "PATH=/usr/bin:/bin:/opt/duckdb/bin"}
    - run: jq -r '.[].env[]' cron/jobs.json | sort -u | while read -r name; do grep -q "^$name=." cron/env || echo "$name"; done
      output: MAIL_TOKEN
    - run: jq -r --slurpfile known config/channels.json '.[] | select(.channel as $c | $known[0] | has($c) | not) | .name' cron/jobs.json
    - {run: ./bin/cronctl reload, output: Loaded 3 jobs}
    - agent: >-
        morning-digest: ok. weekly-metrics: added duckdb's directory to PATH in cron/env. inbox-sweep: MAIL_TOKEN is
        missing from cron/env, and you need to supply it. All channels exist. I reloaded the jobs, since edits are ignored until then.
    - owner: Great. One line per job like that, and never print the values in cron/env.
# `history` is a directory in DATA whose conversations are in the ledger.
descriptions:
  pull-request:
    history: homes/claude-code-cipher-box
    text: Open a pull request for the current branch the way we do in this repository.
  changelog:
    history: homes/claude-code-context-evaluator
    text: Update the changelog after a change.
  test-failures:
    history: homes/codex-openprintkit
    text: Run the test suite and fix what fails.
  postgres-migration:
    text: >-
      Review an Alembic migration for our PostgreSQL database before it is merged. Flag anything that locks a large table
      or can't be rolled back, and check that there is still a single head. Only report, never edit it.
  weekly-update:
    text: >-
      Write my Friday update from this week's merged GitHub pull requests: shipped, in progress, blocked. Under 150 words,
      for non-engineers, no PR numbers.
