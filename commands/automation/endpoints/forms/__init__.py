"""Public forms: what they ask for, and sending one."""
