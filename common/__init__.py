"""What every app needs and none owns: the clock, refusals, locks and waking workers."""
