from adwnb.agents.local.suspects import find_lead
from adwnb.schema.checks import TestResult

FILES = {
    "src/shop/__init__.py": "from .cart import Cart as Basket\n",
    "src/shop/cart.py": (
        "from . import money\n"
        "class Cart:\n"
        "    def __init__(self):\n        self.items = []\n"
        "    def total(self):\n        return money.rounded(sum(self.items))\n"
        "    def clear(self):\n        self.items = []\n"
    ),
    "src/shop/money.py": "def rounded(x):\n    return round(x)\ndef unused():\n    return 0\n",
    "tests/conftest.py": "from shop import Basket\ndef cart():\n    return Basket()\n",
    "tests/test_cart.py": (
        "def test_new(cart):\n    assert cart\n"
        "class TestCart:\n    def test_total(self, cart):\n        assert cart.total()\n"
    ),
}


def suspects(root, details="", task="", **options):
    for path, text in FILES.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)
    failure = TestResult(id="tests/test_cart.py::TestCart::test_total[a::b]", outcome="failed", details=details)
    return [str(f) for f in find_lead(failure, [failure], task, root, list(FILES), **options).suspects]


def test_suspects_are_what_the_test_reaches_and_never_test_code(tmp_path):
    assert suspects(tmp_path) == ["Cart.total", "rounded", "Cart.__init__"]


def test_the_innermost_frame_comes_first(tmp_path):
    details = "tests/test_cart.py:5: \nsrc/shop/cart.py:6: in total\n/else/where/src/shop/money.py:2: TypeError"
    assert suspects(tmp_path, details)[:2] == ["rounded", "Cart.total"]


def test_a_name_in_the_task_counts(tmp_path):
    assert suspects(tmp_path, task="rounded() drops the cents")[0] == "rounded"


def test_protected_files_hold_no_suspects(tmp_path):
    assert suspects(tmp_path, protected=lambda path: path.endswith("cart.py")) == ["rounded"]
