"""Stubs of the `gates.v1` gRPC contract. `make proto` writes them from proto/."""
