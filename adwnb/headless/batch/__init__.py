"""Many tasks, each a run of one notebook, on this machine or a dask cluster."""
