"""A typed client for the Gates service."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, Self, Unpack

import grpc
import numpy as np

from gates.arrays import Bits, Floats, as_rows
from gates.backends.registry import BackendStatus
from gates.connection import Credentials, open_channel
from gates.driver import Progress
from gates.export.formats import format_of
from gates.files import PathLike, check_writable, write_file
from gates.limits import MAX_OUTPUTS
from gates.model import Model
from gates.model_file import decode_model
from gates.parity import Parity
from gates.presets import Preset
from gates.queries import Query, parse_rows, read_rows
from gates.recipe import Recipe
from gates.scoring import Score
from gates.summary import ModelInfo, TableInfo
from gates.tables import ReadingOptions, TruthTable, as_table
from gates.tables.options import ReadingKeywords
from gates.tables.read import opened
from gates.v1 import gates_pb2 as pb
from gates.v1.gates_pb2_grpc import GatesServiceStub
from gates.wire import DEFAULT_ADDRESS
from gates.wire.bits import pack
from gates.wire.checks import Coverage, coverage_of, parity_of
from gates.wire.errors import ServerError
from gates.wire.fields import as_dict, build, from_message
from gates.wire.prediction import Prediction, bits_of, most_rows, prediction_of
from gates.wire.status import error_of
from gates.wire.tables import reading_message, table_message
from gates.wire.training import TrainOptions, recipe_message, recipe_of, train_request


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
            options["validation"] = as_table(validation)
        request = train_request(name, as_table(table), request_id, options)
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
        self, name: str, rows: Query, *, version: int | None = None, backend: str | None = None
    ) -> Bits:
        """Bits [N, outputs] for an array [N, inputs], or rows like `011`, `a=1 b=0` or a dict."""
        parts = [bits_of(part) for part in self._answers(name, rows, version, backend, False)]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def values(
        self, name: str, rows: Query, *, version: int | None = None, backend: str | None = None
    ) -> Floats:
        """The output activations [N, outputs] from which `predict` takes its bits."""
        return self.run(name, rows, version=version, backend=backend).values

    def run(
        self,
        name: str,
        rows: Query,
        *,
        version: int | None = None,
        backend: str | None = None,
        values: bool = True,
    ) -> Prediction:
        """Bits, values, which of them are guesses, and the version that gave them."""
        return prediction_of(self._answers(name, rows, version, backend, values))

    def run_file(
        self,
        name: str,
        path: PathLike,
        *,
        sheet: str | int | None = None,
        version: int | None = None,
        backend: str | None = None,
        values: bool = True,
    ) -> Prediction:
        """`run` on a CSV file, a workbook or another grid, whose columns are matched by name."""
        model = self.get_model(name, version=version)
        rows = read_rows(path, model.inputs, sheet)
        return self.run(name, rows, version=model.version, backend=backend, values=values)

    def score(
        self,
        name: str,
        table: TruthTable | PathLike,
        *,
        version: int | None = None,
        backend: str | None = None,
    ) -> Score:
        """As `gates.score`, for a stored model."""
        message = table_message(as_table(table))
        request = build(pb.ScoreRequest, name=name, version=version, table=message, backend=backend)
        with self._calling():
            return from_message(Score, self._stub.Score(request, self.timeout))

    def check_parity(
        self,
        table: TruthTable | PathLike,
        *,
        backends: Sequence[str] | None = None,
        preset: str | None = None,
        recipe: Recipe | None = None,
        seed: int | None = None,
    ) -> Parity:
        """As `gates.parity.check_parity`, on the server's backends."""
        return self._parity(
            table=table_message(as_table(table)),
            backends=backends,
            preset=preset,
            recipe=recipe and recipe_message(recipe),
            seed=seed,
        )

    def compare_models(
        self,
        first: str | tuple[str, int],
        second: str | tuple[str, int] | None = None,
        *,
        backends: Sequence[str] | None = None,
        tolerance: float | None = None,
    ) -> Parity:
        """As `gates.parity.compare_models`. A model is a name, or a name and a version."""
        models = [
            {"name": model} if isinstance(model, str) else {"name": model[0], "version": model[1]}
            for model in (first, second)
            if model is not None
        ]
        return self._parity(models=models, backends=backends, tolerance=tolerance)

    def describe_table(self, table: TruthTable | PathLike) -> TableInfo:
        request = pb.DescribeTableRequest(table=table_message(as_table(table)))
        with self._calling():
            return from_message(TableInfo, self._stub.DescribeTable(request, self.timeout).table)

    def describe_rules(
        self, path: PathLike, format: str | None = None, **reading: Unpack[ReadingKeywords]
    ) -> Coverage:
        """Send a file as it is, to learn which cases its rules miss and which rules never fire."""
        options = reading_message(ReadingOptions(**reading))
        with opened(path) as (content, suffix), self._calling():
            table = build(
                pb.Table, file={"content": content, "format": format or suffix}, reading=options
            )
            answer = self._stub.DescribeTable(pb.DescribeTableRequest(table=table), self.timeout)
        return coverage_of(answer.coverage)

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

    def _answers(
        self, name: str, rows: Query, version: int | None, backend: str | None, values: bool
    ) -> list[pb.PredictResponse]:
        """A large batch takes several calls."""

        def call(given: dict[str, Any]) -> pb.PredictResponse:
            request = build(
                pb.PredictRequest,
                name=name,
                version=version,
                backend=backend,
                include_values=values,
                **given,
            )
            with self._calling():
                return self._stub.Predict(request, self.timeout)

        if given := _in_one_request(rows, values):
            return [call(given)]
        model = self.get_model(name, version=version)
        version = model.version  # so that a promotion midway cannot split the batch
        bits = parse_rows(rows, model.inputs)
        size = min(
            most_rows(len(model.inputs), packed=True, values=False, guesses=False),
            most_rows(len(model.outputs), packed=True, values=values),
        )
        starts = range(0, len(bits) or 1, size)
        return [call({"packed_rows": pack(bits[start : start + size])}) for start in starts]

    def _parity(self, **fields: Any) -> Parity:
        request = build(pb.CheckParityRequest, **fields)
        with self._calling():
            return parity_of(self._stub.CheckParity(request, self.timeout))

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


def _in_one_request(query: Query, values: bool) -> dict[str, Any] | None:
    """The rows as a request's field, or None if it takes the model's columns to send them."""
    rows: Any = [query] if isinstance(query, str | Mapping) else query
    is_list = isinstance(rows, list | tuple)
    if is_list and not rows:
        return None
    if not (is_list and any(isinstance(row, str | Mapping) for row in rows)):
        bits = as_rows(rows)
        fits = len(bits) <= most_rows(MAX_OUTPUTS, packed=True, values=values)
        return {"packed_rows": pack(bits)} if fits else None
    if len(rows) > most_rows(MAX_OUTPUTS, packed=False, values=values):
        return None
    if all(isinstance(row, str) for row in rows):
        return {"rows": rows}
    if all(isinstance(row, Mapping) and all(v in (0, 1) for v in row.values()) for row in rows):
        return {"named_rows": [{"inputs": {k: bool(v) for k, v in row.items()}} for row in rows]}
    return None
