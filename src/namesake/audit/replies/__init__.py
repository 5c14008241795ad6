"""How a written reply is read: where its answer is, what that says, and whether it refuses."""
