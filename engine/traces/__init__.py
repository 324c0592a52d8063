"""Real Go programs: execution traces and schedtrace logs."""
