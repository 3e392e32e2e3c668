"""Reading a run back for a person. Nothing here changes one."""
