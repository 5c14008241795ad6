"""What epoch 0 shows under many random heads, of which a checkpoint has one."""
