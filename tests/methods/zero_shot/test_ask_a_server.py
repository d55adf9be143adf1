"""`ask` with a `url`: the protocol, its failures, the key and the cache."""

from pathlib import Path

import pytest
from chat_server import completion, failure, yes
from support import read_jsonl
from toy_task import metrics_in

KEY = "sk-made-up-for-this-test"


def write(server, ontology="concept bird", options="", words=("a robin",)):
    Path("words.txt").write_text("\n".join(words))
    learner = server.learner(f", calibrate = false{options}")
    Path("p.kb").write_text(f'{ontology}\ndata test = text("words.txt", whole = true)\nlearn * with {learner}')


def run(cli):
    return cli("run", "p.kb", "--out", "out", "--overwrite")


def scores(cli):
    assert (done := run(cli)).status == 0, done.err
    return [result["items"][0]["scores"] for result in read_jsonl(cli("predict", "out", "words.txt").out)]


def test_a_score_is_the_share_of_yes_among_all_spellings_of_yes_and_no(cli, server):
    server.answer = lambda *_: completion({"Yes": 0.4, " yes": 0.2, "NO": 0.2, "Maybe": 0.2})
    write(server)
    assert scores(cli) == [{"bird": pytest.approx(0.75, abs=1e-3)}]
    (request,) = server.requests
    assert request["messages"] == [{"role": "user", "content": "Is it true that a robin is a bird? Answer yes or no."}]
    assert (request["path"], request["logprobs"], request["top_logprobs"]) == ("/v1/chat/completions", True, 20)


def test_a_choice_is_one_call_and_an_unlisted_letter_is_as_likely_as_the_last_listed(cli, server):
    server.answer = lambda *_: completion({"B": 0.6, "A": 0.2, "The": 0.2})
    write(server, 'choice sort: bird, fish, tree\ndescribe sort "What sort of thing is {text}?"')
    assert scores(cli) == [pytest.approx({"bird": 0.2, "fish": 0.6, "tree": 0.2}, abs=1e-3)]
    assert server.prompts == [
        "What sort of thing is a robin?\nA. a bird\nB. a fish\nC. a tree\nAnswer with the letter."
    ]


def test_a_choice_of_more_members_than_the_api_lists_is_asked_member_by_member(cli, server):
    server.answer = lambda prompt, _: yes(0.9 if " is 17?" in prompt else 0.1)
    write(server, "choice legs: 1..21")
    assert scores(cli)[0]["legs=17"] == pytest.approx(9 / (9 + 20 / 9), abs=1e-3)
    assert len(server.requests) == 21


@pytest.mark.parametrize("rejects", [False, True])
def test_without_log_probabilities_the_answer_is_trusted_and_the_run_says_so(cli, server, rejects):
    def answer(prompt, request):
        if rejects and "logprobs" in request:
            return failure(400, "Unsupported parameter: 'logprobs' is not supported with this model.")
        return completion(text="**Yes**, it is." if "robin" in prompt else "no")

    server.answer = answer
    write(server, options=", trust = 0.8", words=["a robin", "an oak"])
    assert run(cli).err.count("gives no log-probabilities") == 1
    assert [one["bird"] for one in scores(cli)] == pytest.approx([0.8, 0.2], abs=1e-3)
    assert len(server.requests) == 2 + 2 * rejects  # what the server accepts is found out once


@pytest.mark.parametrize(
    "reply",
    [
        completion(refusal="I cannot help with that."),
        completion(text="Yes", finish_reason="content_filter"),
        completion(text="Perhaps"),
        completion({"Sorry": 0.9999, "No": 0.00005}),
        failure(400, "The prompt was filtered.", "content_filter"),
    ],
)
def test_a_refusal_is_counted_and_inference_decides_without_it(cli, server, reply):
    server.answer = lambda prompt, _: reply if "an animal" in prompt else yes(0.9)
    write(server, "concept animal\nconcept bird is-a animal")
    assert "refused a question on words.txt:1" in run(cli).err
    assert metrics_in(Path("out"))["tables"]["Model calls"]["animal and 1 more"]["unanswered"] == 1
    assert read_jsonl(cli("predict", "out", "words.txt").out)[0]["items"][0]["labels"] == ["animal", "bird"]


@pytest.mark.parametrize("reply", [completion(text="a fish"), completion({"A": 0.9, "B": 0.1}, text="A fish")])
def test_an_article_is_no_letter_and_a_run_without_any_answer_fails(cli, server, reply):
    server.answer = lambda *_: reply
    write(server, "choice sort: bird, fish")
    done = run(cli)
    assert (done.status, "answered none of its 1 question" in done.err) == (2, True), done.err


def test_a_model_that_spends_its_tokens_on_reasoning_is_asked_without_a_limit(cli, server):
    cut_off = completion(text="", finish_reason="length")
    server.answer = lambda _, request: cut_off if "max_tokens" in request else completion(text="Yes")
    write(server, words=["a robin", "a wren"])
    assert (scores(cli), len(server.requests)) == ([{"bird": pytest.approx(0.9, abs=1e-3)}] * 2, 3)


@pytest.mark.parametrize("status", [429, 503])
def test_a_busy_server_is_asked_again(cli, server, status):
    server.answer = lambda *_: yes(0.7) if len(server.requests) > 3 else failure(status, "Slow down.")
    write(server)
    assert scores(cli) == [{"bird": pytest.approx(0.7, abs=1e-3)}]


def test_a_failed_run_and_an_edited_rule_ask_nothing_twice(cli, server):
    words = [f"bird {number}" for number in range(6)]
    server.answer = lambda *_: yes(0.7) if len(server.requests) <= 5 else failure(404, "The model is gone.")
    write(server, "concept bird\nconcept fish", ", parallel = 1", words)
    failed = run(cli)
    assert (failed.status, "The model is gone." in failed.err, "Traceback" in failed.err) == (2, True, False)
    assert failed.err.index("at most 12 model calls") < failed.err.index("making 12 calls")
    server.answer, answered = (lambda *_: yes(0.7)), server.prompts[:5]
    server.requests.clear()
    assert "making 7 calls" in run(cli).err
    assert len({*answered, *server.prompts}) == 12
    write(server, "concept bird\nconcept fish\ndisjoint bird, fish", words=words)
    assert (run(cli).status, len(server.requests)) == (0, 7)
    assert metrics_in(Path("out"))["violations"] == {"local": 6, "inferred": 0}


@pytest.mark.parametrize("reply", [yes(0.7), failure(401, f"Wrong key: {KEY[:12]}***"), failure(404, f"No {KEY} here")])
def test_the_key_goes_to_the_server_and_nowhere_else(cli, server, monkeypatch, tmp_path_factory, reply):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("DOMIKNOWS_CACHE", "cache")
    server.answer = lambda *_: reply
    write(server)
    done = run(cli)
    assert (done.status, server.requests[0]["key"]) == (0 if reply[0] == 200 else 2, f"Bearer {KEY}")
    written = b"".join(path.read_bytes() for path in Path().rglob("*") if path.is_file())
    assert KEY[:12] not in done.out + done.err + written.decode("latin-1")


@pytest.mark.parametrize("body", [{}, {"choices": []}, {"choices": [{}]}, [], "hello"])
def test_a_reply_of_another_protocol_is_an_error(cli, server, body):
    server.answer = lambda *_: (200, body)
    write(server)
    done = run(cli)
    assert (done.status, "its reply is no chat completion" in done.err) == (2, True)


@pytest.mark.parametrize(
    ("learner", "says"),
    [
        ('ask("m", url = "http://me:secret@127.0.0.1/v1")', "may hold no user name"),
        ('ask("m", url = "http://127.0.0.1/v1?key=secret")', "may hold no user name"),
        ('ask("m", url = "127.0.0.1")', "an address such as"),
        ('ask("m", prompt = "{context}")', "has no {question}"),
        ('ask("m", trust = 1)', "below 1"),
        ("mlp(features)\ntrain with distillation(mlp(features))", "a teacher must need no training"),
    ],
)
def test_check_refuses(cli, learner, says):
    Path("p.kb").write_text(f'concept bird\ndata train = text("words.txt")\nlearn * with {learner}')
    done = cli("check", "p.kb")
    assert (done.status, says in done.err, "secret" in done.err) == (2, True, False), done.err


def test_the_table_of_calls_has_every_learner_and_adds_up_to_the_requests(cli, server):
    server.answer = lambda *_: yes(0.9)
    learner = server.learner(", calibrate = false")
    Path("words.txt").write_text("a robin\nan oak")
    program = f"concept bird, tree, plant\nlearn bird with {learner}\nlearn tree, plant with {learner}"
    Path("p.kb").write_text(f'{program}\ndata test = text("words.txt", whole = true)')
    assert run(cli).status == 0
    table = metrics_in(Path("out"))["tables"]["Model calls"]
    assert {title: row["made"] for title, row in table.items()} == {"bird": 2, "tree and 1 more": 4}
    assert len(server.requests) == 6
