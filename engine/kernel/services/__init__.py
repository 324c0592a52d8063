"""What goroutines ask of the runtime."""
