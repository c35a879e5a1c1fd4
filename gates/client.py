"""A typed client for the Gates service."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, Self, Unpack

import grpc
import numpy as np

from gates.arrays import Bits, Floats, as_rows
from gates.backends.registry import BackendStatus
from gates.connection import Credentials, open_channel
from gates.driver import Progress
from gates.export.formats import format_of
from gates.files import PathLike, check_writable, write_file
from gates.limits import MAX_OUTPUTS
from gates.model import Model, Rows
from gates.model_file import decode_model
from gates.presets import Preset
from gates.summary import ModelInfo, TableInfo
from gates.tables import TruthTable, read_table
from gates.v1 import gates_pb2 as pb
from gates.v1.gates_pb2_grpc import GatesServiceStub
from gates.wire import DEFAULT_ADDRESS
from gates.wire.bits import pack
from gates.wire.errors import ServerError
from gates.wire.fields import as_dict, build, from_message
from gates.wire.prediction import Prediction, most_rows, prediction_of
from gates.wire.status import error_of
from gates.wire.tables import table_message
from gates.wire.training import TrainOptions, recipe_of, train_request


class Deletion(NamedTuple):
    deleted: int  # versions
    current_version: int | None  # what the bare name means now


class Client:
    """A connection to a server, which threads may share.

    A call raises what the library would raise, such as `InputError`, and always a `GatesError`.
    Where a method takes a `version`, None means the name's current one.

    Args:
        address: `HOST:PORT`.
        timeout: Seconds for each call; by default there is no deadline.
        credentials: A `token`, or the files for TLS; see `Credentials`.
    """

    def __init__(
        self,
        address: str = DEFAULT_ADDRESS,
        *,
        timeout: float | None = None,
        **credentials: Unpack[Credentials],
    ) -> None:
        self.address, self.timeout = address, timeout
        self._channel = open_channel(address, credentials)
        self._stub = GatesServiceStub(self._channel)

    def close(self) -> None:
        self._channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def train(
        self,
        table: TruthTable | PathLike,
        *,
        name: str,
        request_id: str = "",
        progress: Callable[[Progress], object] | None = None,
        **options: Unpack[TrainOptions],
    ) -> ModelInfo:
        """Train on the server as `gates.train` does, and store the model as a version of `name`.

        A path is read here, not there. A retry with the same `request_id` makes no second model.
        If `progress` raises, the training is cancelled.
        """
        if (validation := options.get("validation")) is not None:
            options["validation"] = _as_table(validation)
        request = train_request(name, _as_table(table), request_id, options)
        with self._calling():
            if progress is None:
                return from_message(ModelInfo, self._stub.Train(request, self.timeout).model)
            events = self._stub.TrainStream(pb.TrainStreamRequest(request=request), self.timeout)
            try:
                for event in events:
                    if event.HasField("model"):
                        return from_message(ModelInfo, event.model)
                    progress(from_message(Progress, event.progress))
            finally:
                events.cancel()
        raise ServerError("the training ended with no model")

    def predict(
        self, name: str, rows: Rows, *, version: int | None = None, backend: str | None = None
    ) -> Bits:
        """Bits [N, outputs] for rows [N, inputs] of 0 and 1, or for strings such as `011`."""
        return self.run(name, rows, version=version, backend=backend, values=False).bits

    def values(
        self, name: str, rows: Rows, *, version: int | None = None, backend: str | None = None
    ) -> Floats:
        """The output activations [N, outputs] from which `predict` takes its bits."""
        return self.run(name, rows, version=version, backend=backend).values

    def run(
        self,
        name: str,
        rows: Rows,
        *,
        version: int | None = None,
        backend: str | None = None,
        values: bool = True,
    ) -> Prediction:
        """Bits, values and the version that gave them. A large batch takes several calls."""

        def call(part: Bits | list[str]) -> Prediction:
            given = {"rows": part} if isinstance(part, list) else {"packed_rows": pack(part)}
            request = build(
                pb.PredictRequest,
                name=name,
                version=version,
                backend=backend,
                include_values=values,
                **given,
            )
            with self._calling():
                return prediction_of(self._stub.Predict(request, self.timeout))

        batch = _as_batch(rows)
        packed = not isinstance(batch, list)
        if (packed or batch) and len(batch) <= most_rows(MAX_OUTPUTS, packed=packed, values=values):
            return call(batch)
        model = self.get_model(name, version=version)
        version = model.version  # so that a promotion midway cannot split the batch
        bits = as_rows(batch, len(model.inputs))
        size = min(
            most_rows(len(model.inputs), packed=True, values=False),
            most_rows(len(model.outputs), packed=True, values=values),
        )
        parts = [call(bits[start : start + size]) for start in range(0, len(bits) or 1, size)]
        return Prediction(
            version,
            np.concatenate([part.bits for part in parts]),
            np.concatenate([part.values for part in parts]),
        )

    def describe_table(self, table: TruthTable | PathLike) -> TableInfo:
        request = pb.DescribeTableRequest(table=table_message(_as_table(table)))
        with self._calling():
            return from_message(TableInfo, self._stub.DescribeTable(request, self.timeout).table)

    def get_model(self, name: str, *, version: int | None = None) -> ModelInfo:
        request = build(pb.GetModelRequest, name=name, version=version)
        with self._calling():
            return from_message(ModelInfo, self._stub.GetModel(request, self.timeout).model)

    def list_models(self, name: str | None = None) -> Iterator[ModelInfo]:
        """Every version of `name`, or of every model, fetched a page at a time."""
        request = build(pb.ListModelsRequest, name=name, page_size=1000)
        while True:
            with self._calling():
                page = self._stub.ListModels(request, self.timeout)
            yield from (from_message(ModelInfo, model) for model in page.models)
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token

    def fetch_model(self, name: str, *, version: int | None = None) -> Model:
        """The whole model, to run, explain or export here."""
        return decode_model(self._download(name, version, "gates", name))

    def download_model(self, name: str, path: PathLike, *, version: int | None = None) -> None:
        """Write the model in the format that the suffix of `path` names."""
        format = format_of(path)
        check_writable(path)
        write_file(path, self._download(name, version, format, Path(path).stem))

    def promote_model(self, name: str, version: int) -> ModelInfo:
        """Make `version` the one that the bare name means."""
        request = build(pb.PromoteModelRequest, name=name, version=version)
        with self._calling():
            return from_message(ModelInfo, self._stub.PromoteModel(request, self.timeout).model)

    def delete_model(self, name: str, *, version: int | None = None) -> Deletion:
        """Delete one version or, with no `version`, all of them."""
        request = build(pb.DeleteModelRequest, name=name, version=version)
        with self._calling():
            fields = as_dict(self._stub.DeleteModel(request, self.timeout))
        return Deletion(fields["deleted"], fields.get("current_version"))

    def list_backends(self) -> list[BackendStatus]:
        with self._calling():
            backends = self._stub.ListBackends(pb.ListBackendsRequest(), self.timeout).backends
        return [
            from_message(BackendStatus, backend, capabilities=None, missing=None)
            for backend in backends
        ]

    def list_presets(self) -> dict[str, Preset]:
        with self._calling():
            presets = self._stub.ListPresets(pb.ListPresetsRequest(), self.timeout).presets
        return {preset.name: Preset(preset.summary, recipe_of(preset.recipe)) for preset in presets}

    def _download(self, name: str, version: int | None, format: str, stem: str) -> bytes:
        request = build(
            pb.DownloadModelRequest, name=name, version=version, format=format, file_stem=stem
        )
        with self._calling():
            return b"".join(piece.data for piece in self._stub.DownloadModel(request, self.timeout))

    @contextmanager
    def _calling(self) -> Iterator[None]:
        try:
            yield
        except grpc.RpcError as failure:
            raise error_of(failure, self.address) from None


def _as_table(table: TruthTable | PathLike) -> TruthTable:
    return table if isinstance(table, TruthTable) else read_table(table)


def _as_batch(rows: Rows) -> Bits | list[str]:
    """Strings stay as they are, because only the server knows how long they should be."""
    if isinstance(rows, list | tuple) and all(isinstance(row, str) for row in rows):
        return list(rows)
    return as_rows(rows)
