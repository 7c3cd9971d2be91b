"""Encoded tables, the kernel that scores them, and the scheduler that drives it."""
