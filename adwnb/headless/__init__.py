"""Running notebooks with nobody at the cells."""
