"""Each user's inbox of notices. Call `core.notifications.inbox.notify` to add to it."""
