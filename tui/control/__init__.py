"""What each command does. Every key, click and form ends up as one."""
