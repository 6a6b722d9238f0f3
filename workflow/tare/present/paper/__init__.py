"""Tables, macros and the methods paragraph, for a paper."""
