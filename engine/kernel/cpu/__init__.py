"""Linux and the hardware: threads on cores. Go sees none of this."""
