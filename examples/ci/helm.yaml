# Copy to .github/workflows/gitsync.yaml. It reviews what a Helm chart renders, and needs no cluster credentials.
name: gitsync

on: pull_request

permissions:
  contents: read
  pull-requests: write # the comment
  statuses: write # gitsync/review

# Otherwise the job for an older push could finish last and overwrite the comment.
concurrency:
  group: gitsync-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  review:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # the review starts from the merge base
          persist-credentials: false

      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"

      # Put your copy of gitsync here. The package of that name on PyPI is another project.
      - run: pip install "gitsync @ git+https://git.example.com/platform/gitsync.git@v0.1.0"

      - uses: azure/setup-helm@v4

      - name: Render both sides
        env:
          CHART: chart # the chart's folder
        run: |
          git worktree add --detach "$RUNNER_TEMP/base" "$(git merge-base "origin/$GITHUB_BASE_REF" HEAD)"
          # Give helm the release name, namespace and values that the real release has.
          render() { if [ -d "$1/$CHART" ]; then helm template tuning "$1/$CHART" --dependency-update; fi; }
          render "$RUNNER_TEMP/base" > "$RUNNER_TEMP/before.yaml"
          render . > "$RUNNER_TEMP/after.yaml"

      # For node names and counts, add --snapshot with the output of `gitsync snapshot`.
      - name: Review
        if: github.event.pull_request.head.repo.full_name == github.repository
        env:
          GITHUB_TOKEN: ${{ secrets.GITHUB_TOKEN }}
        run: gitsync review --before "$RUNNER_TEMP/before.yaml" --after "$RUNNER_TEMP/after.yaml"

      # A fork's token cannot comment, so the report goes to the job's summary. Exit code 1 means changes.
      - name: Review a fork
        if: github.event.pull_request.head.repo.full_name != github.repository
        run: |
          gitsync diff --before "$RUNNER_TEMP/before.yaml" --after "$RUNNER_TEMP/after.yaml" -o markdown \
            >> "$GITHUB_STEP_SUMMARY" || [ $? = 1 ]
