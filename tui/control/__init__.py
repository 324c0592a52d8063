"""Commands. Every key, click and form ends up as one."""
