"""The semantic extra: where its model comes from, what the model changes, and what happens without it."""

import hashlib
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.voice.exports import analysed, column, csv_text, themes

np = pytest.importorskip("numpy")
onnx = pytest.importorskip("onnx")
tokenizers = pytest.importorskip("tokenizers")

# To the tiny model, the words of one line mean the same, and any other word means next to nothing.
SYNONYMS = ["luggage suitcase bag", "lost gone vanished", "delicious tasty", "app service", "food"]
COMMENTS = ["My suitcase vanished", "The suitcase vanished", "Our bag is gone", "Luggage gone", "Tasty soup"]


@pytest.fixture(scope="module")
def tiny_model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    meanings = {"[UNK]": 0, **{word: at for at, line in enumerate(SYNONYMS, 1) for word in line.split()}}
    tokenizer = tokenizers.Tokenizer(
        tokenizers.models.WordLevel({word: at for at, word in enumerate(meanings)}, "[UNK]")
    )
    tokenizer.normalizer = tokenizers.normalizers.Lowercase()
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    tokenizer.save(folder / "tokenizer.json")
    table = np.diag([0.01] + [1] * len(SYNONYMS)).astype("float32")[list(meanings.values())]
    graph = onnx.parser.parse_model(
        '<ir_version: 8, opset_import: ["": 13]> '
        "tiny (int64[B, T] input_ids) => (float[B, T, D] hidden) { hidden = Gather(table, input_ids) }"
    )
    graph.graph.initializer.append(onnx.numpy_helper.from_array(table, "table"))
    onnx.save(graph, folder / "model.onnx")
    return folder


@pytest.fixture
def hub(tiny_model, tmp_path, monkeypatch):
    """A hub on loopback that has the tiny model as `acme/tiny`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            server.answering.wait()
            file = tiny_model / self.path.removeprefix("/acme/tiny/resolve/main/").lstrip("/")
            body = file.read_bytes() if file.is_file() else b""
            self.send_response(200 if body else 404)
            self.send_header("X-Repo-Commit", "a" * 40)
            self.send_header("ETag", hashlib.sha1(body).hexdigest())
            self.send_header("Content-Length", str(len(body)))
            if not body:
                self.send_header("X-Error-Code", "EntryNotFound")
            self.end_headers()
            self.wfile.write(body if self.command == "GET" else b"")

        do_HEAD = do_GET

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.asked, server.answering = [], threading.Event()
    server.answering.set()
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub" / "cache"))
    monkeypatch.setenv("VCSDD_VOICE_MODEL", "acme/tiny")
    monkeypatch.delenv("HF_HUB_OFFLINE")
    yield server
    server.answering.set()
    server.shutdown()
    server.server_close()


@pytest.fixture
def with_model(project, tiny_model, monkeypatch):
    monkeypatch.setenv("VCSDD_VOICE_MODEL", str(tiny_model))
    return project


def test_facts_that_mean_the_same_are_one_issue(with_model, tiny_model):
    report = analysed(with_model, column("Comment", COMMENTS))
    (issue,) = report["themes"]
    assert (issue["id"], issue["stances"]["complaint"]) == ("suitcase-vanished", 4)
    assert (report["sentiment"]["positive"], report["reading"]["model"]) == (1, str(tiny_model))
    by_words = analysed(with_model, column("Comment", COMMENTS), "--analyzer", "rules")
    assert (by_words["themes"], by_words["reading"]["reason"]) == ([], "turned_off")
    assert "That is rough" in by_words["reading"]["message"]


def test_an_earlier_export_is_filed_under_the_same_issues(with_model):
    with_model.write("old.csv", csv_text(column("Comment", ["Bag lost"] * 20)))
    rows = column("Comment", COMMENTS + ["Tasty soup"] * 15)
    assert themes(analysed(with_model, rows, "--previous", "old.csv"))["suitcase-vanished"]["trend"] == "down"


def test_an_issue_and_a_built_in_topic_can_both_be_promoted(with_model):
    with_model.write("specs/trips/requirements.md", "# Trips\n\n### FR-01: Book\n\nIt MUST book a trip.\n")
    assert with_model.run("init", "trips").code == 0
    rows = column("Comment", [*COMMENTS, "Bag gone after login", "Luggage gone at login"])
    report = analysed(with_model, rows, "--promote", "luggage gone", "--promote", "login", "--to", "trips")
    assert list(themes(report)) == ["luggage-gone"]
    promoted = {failure["check_name"] for failure in report["promoted"]["failures"]}
    assert promoted == {"VOICE-luggage-gone", "VOICE-login"}


def test_the_words_decide_for_a_language_that_the_model_does_not_read(with_model):
    report = analysed(with_model, column("Comment", ["Tasty soup", "読み込みが遅い"]))
    assert [report["reading"][key] for key in ("by_model", "by_words", "reason")] == [1, 1, "language"]
    assert themes(report)["speed"]["stances"]["complaint"] == 1


def test_the_model_is_fetched_once_and_never_for_rules(project, hub):
    analysed(project, column("Comment", COMMENTS), "--analyzer", "rules")
    assert hub.asked == []
    assert analysed(project, column("Comment", COMMENTS))["reading"]["model"] == "acme/tiny"
    hub.asked.clear()
    assert "acme/tiny judged the tone" in project.run("voice", "export.csv").stdout
    assert hub.asked == []


def test_the_words_decide_when_the_hub_does_not_answer(project, hub, monkeypatch):
    monkeypatch.setattr("vcsdd.voice.embedding.FETCH_SECONDS", 1)
    hub.answering.clear()
    reading = analysed(project, column("Comment", COMMENTS))["reading"]
    assert (reading["model"], reading["reason"]) == (None, "not_fetched")


def test_without_the_extra_the_report_says_so(with_model, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    reading = analysed(with_model, column("Comment", COMMENTS))["reading"]
    assert "Word lists judged 5 comments, because the semantic extra is not installed" in reading["message"]


@pytest.mark.parametrize(("files", "said"), [([], "no embedding model"), (["model.onnx"], "cannot be run")])
def test_a_folder_without_a_working_model_is_refused(project, monkeypatch, files, said):
    for name in ("tokenizer.json", *files):
        project.write(f"models/mine/{name}", "{}")
    monkeypatch.setenv("VCSDD_VOICE_MODEL", "models/mine")
    project.write("a.csv", csv_text(column("Comment", COMMENTS)))
    outcome = project.run("voice", "a.csv")
    assert (outcome.code, said in outcome.stderr) == (2, True)


def test_complaints_that_share_only_a_subject_are_no_theme(with_model):
    unlike = ["Luggage gone", "Luggage gone, app app", "Luggage gone, food food"]
    alike = ["Luggage gone", "Luggage gone again", "Luggage gone, bag lost"]
    assert list(themes(analysed(with_model, column("Comment", alike)))) == ["luggage-gone"]
    assert themes(analysed(with_model, column("Comment", unlike))) == {}


@pytest.mark.real_embedding
def test_the_default_model_finds_complaints_that_only_state_a_fact(project, monkeypatch):
    monkeypatch.delenv("VCSDD_VOICE_MODEL")
    monkeypatch.delenv("HF_HUB_OFFLINE")
    bags = ["My suitcase never arrived", "Our luggage did not arrive", "Three days and still no suitcase"]
    phone = ["I was on hold for an hour", "Two hours on hold so far", "Still on hold after 40 minutes"]
    foreign = ["La aplicación se cierra cuando intento pagar", "Ich wurde zweimal belastet"]
    report = analysed(project, column("Comment", [*bags, *phone, *foreign, "The crew were very kind"]))
    assert [{quote["text"] for quote in theme["quotes"]} for theme in report["themes"]] in (
        [set(bags), set(phone)],
        [set(phone), set(bags)],
    )
    assert (report["sentiment"]["negative"], report["reading"]["by_words"]) == (6, 2)
