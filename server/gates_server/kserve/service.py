"""The handlers of `inference.GRPCInferenceService`."""

import re
from collections.abc import Callable
from importlib.metadata import version

from grpc import ServicerContext

from gates.errors import InputError, quoted
from gates.verification import to_bits
from gates.wire.errors import NotFoundError, blaming
from gates_server.calls import Ended, rpc
from gates_server.catalog import Catalog
from gates_server.inference import infer
from gates_server.kserve.tensors import BITS, INPUT, OUTPUTS, add_output, outputs_of, rows_of
from gates_server.kserve.v2 import inference_pb2 as pb
from gates_server.kserve.v2.inference_pb2_grpc import GRPCInferenceServiceServicer

PACKAGE = "inference"  # on the wire; the .proto file says why its own differs
CONTRACT = pb.DESCRIPTOR.services_by_name["GRPCInferenceService"]
SERVICE_NAME = f"{PACKAGE}.{CONTRACT.name}"

_ANY = -1


class InferenceService(GRPCInferenceServiceServicer):
    def __init__(self, catalog: Catalog, is_ready: Callable[[], bool]) -> None:
        self._catalog, self._is_ready = catalog, is_ready

    @rpc
    def ServerLive(
        self, request: pb.ServerLiveRequest, context: ServicerContext
    ) -> pb.ServerLiveResponse:
        return pb.ServerLiveResponse(live=True)

    @rpc
    def ServerReady(
        self, request: pb.ServerReadyRequest, context: ServicerContext
    ) -> pb.ServerReadyResponse:
        return pb.ServerReadyResponse(ready=self._is_ready())

    @rpc
    def ServerMetadata(
        self, request: pb.ServerMetadataRequest, context: ServicerContext
    ) -> pb.ServerMetadataResponse:
        return pb.ServerMetadataResponse(name="gates", version=version("gates"))

    @rpc
    def ModelReady(
        self, request: pb.ModelReadyRequest, context: ServicerContext
    ) -> pb.ModelReadyResponse:
        try:
            self._catalog.served(request.name, _number(request.version))
        except NotFoundError:
            return pb.ModelReadyResponse(ready=False)
        return pb.ModelReadyResponse(ready=True)

    @rpc
    def ModelMetadata(
        self, request: pb.ModelMetadataRequest, context: ServicerContext
    ) -> pb.ModelMetadataResponse:
        number = _number(request.version)
        model = self._catalog.describe(request.name, number)
        return pb.ModelMetadataResponse(
            name=model.name,
            versions=map(str, [number] if number else self._catalog.versions(model.name)),
            platform="gates",
            inputs=[
                pb.TensorMetadata(name=INPUT, datatype="FP32", shape=[_ANY, len(model.inputs)])
            ],
            outputs=[
                pb.TensorMetadata(name=name, datatype=datatype, shape=[_ANY, len(model.outputs)])
                for name, datatype in OUTPUTS.items()
            ],
        )

    @rpc
    def ModelInfer(
        self, request: pb.ModelInferRequest, context: ServicerContext
    ) -> pb.ModelInferResponse:
        with blaming("model_name", version="model_version"):
            served = self._catalog.served(request.model_name, _number(request.model_version))
        names = outputs_of(request)
        rows = rows_of(request, len(served.inputs), len(served.outputs))
        values = infer(served, rows, "", Ended(context))
        response = pb.ModelInferResponse(
            model_name=request.model_name, model_version=str(served.version), id=request.id
        )
        for name in names:
            array = to_bits(values) if name == BITS else values
            add_output(response, name, array, raw=bool(request.raw_input_contents))
        return response


def _number(version: str) -> int | None:
    if version and not re.fullmatch("[0-9]{1,9}", version):
        raise InputError(f"a version is a number, such as 2, not {quoted(version)}", "version")
    return int(version) if version else None
