"""What the app remembers: the run (session) and how it is being looked at (view)."""
