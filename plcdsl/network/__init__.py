"""A syntax tree to a checked netlist, through `names`, `schedules`, `values`, `data`, `elements` and `experiments`."""
