"""Keeps a small bank at work on a real `up` while things fail around it, then audits it."""
