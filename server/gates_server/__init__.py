"""The Gates gRPC service."""
