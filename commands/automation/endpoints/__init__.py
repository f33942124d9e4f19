"""Published commands: public forms and incoming webhooks, which run a command as its publisher."""
