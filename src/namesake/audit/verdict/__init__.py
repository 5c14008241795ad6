"""Step 5, the verdict: pass, fail or undecided, with its reasons and objections."""
