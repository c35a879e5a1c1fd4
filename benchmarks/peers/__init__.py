"""What a user would pick instead: a one-hidden-layer ReLU network in each well-known library."""
