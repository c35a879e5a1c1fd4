"""The handlers of `gates.v1.GatesService`."""

from collections.abc import Iterator

from grpc import ServicerContext

from gates.backends import list_backends
from gates.driver import Progress
from gates.errors import InputError, require_one_of
from gates.export import FORMATS
from gates.limits import MAX_NAME_LENGTH, check_limit
from gates.presets import PRESETS
from gates.v1 import gates_pb2 as pb
from gates.v1.gates_pb2_grpc import GatesServiceServicer
from gates.wire import MAX_RESPONSE_BYTES
from gates.wire.checks import check_parity_request
from gates.wire.errors import blaming
from gates.wire.fields import to_message
from gates.wire.training import recipe_message
from gates_server.calls import Ended, cancelling_after, rpc
from gates_server.catalog import Catalog
from gates_server.chores import compare, describe_table, export_model, score_model
from gates_server.keys import page_token, place_of
from gates_server.predictions import Predictions
from gates_server.settings import MIB
from gates_server.slots import Slots
from gates_server.trainings import Trainings

_PAGE_SIZE, _MAX_PAGE_SIZE = 100, 1000
_BYTES_AROUND_A_MESSAGE = 5  # its tag and its length
_STORED_FORMAT = "gates"
_SECONDS_FOR_A_PIECE = 60  # or a client that stops reading would keep its slot for ever


class GatesService(GatesServiceServicer):
    def __init__(self, catalog: Catalog, trainings: Trainings, chores: Slots) -> None:
        """`chores` bounds the slow work that is not training: reading files, scoring, exporting."""
        self._catalog, self._trainings, self._chores = catalog, trainings, chores
        self._predictions = Predictions(catalog, trainings, chores)

    @rpc
    def Train(self, request: pb.TrainRequest, context: ServicerContext) -> pb.TrainResponse:
        return pb.TrainResponse(model=self._trainings.run(request, Ended(context)))

    @rpc
    def TrainStream(
        self, request: pb.TrainStreamRequest, context: ServicerContext
    ) -> Iterator[pb.TrainStreamResponse]:
        for event in self._trainings.stream(request.request, Ended(context)):
            if isinstance(event, Progress):
                yield pb.TrainStreamResponse(progress=to_message(pb.Progress, event))
            else:
                yield pb.TrainStreamResponse(model=event)

    @rpc
    def Predict(self, request: pb.PredictRequest, context: ServicerContext) -> pb.PredictResponse:
        return self._predictions.run(request, Ended(context))

    @rpc
    def Score(self, request: pb.ScoreRequest, context: ServicerContext) -> pb.ScoreResponse:
        version = self._catalog.resolve(request.name, request.version or None)
        with self._chores.take(ended := Ended(context)):
            stored = self._catalog.stored(request.name, version)
            arguments = request.SerializeToString(), stored, self._trainings.limits
            return self._trainings.in_worker(score_model, *arguments, ended=ended)

    @rpc
    def CheckParity(
        self, request: pb.CheckParityRequest, context: ServicerContext
    ) -> pb.CheckParityResponse:
        check_parity_request(request)
        with blaming("models"):
            versions = [
                (model.name, self._catalog.resolve(model.name, model.version or None))
                for model in request.models
            ]
        with self._trainings.slots.take(ended := Ended(context)):
            stored = [self._catalog.stored(name, version) for name, version in versions]
            arguments = request.SerializeToString(), stored, self._trainings.limits
            return self._trainings.in_worker(compare, *arguments, ended=ended)

    @rpc
    def DescribeTable(
        self, request: pb.DescribeTableRequest, context: ServicerContext
    ) -> pb.DescribeTableResponse:
        with self._chores.take(ended := Ended(context)):
            message = request.SerializeToString()
            return self._trainings.in_worker(describe_table, message, ended=ended)

    @rpc
    def GetModel(
        self, request: pb.GetModelRequest, context: ServicerContext
    ) -> pb.GetModelResponse:
        model = self._catalog.describe(request.name, request.version or None)
        return pb.GetModelResponse(model=model)

    @rpc
    def DownloadModel(
        self, request: pb.DownloadModelRequest, context: ServicerContext
    ) -> Iterator[pb.DownloadModelResponse]:
        name, format = request.name, request.format or _STORED_FORMAT
        require_one_of(format, FORMATS, "format")
        check_limit(len(request.file_stem), MAX_NAME_LENGTH, "characters", "file_stem")
        version = self._catalog.resolve(name, request.version or None)
        with self._chores.take(ended := Ended(context)):
            file = (stored := self._catalog.stored(name, version)).file
            if format != _STORED_FORMAT:
                stem = request.file_stem or name
                file = self._trainings.in_worker(export_model, stored, format, stem, ended=ended)
            for start in range(0, len(file), MIB):
                with cancelling_after(_SECONDS_FOR_A_PIECE, context):
                    yield pb.DownloadModelResponse(
                        data=file[start : start + MIB], total_bytes=len(file), version=version
                    )

    @rpc
    def ListModels(
        self, request: pb.ListModelsRequest, context: ServicerContext
    ) -> pb.ListModelsResponse:
        if request.page_size < 0:
            raise InputError("a page cannot have a negative size", "page_size")
        size = min(request.page_size or _PAGE_SIZE, _MAX_PAGE_SIZE)
        after = place_of(request.page_token) if request.page_token else None
        page, room = pb.ListModelsResponse(), MAX_RESPONSE_BYTES
        for model in self._catalog.listing(request.name or None, after):
            room -= model.ByteSize() + _BYTES_AROUND_A_MESSAGE
            if len(page.models) == size or (room < 0 and page.models):
                page.next_page_token = page_token(page.models[-1].name, page.models[-1].version)
                break
            page.models.append(model)
        return page

    @rpc
    def PromoteModel(
        self, request: pb.PromoteModelRequest, context: ServicerContext
    ) -> pb.PromoteModelResponse:
        return pb.PromoteModelResponse(model=self._catalog.promote(request.name, request.version))

    @rpc
    def DeleteModel(
        self, request: pb.DeleteModelRequest, context: ServicerContext
    ) -> pb.DeleteModelResponse:
        version = request.version if request.HasField("version") else None
        deleted, current = self._catalog.delete(request.name, version)
        return pb.DeleteModelResponse(deleted=deleted, current_version=current)

    @rpc
    def ListBackends(
        self, request: pb.ListBackendsRequest, context: ServicerContext
    ) -> pb.ListBackendsResponse:
        return pb.ListBackendsResponse(
            backends=[
                to_message(pb.Backend, status, available=not status.missing)
                for status in list_backends()
            ]
        )

    @rpc
    def ListPresets(
        self, request: pb.ListPresetsRequest, context: ServicerContext
    ) -> pb.ListPresetsResponse:
        return pb.ListPresetsResponse(
            presets=[
                pb.Preset(name=name, summary=preset.summary, recipe=recipe_message(preset.recipe))
                for name, preset in PRESETS.items()
            ]
        )
