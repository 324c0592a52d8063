"""What each thread does next, and the event loop."""
