"""Email: what a mail is, and handing one to the SMTP server. `chatrooms.jobs.mail` queues and delivers it."""
