"""Run queues, and the moves that bind Gs, Ms and Ps."""
