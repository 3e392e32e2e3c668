"""`feedback`."""

from contextlib import suppress

import typer

from adwnb.cli.options import HERE, Json, Repo, RunId
from adwnb.cli.printing import print_state
from adwnb.schema.errors import EXIT_CODES, Paused, Rejected


def feedback(run_id: RunId, repo: Repo = HERE, as_json: Json = False) -> None:
    """Have the builder act on new comments on a run's pull request, then verify and ship again."""
    from adwnb.engine.run import Run
    from adwnb.engine.start import open_run
    from adwnb.phases import address_review

    run = Run.made_ready(open_run(run_id, repo).session)
    with suppress(Paused, Rejected):
        address_review(run)
    state = run.state
    print_state(state, as_json)
    raise typer.Exit(EXIT_CODES.get(state.status, Rejected.exit_code))
