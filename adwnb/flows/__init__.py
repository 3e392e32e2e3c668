"""Workflows as JSON. A flow is checked, and then compiled to a notebook, which is what runs."""
