"""Which TuneD profile the Node Tuning Operator gives a node, and what follows from it."""
