"""The wire format, and arguments that no client of ours would send."""

import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from code_exec_service.client import new_id
from tests.service.helpers import Wire, line


def seeded(examples):
    return settings(
        max_examples=examples,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
    )


@pytest.fixture
def logged_host(start_host, tmp_path):
    with (tmp_path / "errors").open("w") as errors:
        return start_host(stderr=errors), tmp_path / "errors"


ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=9),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3)
    ),
    max_leaves=5,
)
METHODS = {
    "execute": "code include imports parameters timeoutMs maxLogChars language purpose sentAt",
    "replay": "index parameters sinceStart",
    "undo": "index",
    "stop": "index target",
    "get": "index waitMs",
    "history": "limit before search author outcomes since until pinned",
    "lookup": "query limit language",
    "complete": "code offset language",
    "marks": "after",
    "pin": "index pinned",
    "select": "paths",
    "setMode": "mode",
    "approve": "id",
}


@seeded(400)
@given(data=st.data(), method=st.sampled_from(list(METHODS)))
def test_any_arguments_get_an_answer_and_never_a_fault_of_ours(toy, data, method):
    names = st.sampled_from(METHODS[method].split())
    params = {"id": new_id(), "code": "1", "index": 0, "query": "a"}
    params |= data.draw(st.dictionaries(names, ANY_JSON, max_size=2))
    message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    with Wire(toy.editor, hello=False) as wire:
        wire.socket.sendall(line("hello", token=toy.editor.token, protocol=1, designer=True))
        wire.read()
        wire.socket.sendall(json.dumps(message).encode() + b"\n")
        while "id" not in (reply := wire.read()):
            pass
    assert "Code Exec failed" not in json.dumps(reply)
    assert "not available" not in json.dumps(reply)


STRICT_JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text(max_size=20),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(), inner, max_size=4),
    max_leaves=12,
)


@seeded(150)
@given(values=st.lists(STRICT_JSON, min_size=1, max_size=3), piece=st.integers(1, 300))
def test_any_value_comes_back_whole_however_the_bytes_are_cut(host, values, piece):
    stream = b"".join(
        line("execute", id=new_id(), code="[sent]", parameters={"sent": value}) for value in values
    )
    with Wire(host.editor) as wire:
        for start in range(0, len(stream), piece):
            wire.socket.sendall(stream[start : start + piece])
        records = [wire.read()["result"] for _ in values]
    for value, record in zip(values, records, strict=True):
        # As text, so that 1, 1.0 and True are told apart.
        assert json.dumps(record["result"]) == json.dumps([value])
        assert json.loads(record["value"]) == [value]
        assert host.agent.call("get", index=record["index"]) == record


MESSAGES = st.dictionaries(
    st.sampled_from(["jsonrpc", "id", "method", "params", "result", "error"]),
    ANY_JSON | st.just("status") | st.fixed_dictionaries({"message": st.text(), "data": ANY_JSON}),
)


@seeded(300)
@given(message=st.binary() | (ANY_JSON | MESSAGES).map(lambda value: json.dumps(value).encode()))
def test_any_bytes_are_answered_or_refused_with_a_reason(logged_host, message):
    host, errors = logged_host
    with Wire(host.editor) as wire:
        last = {"jsonrpc": "2.0", "id": "last", "method": "status"}
        wire.socket.sendall(message + b"\n" + json.dumps(last).encode() + b"\n")
        replies = []
        while (reply := wire.read()) and reply["id"] != "last":
            replies.append(reply)
    if reply is None:
        assert replies[-1]["error"]["data"]["kind"] == "InvalidRequest"
    assert "Code Exec failed" not in json.dumps(replies)
    assert "Traceback" not in errors.read_text()
