"""Runs, phases, replay and evidence."""
