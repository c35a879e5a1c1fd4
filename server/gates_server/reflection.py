"""Server reflection, which shows each service under the name that it has on the wire."""

import grpc
from google.protobuf.descriptor import FileDescriptor
from google.protobuf.descriptor_pb2 import DescriptorProto, FileDescriptorProto
from google.protobuf.descriptor_pool import DescriptorPool
from google.rpc import error_details_pb2  # type: ignore[import-untyped]
from grpc_health.v1 import health, health_pb2
from grpc_reflection.v1alpha import reflection, reflection_pb2

from gates.v1 import gates_pb2
from gates_server.kserve import service as kserve


def add_reflection(server: grpc.Server, services: tuple[str, ...]) -> None:
    pool = DescriptorPool()
    for module in (gates_pb2, health_pb2, reflection_pb2, error_details_pb2):
        _add(pool, module.DESCRIPTOR)
    pool.Add(_moved(kserve.CONTRACT.file, kserve.PACKAGE))
    names = (*services, health.SERVICE_NAME, reflection.SERVICE_NAME)
    reflection.enable_server_reflection(names, server, pool)


def _add(pool: DescriptorPool, file: FileDescriptor) -> None:
    for dependency in file.dependencies:
        _add(pool, dependency)
    pool.AddSerializedFile(file.serialized_pb)


def _moved(file: FileDescriptor, package: str) -> FileDescriptorProto:
    """The same file in another package."""
    moved = FileDescriptorProto.FromString(file.serialized_pb)
    moved.package = package

    def renamed(name: str) -> str:
        return name.replace(file.package, package, 1)

    def move(message: DescriptorProto) -> None:
        for field in message.field:
            if field.type_name:
                field.type_name = renamed(field.type_name)
        for nested in message.nested_type:
            move(nested)

    for message in moved.message_type:
        move(message)
    for service in moved.service:
        for method in service.method:
            method.input_type = renamed(method.input_type)
            method.output_type = renamed(method.output_type)
    return moved
