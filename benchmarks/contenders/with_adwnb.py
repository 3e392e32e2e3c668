"""One conversation in adwnb, in the repository that is the current folder."""

import adwnb as adw

run = adw.start("Look around", approvals="auto", baseline=False)
adw.command(run, "/implement", "Look around")
