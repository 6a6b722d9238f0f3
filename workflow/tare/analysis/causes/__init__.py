"""The arms of `explain`, and what each says about a cause."""
