# Takes each issue labelled `adwnb` to a pull request. Written by `adwnb init --github`.
name: adwnb

on:
  issues:
    types: [labeled]
  issue_comment:
    types: [created]
  schedule:
    - cron: "17 */6 * * *" # for what a cancelled job left, and to keep the run folders from expiring
  workflow_dispatch:

permissions: {}

jobs:
  watch:
    # This only saves minutes. adwnb itself checks who may decide.
    if: >-
      github.event_name == 'schedule' || github.event_name == 'workflow_dispatch' ||
      (github.event_name == 'issues' && github.event.label.name == 'adwnb') ||
      (github.event_name == 'issue_comment' && !github.event.issue.pull_request &&
      contains(github.event.comment.body, '/adwnb') && github.event.comment.user.type != 'Bot')
    runs-on: ubuntu-24.04
    timeout-minutes: 130
    # Each job looks at every issue, so nothing is lost when GitHub drops one from the queue.
    concurrency:
      group: adwnb
      cancel-in-progress: false
    permissions:
      actions: read # the last job's run folders
      contents: write # the branch
      issues: write # the comments
      pull-requests: write
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # a paused run needs the commit that it began at
          persist-credentials: false

      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"

      - name: Install the sandbox
        # Ubuntu denies user namespaces to bubblewrap unless it is told otherwise.
        run: |
          sudo apt-get update -qq
          sudo apt-get install -y -qq bubblewrap
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0

      - name: Install adwnb
        env:
          # adwnb is not on PyPI. SET THE REPOSITORY VARIABLE ADWNB_SOURCE to git+https://HOST/OWNER/REPO@COMMIT,
          # or to the URL of a wheel, unless a source already stands here.
          ADWNB_SOURCE: ${{ vars.ADWNB_SOURCE || '%SOURCE%' }}
        run: |
          if [[ "$ADWNB_SOURCE" != *://* ]]; then
            echo "::error::Set the repository variable ADWNB_SOURCE to the URL that pip installs adwnb from."
            exit 2
          fi
          python -m venv "$RUNNER_TEMP/adwnb"
          "$RUNNER_TEMP/adwnb/bin/pip" install --quiet "adwnb @ $ADWNB_SOURCE"

      # INSTALL WHAT YOUR CHECKS NEED HERE, as your own CI does.

      - name: Restore the run folders
        id: restore
        env:
          GH_TOKEN: ${{ github.token }}
          RUNS: "%RUNS%"
        # A run folder holds a notebook that is executed, so a fork's artifact of the same name must not be taken.
        run: |
          job=$(gh api "repos/$GITHUB_REPOSITORY/actions/artifacts?name=adwnb-runs&per_page=100" --paginate --jq '
            .artifacts[] | select(.expired | not)
            | select(.workflow_run.head_repository_id == .workflow_run.repository_id)
            | "\(.created_at) \(.workflow_run.id)"' | sort | tail -n 1 | cut -d " " -f 2)
          mkdir -p "$RUNS"
          if [[ -n "$job" ]]; then
            gh run download "$job" --repo "$GITHUB_REPOSITORY" --name adwnb-runs --dir "$RUNNER_TEMP/restored"
            tar -xzf "$RUNNER_TEMP/restored/runs.tgz" -C "$RUNS"
          fi

      - name: Work on the issues
        timeout-minutes: 120 # less than the job's, which leaves time to keep the run folders
        env:
          GITHUB_TOKEN: ${{ github.token }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          OPENAI_BASE_URL: ${{ vars.OPENAI_BASE_URL }}
        run: |
          "$RUNNER_TEMP/adwnb/bin/adwnb" watch --label adwnb --once

      - name: Pack the run folders
        id: pack
        if: always() && steps.restore.outcome == 'success'
        env:
          RUNS: "%RUNS%"
        # 1 means that a file changed meanwhile, as after a timeout, and a journal survives that.
        run: tar -czf "$RUNNER_TEMP/runs.tgz" -C "$RUNS" . || [[ $? == 1 ]]

      - name: Keep the run folders
        if: always() && steps.pack.outcome == 'success'
        uses: actions/upload-artifact@v4
        with:
          name: adwnb-runs
          path: ${{ runner.temp }}/runs.tgz
          retention-days: 14
          overwrite: true
