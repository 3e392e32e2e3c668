import pytest

from adwnb.agents.local.functions import Module
from adwnb.agents.local.imports import with_imports

FUNCTION = "def f(x):\n    return x\n"


def imported(folder, source, expression):
    (folder / "lib.py").write_bytes(source.encode())
    function = next(Module.read(folder, "lib.py").functions())
    return with_imports(function, (f"    return {expression}",)).decode().partition("def f")[0]


@pytest.mark.parametrize(
    ("top", "expected"),
    [
        ("", "import math\n\n\n"),
        ("\ufeff", "\ufeffimport math\n\n\n"),
        ("#!/usr/bin/env python\n\n", "#!/usr/bin/env python\nimport math\n\n"),
        ('"""About\nit."""\n\n', '"""About\nit."""\n\nimport math\n\n'),
        ("from __future__ import annotations\r\n\r\n", "from __future__ import annotations\r\nimport math\r\n\r\n"),
        ("import math\n", "import math\n"),
        ("math = None\n", "math = None\n"),
        ("from mine import *\n", "from mine import *\n"),
    ],
)
def test_an_import_goes_where_a_person_would_put_it_unless_the_name_may_be_taken(tmp_path, top, expected):
    assert imported(tmp_path, top + FUNCTION, "math.ceil(x)") == expected


@pytest.mark.parametrize(
    ("expression", "statement"),
    [
        ("datetime.now()", "from datetime import datetime"),
        ("datetime.date.today()", "import datetime"),
        ("Counter(x)", "from collections import Counter"),
        ("pow(x, 2)", ""),
        ("numpy.ceil(x)", ""),
    ],
)
def test_the_use_tells_a_module_from_its_member(tmp_path, expression, statement):
    assert imported(tmp_path, FUNCTION, expression).strip() == statement
