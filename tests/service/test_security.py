import json
import logging
import os
import select
import socket
import subprocess
from pathlib import Path

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection_pb2

import gates
from gates.client import Client
from gates.errors import UnavailableError
from gates.v1 import gates_pb2 as pb
from gates.wire.errors import AccessError, ForbiddenError
from gates_server.access import is_exposed
from gates_server.kserve import service as kserve
from gates_server.server import Server
from gates_server.settings import Settings
from tests.service.certificates import Authority
from tests.service.support import serving

FULL, PREDICTOR = "a-token-for-everything", "a-token-to-predict-with"
METHODS = [
    f"/{name or service.full_name}/{method.name}"
    for name, service in [
        (None, pb.DESCRIPTOR.services_by_name["GatesService"]),
        (kserve.SERVICE_NAME, kserve.CONTRACT),
        (None, reflection_pb2.DESCRIPTOR.services_by_name["ServerReflection"]),
    ]
    for method in service.methods
]


@pytest.fixture(autouse=True)
def _renewals_take_no_time(monkeypatch):
    monkeypatch.setattr("gates_server.renewal._LOOK_SECONDS", 0)


@pytest.fixture
def tokens(tmp_path):
    (tmp_path / "full").write_text(f"# for the pipeline\r\n{FULL} \r\n", "utf-8-sig")
    (tmp_path / "predict").write_text(PREDICTOR)
    return {"token_file": str(tmp_path / "full"), "predict_token_file": str(tmp_path / "predict")}


@pytest.fixture
def authority(tmp_path):
    return Authority(tmp_path, "authority")


@pytest.fixture
def tls(authority):
    return dict(zip(("tls_cert", "tls_key"), authority.issue("server"), strict=True))


def status(server, method, authorization=None):
    metadata = [("authorization", authorization)] if authorization else []
    with grpc.insecure_channel(server.address) as channel:
        call = channel.unary_stream(method)(b"", metadata=metadata, timeout=60)
        try:
            list(call)
        except grpc.RpcError as failure:
            return failure.code().name
        return "OK"


def is_let_in(server, **credentials):
    with Client(server.address, timeout=60, **credentials) as client:
        try:
            return bool(client.list_presets())
        except gates.GatesError:
            return False


@pytest.mark.parametrize("host", ["0.0.0.0", "[::]", "192.0.2.1", "127.0.0.1.example.com"])
def test_listening_elsewhere_needs_both_secrecy_and_identity(host):
    def exposed(has_tokens=False, **settings):
        return is_exposed(Settings(listen=f"{host}:1", **settings), has_tokens)

    for lacking in ({}, {"has_tokens": True}, {"tls_cert": "c"}):
        with pytest.raises(gates.InputError, match="--insecure"):
            exposed(**lacking)
        assert exposed(**lacking, insecure=True)
    assert not exposed(tls_cert="c", has_tokens=True)
    assert not exposed(tls_cert="c", tls_client_ca="a")


@pytest.mark.parametrize("host", ["127.0.0.1", "127.8.9.1", "[::1]", "localhost"])
def test_loopback_needs_nothing(host):
    assert not is_exposed(Settings(listen=f"{host}:1"), has_tokens=False)


def test_an_exposed_server_touches_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(Server, "_bind", lambda *_: pytest.fail("it would have listened"))
    with pytest.raises(gates.InputError, match="loopback"), serving(tmp_path, listen="0.0.0.0:0"):
        pass
    assert not list(tmp_path.iterdir())


def test_every_call_but_health_needs_a_token(tmp_path, tokens, caplog):
    caplog.set_level(logging.DEBUG)
    with serving(tmp_path, **tokens) as server:
        for wrong in (None, FULL, f"Basic {FULL}", "Bearer ", f"Bearer {FULL}x"):
            assert {status(server, method, wrong) for method in METHODS} == {"UNAUTHENTICATED"}
        statuses = {status(server, method, f"bearer {FULL}") for method in METHODS}
        assert statuses == {"OK", "INVALID_ARGUMENT"}
        allowed = {
            method.rpartition("/")[2]
            for method in METHODS
            if status(server, method, f"Bearer {PREDICTOR}") != "PERMISSION_DENIED"
        }
        inference = set(kserve.CONTRACT.methods_by_name)
        assert allowed == {"Predict", "GetModel", "ServerReflectionInfo", *inference}
        with grpc.insecure_channel(server.address) as channel:
            health, request = health_pb2_grpc.HealthStub(channel), health_pb2.HealthCheckRequest()
            assert health.Check(request).status == next(health.Watch(request)).status == 1
    assert FULL not in caplog.text
    assert PREDICTOR not in caplog.text


@pytest.mark.full
def test_grpcurl_predicts_with_a_predict_only_token(tmp_path, tokens):
    with serving(tmp_path, **tokens) as server, Client(server.address, token=FULL) as client:
        client.train("xor", name="m")
        header = ["-expand-headers", "-H", "authorization: Bearer ${TOKEN}"]
        call = ["-d", '{"name": "m", "rows": ["01"]}', server.address]
        command = ["grpcurl", "-plaintext", *header, *call, "gates.v1.GatesService/Predict"]
        answer = subprocess.check_output(command, env=os.environ | {"TOKEN": PREDICTOR})
    assert json.loads(answer)["bits"] == ["1"]


def test_the_client_sends_its_token_on_every_kind_of_call(tmp_path, monkeypatch):
    monkeypatch.setenv("GATES_TOKEN", FULL)
    monkeypatch.setenv("GATES_PREDICT_TOKEN", PREDICTOR)
    with (
        serving(tmp_path) as server,
        Client(server.address, token=f"{FULL}\n") as full,
        Client(server.address, token=PREDICTOR) as predictor,
    ):
        full.train("xor", name="m", progress=print)
        assert full.fetch_model("m").exact
        assert predictor.predict("m", [[0, 1]]).item() == 1
        with pytest.raises(ForbiddenError, match="may only predict"):
            predictor.fetch_model("m")


@pytest.mark.parametrize(
    ("token", "error", "cause"),
    [
        (None, AccessError, "needs a bearer token"),
        (f"not-{FULL}", AccessError, "does not know the token"),
        (PREDICTOR, ForbiddenError, "may only predict"),
    ],
)
def test_a_refused_token_is_an_error_of_its_own(tmp_path, tokens, token, error, cause):
    with serving(tmp_path, **tokens) as server, Client(server.address, token=token) as client:
        for call in (client.delete_model, client.fetch_model):
            with pytest.raises(gates.GatesError, match=cause) as caught:
                call("m")
            assert type(caught.value) is error


def test_a_token_for_this_machine_goes_through_no_proxy(tmp_path, tokens, monkeypatch):
    with serving(tmp_path, **tokens) as server, socket.create_server(("127.0.0.1", 0)) as proxy:
        monkeypatch.setenv("grpc_proxy", f"http://127.0.0.1:{proxy.getsockname()[1]}")
        monkeypatch.setenv("no_grpc_proxy", "gates.invalid")
        with Client(server.address, token=FULL, timeout=10) as client:
            assert client.list_presets()
        assert select.select([proxy], [], [], 0)[0] == []


@pytest.mark.parametrize("name", ["token_file", "tls_client_ca", "store"])
def test_an_empty_setting_is_not_taken_for_none(name):
    with pytest.raises(gates.InputError, match=f"--{name.replace('_', '-')} is empty"):
        Settings(**{name: ""})


def test_an_empty_address_is_not_taken_for_this_machine(cli):
    assert "--server is empty" in cli("models", "list", "--server", "", status=2).stderr


def test_a_token_leaves_the_machine_only_over_tls(monkeypatch):
    used = []
    for kind in ("secure", "insecure"):
        monkeypatch.setattr(grpc, f"{kind}_channel", lambda *_, kind=kind: used.append(kind))
    for address, tls in [("gates.invalid:1", None), ("gates.invalid:1", False), ("[::1]:1", None)]:
        gates.connection.open_channel(address, {"token": FULL, "tls": tls})
    assert used == ["secure", "insecure", "insecure"]


def test_tokens_are_renewed_and_revoked_while_it_runs(tmp_path, tokens):
    path, renewed = Path(tokens["token_file"]), "another-token-for-everything"
    with serving(tmp_path, **tokens) as server:
        path.write_text(renewed)
        assert (is_let_in(server, token=FULL), is_let_in(server, token=renewed)) == (False, True)
        path.unlink()
        assert (is_let_in(server, token=renewed), is_let_in(server)) == (False, False)


@pytest.mark.parametrize(
    ("text", "cause"),
    [("\n", "no token"), ("#\nsecret", "line 2.*16"), ("secret secret secret", "one word")],
)
def test_a_doubtful_token_stops_the_start_and_is_not_shown(tmp_path, monkeypatch, text, cause):
    monkeypatch.setenv("GATES_TOKEN", text)
    with pytest.raises(gates.InputError, match=cause) as caught, serving(tmp_path):
        pass
    assert "secret" not in str(caught.value)


def test_client_certificates_must_come_from_the_authority(tmp_path, authority, tls):
    def showing(issuer):
        certificate, key = issuer.issue("client")
        return {"ca_cert": authority.certificate, "client_cert": certificate, "client_key": key}

    with serving(tmp_path, **tls, tls_client_ca=authority.certificate) as server:
        assert is_let_in(server, **showing(authority))
        assert not is_let_in(server, **showing(Authority(tmp_path, "stranger")))
        assert not is_let_in(server, ca_cert=authority.certificate)
        assert not is_let_in(server)


def test_a_tls_mismatch_is_named(cli, tmp_path, server, authority, tls):
    def why(address, **credentials):
        with Client(address, **credentials) as client, pytest.raises(UnavailableError) as caught:
            client.list_presets()
        return str(caught.value)

    trust, stranger = authority.certificate, Authority(tmp_path, "stranger").certificate
    assert "does not use TLS" in why(server.address, ca_cert=trust)
    with serving(tmp_path, **tls) as secure:
        assert "need TLS" in why(secure.address)
        assert "host name" in why(secure.address.replace("127.0.0.1", "localhost"), ca_cert=trust)
        refused = cli("models", "--server", secure.address, "--ca-cert", stranger, status=2)
        [line] = refused.stderr.splitlines()
        assert "not trusted" in line
    with serving(tmp_path, **tls, tls_client_ca=trust) as mutual:
        assert "--client-cert" in why(mutual.address, ca_cert=trust)


def test_a_renewed_certificate_is_picked_up(tmp_path, authority, tls):
    successor = Authority(tmp_path, "successor")
    certificate, key = successor.issue("renewed")

    def trusted():
        return [is_let_in(server, ca_cert=each.certificate) for each in (authority, successor)]

    with serving(tmp_path, **tls) as server:
        Path(certificate).replace(tls["tls_cert"])
        assert trusted() == [True, False]  # half renewed
        Path(key).replace(tls["tls_key"])
        assert trusted() == [False, True]


def test_unusable_certificates_stop_the_start(tmp_path, authority, tls):
    for change, cause in [
        ({"tls_cert": None}, "need --tls-cert"),
        ({"tls_cert": str(tmp_path / "none")}, "cannot read"),
        ({"tls_key": None}, "PEM key"),
        ({"tls_key": authority.issue("other")[1]}, "PEM key"),
        ({"tls_client_ca": tls["tls_key"]}, "no PEM certificate"),
    ]:
        with pytest.raises(gates.InputError, match=cause), serving(tmp_path, **tls | change):
            pass


def test_the_command_line_speaks_all_of_it(cli, tmp_path, authority, tls, tokens):
    certificate, key = authority.issue("client")
    files = {"CA_CERT": authority.certificate, "CLIENT_CERT": certificate, "CLIENT_KEY": key}
    variables = os.environ | {f"GATES_{name}": path for name, path in files.items()}
    flags = [f"--{name.lower().replace('_', '-')}={path}" for name, path in files.items()]
    with serving(tmp_path, **tls, **tokens, tls_client_ca=authority.certificate) as server:
        there = ("--server", server.address)
        cli("train", "xor", *there, "--name=m", *flags, "--token-file", tokens["token_file"])
        variables["GATES_TOKEN"] = PREDICTOR
        assert cli.json("predict", "m", "01", *there, env=variables)["bits"] == ["1"]
        refused = cli("models", *there, "delete", "m", env=variables, status=2)
        assert "may only predict" in refused.stderr
