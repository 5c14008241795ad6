"""The mediation engine: run a pair of inputs, and patch one run from the other."""
