"""Turns a session and a view into a whole screen."""
