"""Getting data and models onto this machine, verified."""
