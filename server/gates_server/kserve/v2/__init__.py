"""Generated from proto/gates_server/kserve/v2 by `make proto`."""
