"""The history of runs: dataframes, answers and the report."""
