import os
import random
import subprocess
import sys

import numpy as np
import pytest

from agents import semantic
from agents.router import classifier
from agents.router.classifier import Classifier, Example, Guess, is_refit_due

SUBJECTS = {
    7: "printer toner paper jam tray scanner".split(),
    3: "password login locked account reset token".split(),
    12: "invoice refund payment receipt charge billing".split(),
    5: "holiday leave sick absence vacation overtime".split(),
}
FILLER = "please help with my the today again problem".split()


def made_up(size, queues=tuple(SUBJECTS), seed=0):
    luck = random.Random(seed)
    examples = []
    for number in range(size):
        queue = queues[number % len(queues)]
        words = luck.sample(SUBJECTS[queue], 2) + luck.sample(FILLER, 3)
        luck.shuffle(words)
        examples.append(Example(" ".join(words), queue))
    return examples


def best(model, text):
    return model.guess([text])[0].queues[0]


@pytest.fixture(scope="module")
def model():
    return Classifier(made_up(200))


def test_new_requests_get_their_queue_first_of_three(model):
    requests = made_up(40, seed=1)

    guesses = model.guess([request.text for request in requests])

    assert [guess.queues[0] for guess in guesses] == [request.queue for request in requests]
    assert all(len(set(guess.queues)) == 3 and guess.confidence > 0.8 for guess in guesses)


def test_typing_errors_and_capitals_do_not_matter(model):
    assert best(model, "MY PASWORD!") == 3


def test_a_request_about_two_queues_is_less_sure(model):
    clear, mixed = model.guess(["my printer toner today", "my printer invoice today"])

    assert mixed.confidence < clear.confidence
    assert set(mixed.queues[:2]) == {7, 12}


def test_nothing_is_guessed_before_the_first_answer():
    assert Classifier([], routed=["printer"]).guess(["printer"]) == [Guess((), 0.0)]


def test_no_texts_get_no_guesses(model):
    assert model.guess([]) == []


@pytest.mark.parametrize("queues", [(7,), (7, 3), (7, 3, 12, 5)])
def test_a_text_unlike_any_seen_gets_low_confidence(queues):
    strange = ["", "?!", "zxqv wkkj", "Где вокзал", "please water my tulips in the greenhouse"]

    familiar, *others = Classifier(made_up(60, queues)).guess(["my printer jam today", *strange])

    assert familiar.confidence > 0.8
    assert max(guess.confidence for guess in others) < 0.5


def test_one_example_teaches_a_new_queue():
    model = Classifier([*made_up(100), Example("parking permit for the garage", 99)])

    assert best(model, "garage parking permit") == 99


@pytest.mark.parametrize(
    "text", ["", "\x00\ud800", "🙂", "x" * 10**6, "ﷺ " * 10**5], ids=lambda text: ascii(text[:2])
)
def test_any_text_can_be_learned_and_guessed(text):
    for guess in Classifier([Example(text, 1), Example(text, 2)], routed=[text]).guess([text, "a"]):
        assert set(guess.queues) == {1, 2}
        assert 0 <= guess.confidence < 0.75


@pytest.mark.parametrize(
    ("printer", "password", "asked"),
    [
        ("打印机卡纸了", "我忘记了密码", "密码不对"),
        ("принтер не печатает", "забыл пароль", "нет пароля"),
        ("प्रिंटर खराब है", "पासवर्ड भूल गया", "नया पासवर्ड"),
    ],
)
def test_other_scripts_are_learned(printer, password, asked):
    assert best(Classifier([Example(printer, 1), Example(password, 2)]), asked) == 2


def test_routed_requests_teach_words_that_no_answer_holds():
    routed = ["printer toner cartridge", "password login passkey"] * 10

    model = Classifier(made_up(80), routed=routed)

    assert (best(model, "cartridge"), best(model, "passkey")) == (7, 3)


@pytest.mark.parametrize(("limit", "value"), [("MAX_EXAMPLES", 20), ("MAX_TOTAL_CHARACTERS", 500)])
def test_the_oldest_answers_fade_out(monkeypatch, limit, value):
    monkeypatch.setattr(classifier, limit, value)

    model = Classifier(made_up(20, (7,)) + made_up(20, (3, 5)))

    assert set(model.guess(["printer"])[0].queues) == {3, 5}


def test_embeddings_place_a_text_that_shares_no_word():
    def embed(texts):
        meanings = [{*SUBJECTS[7], "ink"}, {*SUBJECTS[3], "2fa"}]
        return np.array([[len(m & set(text.split())) for m in meanings] for text in texts])

    model = Classifier(made_up(40, (7, 3)), embed=embed, routed=["toner", "neither"])

    assert (best(model, "ink"), best(model, "2fa")) == (7, 3)


def test_a_folder_without_a_model_is_refused_with_its_name(tmp_path):
    with pytest.raises(semantic.ModelUnavailable, match=tmp_path.name):
        semantic.load(str(tmp_path))


def test_a_guess_does_not_depend_on_the_texts_beside_it(model):
    texts = [example.text for example in made_up(20, seed=2)]

    assert model.guess(texts) == [model.guess([text])[0] for text in texts]


def test_another_process_with_more_threads_guesses_the_same(model):
    code = (
        "import sys; from tests.agents.router.test_classifier import Classifier, made_up;"
        "print(Classifier(made_up(200)).guess(['printer login']), 'onnxruntime' in sys.modules)"
    )
    settings = os.environ | {"OPENBLAS_NUM_THREADS": "2", "PYTHONHASHSEED": "5"}

    printed = subprocess.check_output([sys.executable, "-c", code], env=settings, text=True)

    assert printed.strip() == f"{model.guess(['printer login'])} False"


@pytest.mark.parametrize(
    ("fitted_on", "available", "is_due"),
    [
        (0, 0, False),
        (0, 1, True),
        (1000, 1010, False),
        (1000, 1100, True),
        (500_000, 500_300, True),
        (1000, 900, True),
    ],
)
def test_refits_grow_rarer_but_never_stop(fitted_on, available, is_due):
    assert is_refit_due(fitted_on, available) is is_due
