# Skills that redo the job of a real skill in other words, to plant as duplicates; model-written and model-labelled.
tuning:
  - of: 1password
    name: vault-secrets-cli
    description: "Fetch passwords and API tokens from 1Password with the op command. Covers first-time setup, sign-in and handing secrets to a program."
    body: |
      # Secrets from the vault
      - Make sure `op` is installed and the unlocked desktop app allows CLI access.
      - Keep one tmux session open for the whole job, or each call will ask for authorisation again.
      - Authenticate with `op signin`; `op whoami` tells you whether it took.
      - Someone with several accounts has to pick one through `--account`.
      - Give values to a process with `op run`, and fill config templates with `op inject`.
      - A secret's value must stay out of the transcript.
  - of: blogwatcher
    name: feed-check
    description: "Find out what is new on the sites the user follows. Keeps a subscription list and remembers which posts have been seen."
    body: |
      # What's new in my feeds
      The `blogwatcher` program polls RSS and Atom sources and stores unread state.
      1. Subscribe by giving its `add` subcommand a label and the site's address.
      2. Refresh everything with `scan`, which reports a count per source.
      3. Show the headlines through `articles` and summarise them for the user.
      4. Tick off one post with `read`, or clear the backlog with `read-all`.
      To review or prune subscriptions there are `blogs` and `remove`.
  - of: github
    name: gh-cli-helper
    description: "Work with GitHub issues, pull requests and CI runs through the gh CLI, dropping to gh api for anything else."
    body: |
      # gh from the terminal
      Outside a checkout, name the repository with `--repo`.
      - To learn whether a PR is green, ask `gh pr checks`.
      - Find the broken workflow in `gh run list`, then open it using `gh run view`.
      - Adding `--log-failed` trims the output to the steps that broke.
      - When scripting, request fields via `--json` and shape them via `--jq`.
      - Endpoints lacking a subcommand are reachable through `gh api`.
  - of: openai-whisper-api
    name: speech-to-text
    description: "Turn a voice memo or meeting recording into written text by uploading it to OpenAI's hosted Whisper model."
    body: |
      # Recordings into text
      You need `OPENAI_API_KEY` in the environment.
      1. Send the file (m4a, ogg, mp3) to the transcriptions endpoint with curl.
      2. Choose `whisper-1` as the model.
      3. State the language if you know it, since detection stumbles on short clips.
      4. Put unusual names in the prompt field so they are spelled properly.
      5. Save a text file beside the recording, or JSON when a script will consume it.
  - of: trello
    name: kanban-cards
    description: "Look at and update the team's Trello board: add tasks, shift them between columns and leave comments."
    body: |
      # Kanban upkeep
      Each REST call carries `TRELLO_API_KEY` and `TRELLO_TOKEN` as query parameters.
      Things are addressed by id, so look up the board, then its lists, then their cards.
      - New task: POST to the cards resource with `idList` and a name.
      - Progress: PUT a different `idList` on the card.
      - Discussion: POST text to the card's comment action.
      Make requests with curl and cut the replies down using jq.
  - of: systematic-debugging
    name: root-cause-first
    description: "A disciplined way to handle a bug or failing test. Establish why it happens before changing any code."
    body: |
      # Find the cause, then repair it
      Guessing feels quick and usually costs the afternoon.
      1. Read the whole error and stack trace, and get a dependable reproduction.
      2. Look at what changed lately, and follow the bad value back to its origin.
      3. Compare against similar code that behaves.
      4. State one hypothesis and probe it with the smallest experiment.
      5. Capture the bug in a test, then correct the root cause.
      After three unsuccessful fixes, step back and question the design.
  - of: using-git-worktrees
    name: isolated-checkout
    description: "Give a piece of feature work its own git worktree so that the user's current branch and files stay untouched."
    body: |
      # A separate checkout per task
      - See whether this directory is a linked worktree already; a submodule can look like one.
      - Get the user's agreement before making another.
      - If the harness offers its own worktree command, that comes first.
      - Otherwise run `git worktree add` with a new branch, in a folder git ignores.
      - Install dependencies there.
      - Run the suite once so you know the baseline is clean.
  - of: verification-before-completion
    name: prove-it-works
    description: "Stops you from reporting success on faith. Applies whenever you are about to tell someone a job is done, or to commit it."
    body: |
      # Show the proof
      For each thing you intend to assert, pick the command that would demonstrate it.
      Run that command now and in full; a result from before your last edit is stale.
      Look at the exit status and the number of failures.
      A clean lint says nothing about the build, and a subagent's word is no substitute for its diff.
      If you catch yourself typing "should work", you have not checked.
      Report what you saw, with the output, even when it is bad news.
  - of: dispatching-parallel-agents
    name: fan-out-work
    description: "Split several unrelated problems among subagents that run at the same time, then combine what they return."
    body: |
      # Fan out, gather in
      Suitable when, say, three test files fail for separate reasons.
      1. Group the failures by subsystem and confirm the groups share no state.
      2. Write each agent a self-contained brief with scope, error text, limits and the report you expect.
      3. Start them all together.
      4. Read the summaries and look for overlapping edits.
      5. Finish with the entire test suite.
      Problems that may have one common cause belong with a single investigator.
  - of: async-python-patterns
    name: asyncio-guide
    description: "Write concurrent Python with asyncio and async/await. For I/O-bound services, scrapers and APIs that must not block."
    body: |
      # asyncio in practice
      - Enter the event loop once, through `asyncio.run`.
      - A coroutine does nothing until awaited or wrapped in a task.
      - Overlap independent calls with `gather`, and bound them with a semaphore.
      - Put a timeout on each network wait.
      - Blocking calls stall every task, so push them to a thread.
      - Tidy up on `CancelledError` and raise it again.
      - Cover the result with pytest-asyncio.
  - of: changelog-automation
    name: release-notes-from-commits
    description: "Produce a CHANGELOG and release notes out of git history, and choose the next version number from it."
    body: |
      # Notes that write themselves
      Have the team use Conventional Commits, enforced by commitlint.
      A `fix` bumps the patch, a `feat` the minor, and a breaking change the major.
      Let semantic-release or git-cliff build the entries in CI when a tag is cut.
      Sort them under Added, Changed, Fixed and Removed, as Keep a Changelog suggests.
      Link each line to its pull request.
      Anything incompatible gets upgrade instructions near the top.
  - of: gdpr-data-handling
    name: eu-privacy-engineering
    description: "Build features that touch personal information about people in Europe so they satisfy the GDPR, from consent records to erasure requests."
    body: |
      # Privacy for European users
      - Record a lawful basis for each purpose you process data for.
      - Collect the minimum, and treat health or biometric fields as special category.
      - Consent is opt-in, per purpose, timestamped and easy to withdraw.
      - Provide access, correction, deletion and export, answered inside a month.
      - Give each table a retention period, then purge or anonymise.
      - Be ready to tell the regulator of a breach in 72 hours.
  - of: prometheus-configuration
    name: metrics-scraping-setup
    description: "Stand up a Prometheus server that scrapes your services and hosts, keeps the time series and raises alerts."
    body: |
      # Getting metrics flowing
      1. Declare scrape jobs and intervals in `prometheus.yml`.
      2. On Kubernetes, rely on service discovery plus relabeling; static targets suit fixed hosts.
      3. Precompute costly PromQL as recording rules.
      4. Write alert rules and send them to Alertmanager.
      5. Size retention to the disk, adding Thanos for long history.
      6. Check files with `promtool`, and inspect the targets page when data is missing.
  - of: saga-orchestration
    name: compensating-workflows
    description: "Keep a business operation consistent when it crosses several microservices and no single transaction can cover it."
    body: |
      # Undoing work across services
      Model the operation as a saga: reserve stock, charge the card, book shipping.
      Pair every step with a compensation, and on failure run those in reverse.
      A central orchestrator is easier to follow; choreography through events couples less.
      Persist progress so that a restart resumes instead of repeating.
      Messages get redelivered, so handlers have to be idempotent.
      Give steps their own deadlines, and watch the dead-letter queue for stuck instances.
  - of: go-concurrency-patterns
    name: goroutines-and-channels
    description: "Concurrent Go done safely: worker pools, pipelines, context cancellation and hunting data races."
    body: |
      # Concurrency in Go
      - Know how a goroutine will exit before you start it.
      - Pass `context.Context` down and select on its Done channel.
      - Only the sending side closes a channel.
      - Cap parallelism with a worker pool; merge results by fan-in.
      - Wait using `sync.WaitGroup`, or errgroup when errors matter.
      - Guard shared maps with a mutex, and test under `-race`.
  - of: ab-testing
    name: split-test-planner
    description: "Design a controlled experiment comparing two versions of a page or flow, and judge whether the winner is real."
    body: |
      # Planning a split test
      1. Write the hypothesis: the change, the expected effect and your reason.
      2. Alter a single element between control and variant.
      3. Name one deciding metric plus guardrails.
      4. Derive the sample size from the baseline rate and the smallest lift worth having.
      5. Resist peeking; stop when the planned sample is in.
      6. Report significance and the interval, and log the lesson whichever side won.
  - of: churn-prevention
    name: keep-subscribers
    description: "Lose fewer paying members, both those who choose to leave and those whose card stops working."
    body: |
      # Holding on to subscribers
      Ask one question about the reason when someone starts cancelling.
      Answer with a fitting save offer: a discount for cost, a pause for low use, a smaller plan for overbuying.
      Leave the exit plainly visible.
      Track falling logins in a health score and get in touch early.
      For declined payments, combine expiry warnings, timed retries and dunning messages.
      Follow save rate and recovery rate by cohort.
  - of: schema
    name: rich-results-markup
    description: "Add or repair JSON-LD structured data so that Google can show rich results for a page."
    body: |
      # Marking up pages
      - Choose the schema.org type that fits: Product, Article, Organization, FAQPage or BreadcrumbList.
      - Fill in all required properties before optional ones.
      - Describe only what a visitor can really see.
      - Join several entities under `@graph`.
      - Render the script on the server for React sites.
      - Run the Rich Results Test, then watch Search Console for errors.
  - of: aso
    name: store-listing-review
    description: "Grade a mobile app's Google Play or App Store page and recommend changes that lift ranking and installs."
    body: |
      # Reviewing a store page
      1. Pull up the live listing and note which store it is.
      2. Check the title and subtitle for search terms and length.
      3. Apple reads a hidden keyword field, whereas Google reads the long description.
      4. Judge the icon, opening screenshots and preview clip.
      5. Weigh ratings, review replies and update recency, allowing for how famous the brand is.
      6. Score each area, compare with two rivals and list fixes by impact.
  - of: sms
    name: text-message-campaigns
    description: "Plan marketing texts for a shop or app, including cart reminders, welcome messages and promotions, within carrier and consent rules."
    body: |
      # Texting customers
      - Obtain written opt-in first, as the TCPA demands, and honour STOP at once.
      - Register for A2P 10DLC, or use a toll-free number or short code.
      - Respect quiet hours where the recipient lives.
      - Name the brand, include a single link and aim for one 160-character segment.
      - Build welcome and abandoned cart flows before any broadcast.
      - Watch opt-outs and revenue per send.
fresh:
  - of: camsnap
    name: ip-camera-grab
    description: "Take a still or a short recording from a networked security camera over RTSP or ONVIF."
    body: |
      # Looking through a camera
      Everything goes through `camsnap`, which depends on ffmpeg.
      - Locate devices on the network with `discover`.
      - Register each under a nickname with `add`, supplying host and login.
      - `snap` writes one JPEG; `clip` records for the duration you give.
      - `watch` runs an action when motion passes a threshold.
      If a stream will not open, try `doctor`, and record a couple of seconds before attempting more.
  - of: himalaya
    name: terminal-mailbox
    description: "Read, search, answer and file the user's mail without leaving the shell."
    body: |
      # Mail in the shell
      The client is `himalaya`, which fetches over IMAP and sends over SMTP.
      Accounts live in its TOML config; have the password come from a keyring or command.
      List envelopes in a folder to get ids, then read the message you want.
      Replies and forwards start from a template, with attachments expressed in MML.
      Move, flag or delete by id, remembering that ids belong to a folder.
      Select another mailbox with `--account`, and ask for JSON when parsing.
  - of: notion
    name: workspace-wiki-api
    description: "Create, query and edit Notion pages, databases and blocks over its HTTP API."
    body: |
      # Talking to Notion
      1. Make an integration and keep its token private.
      2. Connect the relevant pages to it, or they will appear not to exist.
      3. Send the bearer token and a `Notion-Version` header on each call.
      4. Use search to turn a title into an id.
      5. Query a database, now termed a data source, with filters and sorts.
      6. Change properties by PATCH, and add content by appending child blocks.
  - of: apple-notes
    name: mac-notes-capture
    description: "Jot something down in the Notes app on a Mac, or find and reorganise what is already there."
    body: |
      # Notes.app by command line
      This relies on the `memo` tool, and macOS must allow it Automation control.
      - Bare `memo notes` prints everything; `-f` narrows to a folder and `-s` searches loosely.
      - `-a` starts a new note.
      - `-e`, `-m` and `-d` edit, move and delete after showing a picker, so they need a real terminal.
      - `-ex` writes a note out as Markdown or HTML.
      Notes holding pictures or files cannot be altered this way.
  - of: songsee
    name: audio-spectrum-plots
    description: "Draw a picture of a sound file's frequency content, with optional panels for pitch, tempo and loudness."
    body: |
      # Seeing a track
      Hand a WAV or MP3 to `songsee` and you get a spectrogram; anything more exotic needs ffmpeg.
      - Ask for extra views, such as mel, chroma or MFCC, through `--viz`; they are tiled together.
      - Zoom in on a passage with `--start` and `--duration`.
      - Trade time detail for frequency detail by changing the FFT window and hop.
      - Pick a colour map with `--style`.
      - Save as PNG or JPEG at whatever dimensions suit.
  - of: test-driven-development
    name: red-green-loop
    description: "Build features and fix bugs test-first: a failing test, just enough code, then a clean-up."
    body: |
      # Test first
      1. Red: express one behaviour as a small test.
      2. Run it and confirm that it fails because the behaviour is missing.
      3. Green: add the least code that satisfies it.
      4. Run everything again.
      5. Refactor while the suite stays green.
      Implementation written ahead of its test gets thrown away and redone.
      Favour real objects over mocks, and begin each bug fix with a reproducing test.
  - of: writing-plans
    name: spec-to-task-list
    description: "Turn agreed requirements into a step-by-step implementation document that a developer new to the repository could follow unaided."
    body: |
      # From spec to steps
      Open with the goal, the architecture and the stack.
      List the files to be added or changed and the job of each.
      Cut the work into tasks that can be tested separately, made of steps a few minutes long.
      Spell out exact paths, real code, commands and expected output; no placeholders.
      Order each task as failing test, implementation, passing test, commit.
      Check the plan against the spec for gaps, and save it as dated Markdown.
  - of: receiving-code-review
    name: handle-pr-comments
    description: "How to respond when a reviewer comments on your change: check each suggestion on its merits before acting, and disagree when it is wrong."
    body: |
      # Answering a review
      - Take in all the comments before touching anything.
      - Get ambiguous ones explained first, since they may affect the rest.
      - Test each claim against the actual code.
      - Object, with evidence, to advice that breaks something or adds an unused feature.
      - Skip flattery and thanks; say what you changed.
      - Apply fixes singly, blockers first, running tests between them.
  - of: finishing-a-development-branch
    name: wrap-up-branch
    description: "Close out a completed feature branch by merging it, opening a pull request or leaving it for later."
    body: |
      # Landing the work
      1. Run all the tests, and go no further while any is red.
      2. Work out which branch this one came from and whether you are in a worktree.
      3. Let the user choose between a local merge, a pushed PR and keeping things as they are.
      4. After a merge, test the combined result.
      5. Remove the merged branch, and the worktree if you made it.
      Throwing work away needs explicit confirmation.
  - of: bats-testing-patterns
    name: shell-script-tests
    description: "Unit-test Bash scripts with Bats, including fixtures, stubbed commands and running the suite in CI."
    body: |
      # Testing shell code
      - Put cases in `.bats` files, one behaviour per `@test`.
      - Invoke the script through `run`, then assert on `$status` and `$output`.
      - Make a scratch directory in `setup` and drop it in `teardown`.
      - Fake external programs by putting stubs early on PATH.
      - Share helpers with `load`.
      - Exercise bad arguments and missing files as well, and emit TAP for the pipeline.
  - of: dbt-transformation-patterns
    name: warehouse-modelling
    description: "Organise SQL transformations in a dbt project, from raw sources to tested, documented tables that analysts can trust."
    body: |
      # Layering a dbt project
      Declare sources, with freshness checks.
      Staging models (`stg_`) only rename and cast, one per source table.
      Joins and business logic go in the intermediate layer.
      Marts expose `dim_` and `fct_` tables.
      Link models with `ref`, and move repeated SQL into macros.
      Test keys for uniqueness and nulls, and describe columns in YAML.
      Make big tables incremental with a unique key.
  - of: helm-chart-scaffolding
    name: package-k8s-app
    description: "Wrap a Kubernetes application in a reusable Helm chart with templates and per-environment values."
    body: |
      # Making a chart
      1. Start from `helm create` and delete what you do not need.
      2. Set the chart and app versions in `Chart.yaml`, pinning dependencies.
      3. Expose image, replicas and resources in a commented `values.yaml`.
      4. Keep names and labels in `_helpers.tpl`.
      5. Add an override file for staging and another for production.
      6. Check with `helm lint` and `helm template`, then package and publish.
  - of: rag-implementation
    name: chat-with-documents
    description: "Make a language model answer from your own files by looking up relevant passages first and citing them."
    body: |
      # Grounded answers
      Split the documents into overlapping chunks and keep their metadata.
      Embed them and load a vector store such as pgvector, Chroma or Pinecone.
      At question time, blend semantic search with BM25.
      Rerank the candidates using a cross-encoder.
      Put the best few in the prompt, and require citations or an admission of not knowing.
      Evaluate retrieval separately from the generated answer.
  - of: stripe-integration
    name: accept-card-payments
    description: "Take one-off and recurring payments with Stripe, covering hosted checkout, webhooks and refunds."
    body: |
      # Getting paid through Stripe
      - Default to a Checkout Session; use Payment Intents with Elements for a bespoke form.
      - Card numbers stay off your servers, which keeps PCI scope small.
      - Store the customer id against your user, and model plans as products and prices.
      - Fulfil orders from webhooks, verifying signatures and tolerating repeats.
      - Offer the billing portal for subscription changes.
      - Rehearse declines and 3D Secure with test cards.
  - of: python-packaging
    name: ship-python-library
    description: "Get a Python library or command-line tool into installable shape and release it."
    body: |
      # From folder to wheel
      1. Place the code in a `src` layout.
      2. Describe metadata and dependencies in `pyproject.toml`.
      3. Choose a build backend, for instance hatchling or setuptools.
      4. Declare console entry points and any data files.
      5. Build the wheel and sdist, and try them in an empty virtual environment.
      6. Upload with twine, to the test index first and PyPI afterwards.
  - of: cold-email
    name: outbound-first-touch
    description: "Draft short sales emails to business prospects who do not know you, along with the follow-ups, so that more of them answer."
    body: |
      # Writing to strangers
      - Sound like a colleague in their field.
      - Open on something you noticed about them that ties to the problem you solve.
      - Offer one piece of proof.
      - Close with an easy question instead of a meeting request.
      - Keep the subject brief, plain and lower-case.
      - Send three or four follow-ups at widening gaps, each with a new angle, ending on a polite goodbye.
  - of: pricing
    name: what-to-charge
    description: "Decide how much a software product should cost, what unit to bill by and what goes in each plan."
    body: |
      # Setting the price
      Begin with the worth to the customer and their next best option; your costs are only a floor.
      Choose a value metric that grows with their success, such as seats or usage.
      Arrange three tiers and steer people toward the middle.
      Gauge willingness to pay with a Van Westendorp survey, and rank features by MaxDiff.
      Discount annual billing.
      When nobody ever objects, raise prices, with notice or grandfathering for current accounts.
  - of: programmatic-seo
    name: templated-landing-pages
    description: "Generate hundreds of search-targeted pages from a dataset and a template, such as one per city or integration, without producing thin content."
    body: |
      # Many pages, one template
      1. Find a repeating query pattern and confirm there is demand across it.
      2. Source the data; your own is hardest to copy.
      3. Design the template so every page says something the others do not.
      4. Host them in subfolders, linked hub-and-spoke.
      5. Submit segmented sitemaps and noindex the weak variants.
      6. Monitor indexation, rankings and cannibalisation.
  - of: referrals
    name: tell-a-friend-program
    description: "Design a scheme that rewards customers or affiliates for bringing in new buyers."
    body: |
      # Growth by recommendation
      - Decide whether you are recruiting happy users or commission-earning affiliates.
      - Ask just after a moment of success.
      - Make sharing a single tap with a personal link or code.
      - Reward both sides, at a cost well under your usual CAC.
      - Block self-referral, and pay out once the refund window shuts.
      - Measure participation, conversion of invitees and their lifetime value.
  - of: revops
    name: lead-handoff-process
    description: "Define how leads are scored, routed and passed from marketing to sales, and keep the CRM pipeline honest."
    body: |
      # From lead to deal
      Treat the CRM as the one record everybody trusts.
      Get both teams to sign off on what MQL and SQL mean.
      Score on fit and engagement, subtracting for bad signs.
      Route by territory or round-robin, with a fallback owner.
      Set an SLA for first contact and escalate misses.
      Give pipeline stages exit criteria, flag stale deals, and report conversion between stages.
