"""What operators and integrators use to watch, describe and save an installation."""
