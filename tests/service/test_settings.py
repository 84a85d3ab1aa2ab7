import pytest

from code_exec_service.settings import Settings, read_settings


def read(project, data):
    (project / ".code-exec" / "settings.toml").write_bytes(data)
    return read_settings(project)


def test_a_file_from_notepad_reads_like_a_clean_one(project):
    data = "\ufeff# 设置\r\ntimeout_ms\xa0= 5_000\r\nseparate_panel = true\r\n".encode()
    assert read(project, data) == (Settings(timeout_ms=5000, separate_panel=True), [])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("timeout_ms = '5s'", "timeout_ms takes a whole number from 1 to"),
        ("timeout_ms = true", "timeout_ms takes a whole number"),
        ("history_runs = 0", "history_runs takes a whole number"),
        ("include_outside_root = 'false'", "include_outside_root takes true or false"),
        ("timeoutMs = 5", "timeoutMs is not a setting. Did you mean timeout_ms?"),
        ("timeout_ms = 5 seconds", "timeout_ms takes a whole number"),
        ("separate_panel = True", "separate_panel takes true or false"),
        ("[oops", "line 1"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_evicted_over_it(project, text, words):
    settings, (problem,) = read(project, f"{text}\n".encode())
    assert settings == Settings(history_runs=10_000_000, history_megabytes=100_000)
    assert words in problem


def test_utf16_is_named(project):
    assert "UTF-8" in read(project, "timeout_ms = 5".encode("utf-16"))[1][0]


def test_the_editor_starts_over_a_mistake_and_keeps_the_rest(start_host):
    host = start_host(settings="timeout_ms = 1234\nmax_timeout_ms = 'long'")
    status = host.agent.call("status")
    assert (status["timeoutMs"], status["maxTimeoutMs"]) == (1234, 600_000)
    assert "max_timeout_ms takes" in status["problems"][0]
