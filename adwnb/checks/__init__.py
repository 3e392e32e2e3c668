"""Running a project's checks on a git tree."""
