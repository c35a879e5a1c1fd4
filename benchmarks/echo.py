"""An empty grpcio server, the floor for any call: `python -m benchmarks.echo PORT`."""

import sys
from concurrent.futures import ThreadPoolExecutor

import grpc
from google.protobuf.empty_pb2 import Empty

METHOD = "/Echo/Echo"


def main() -> None:
    echo = grpc.unary_unary_rpc_method_handler(
        lambda request, _: request, Empty.FromString, Empty.SerializeToString
    )
    server = grpc.server(ThreadPoolExecutor(8))
    server.add_registered_method_handlers("Echo", {"Echo": echo})
    server.add_insecure_port(f"127.0.0.1:{sys.argv[1]}")
    server.start()
    server.wait_for_termination()


if __name__ == "__main__":
    main()
