"""Records, evidence and site state: the code that knows the layout of results/."""
