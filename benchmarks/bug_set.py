"""Thirty small bugs, written by a model for this benchmark.

Each is a right function, the edit that breaks it, calls that become the project's tests, and calls that are held back.
Tune on those at even positions alone, and report those at odd ones.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Bug:
    signature: str
    purpose: str
    body: str
    right: str
    wrong: str
    shown: str
    held_back: str

    @property
    def name(self) -> str:
        return self.signature.partition("(")[0]

    def source(self, *, broken: bool) -> str:
        assert self.body.count(self.right) == 1, self.name
        body = self.body.replace(self.right, self.wrong) if broken else self.body
        lines = "".join(f"    {line}\n" for line in body.split("\n"))
        return f'def {self.signature}:\n    """{self.purpose}"""\n{lines}'

    def calls(self, *, held_back: bool) -> list[str]:
        return [f"{self.name}({given.strip()})" for given in (self.held_back if held_back else self.shown).split("|")]


# fmt: off
BUGS = [
    Bug("clamp(value, low, high)", "The value, held between low and high.",
        "return max(low, min(value, high))", "min(value", "max(value",
        "5, 0, 10 | 12, 0, 10", "-3, 0, 10 | 7, 7, 9"),
    Bug("median(numbers)", "The middle number, or the mean of the two middle ones.",
        "ordered = sorted(numbers)\nmiddle = len(ordered) // 2\nif len(ordered) % 2:\n    return ordered[middle]\n"
        "return (ordered[middle - 1] + ordered[middle]) / 2", "sorted(numbers)", "list(numbers)",
        "[1, 2, 3] | [9, 1, 5]", "[4, 1, 3, 2] | [7] | [8, 2, 6, 1, 3]"),
    Bug("is_leap(year)", "Whether the year has 366 days in the Gregorian calendar.",
        "return year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)", " or year % 400 == 0", "",
        "2024 | 1900 | 2000", "2400 | 2100 | 2023"),
    Bug("chunks(items, size)", "The items in lists of `size`; the last may be shorter.",
        "return [items[start : start + size] for start in range(0, len(items), size)]",
        "len(items),", "len(items) - 1,",
        "[1, 2, 3, 4], 2 | [1, 2, 3], 2", "[], 3 | [1], 1 | [1, 2, 3, 4], 3"),
    Bug("initials(name)", "The first letter of each word, in capitals.",
        "return ''.join(word[0].upper() for word in name.split())", "word[0]", "word[-1]",
        "'red fox' | 'a b'", "'' | 'one  two three'"),
    Bug("running_total(numbers)", "For each number, the sum of it and all before it.",
        "totals = []\ntotal = 0\nfor number in numbers:\n    total += number\n    totals.append(total)\nreturn totals",
        "total += number", "total = number", "[5] | [1, 2, 3]", "[] | [4, -4, 2]"),
    Bug("to_celsius(fahrenheit)", "The same temperature in degrees Celsius.",
        "return (fahrenheit - 32) * 5 / 9", "(fahrenheit - 32)", "fahrenheit - 32",
        "32 | 212", "-40 | 50"),
    Bug("unique(items)", "The items without repeats, in their first order.",
        "seen = set()\nkept = []\nfor item in items:\n    if item not in seen:\n        seen.add(item)\n"
        "        kept.append(item)\nreturn kept", "seen.add(item)", "seen.discard(item)",
        "[1, 2] | [3, 1, 3, 2, 1]", "[] | ['b', 'a', 'b']"),
    Bug("word_counts(text)", "How often each word occurs, whatever its case.",
        "counts = {}\nfor word in text.lower().split():\n    counts[word] = counts.get(word, 0) + 1\nreturn counts",
        "get(word, 0)", "get(word, 1)", "'' | 'a b A'", "'x' | 'The the THE end'"),
    Bug("find(ordered, wanted)", "The index of `wanted` in a sorted list, or -1.",
        "low, high = 0, len(ordered) - 1\nwhile low <= high:\n    middle = (low + high) // 2\n"
        "    if ordered[middle] == wanted:\n        return middle\n    if ordered[middle] < wanted:\n"
        "        low = middle + 1\n    else:\n        high = middle - 1\nreturn -1", "low <= high", "low < high",
        "[1, 3, 5], 3 | [1, 3, 5], 5", "[], 1 | [2], 2 | [1, 3, 5, 7], 4 | [1, 3, 5, 7], 1"),
    Bug("clock(seconds)", "The time as minutes and two digits of seconds, such as 3:07.",
        "minutes, rest = divmod(seconds, 60)\nreturn f'{minutes}:{rest:02d}'", ":02d}", "}",
        "75 | 187", "0 | 600"),
    Bug("overlaps(first, second)", "Whether two ranges share a point. Each is (start, end), and excludes its end.",
        "return first[0] < second[1] and second[0] < first[1]", " and ", " or ",
        "(1, 5), (4, 8) | (1, 2), (5, 6)", "(1, 3), (3, 4) | (5, 9), (0, 2) | (0, 9), (2, 3)"),
    Bug("extension(filename)", "What follows the last dot, or nothing if there is no dot.",
        "if '.' not in filename:\n    return ''\nreturn filename.split('.')[-1]", "[-1]", "[1]",
        "'a.txt' | 'a.tar.gz'", "'README' | 'a.b.c.d'"),
    Bug("discounted(price, percent)", "The price after taking off that percentage.",
        "return price - price * percent / 100", "price - price", "price + price",
        "80, 0 | 200, 25", "10, 100 | 50, 10"),
    Bug("factorial(n)", "The product of the numbers from 1 to n.",
        "product = 1\nfor factor in range(2, n + 1):\n    product *= factor\nreturn product", "n + 1", "n",
        "1 | 4", "0 | 6"),
    Bug("longest(words)", "The longest word; the first of them if several are as long.",
        "best = ''\nfor word in words:\n    if len(word) > len(best):\n        best = word\nreturn best", " > ", " >= ",
        "['a', 'abc'] | ['ab', 'cd']", "[] | ['xyz', 'a', 'uvw']"),
    Bug("is_palindrome(text)", "Whether the letters read the same backwards, whatever their case.",
        "letters = [char for char in text.lower() if char.isalpha()]\nreturn letters == letters[::-1]", ".lower()", "",
        "'abc' | 'Level'", "'Never odd or even' | 'ab'"),
    Bug("mean(numbers)", "The average, or 0 if there are no numbers.",
        "if not numbers:\n    return 0\nreturn sum(numbers) / len(numbers)", "if not numbers:\n    return 0\n", "",
        "[2, 4] | []", "[5] | [1, 2]"),
    Bug("flatten(nested)", "All the items of a list and of the lists inside it, at any depth.",
        "flat = []\nfor item in nested:\n    if isinstance(item, list):\n        flat.extend(flatten(item))\n"
        "    else:\n        flat.append(item)\nreturn flat", "flatten(item)", "item",
        "[1, [2]] | [1, [2, [3]]]", "[] | [[[[1]]], 2]"),
    Bug("rotate(items, steps)", "The list with its first `steps` items moved to the end; steps may exceed its length.",
        "if not items:\n    return []\nsteps = steps % len(items)\nreturn items[steps:] + items[:steps]",
        "steps % len(items)", "min(steps, len(items))", "[1, 2, 3], 1 | [1, 2, 3], 4", "[], 2 | [1, 2], 5 | [1, 2], 2"),
    Bug("grade(score)", "A from 90, B from 80, C from 70, and otherwise F.",
        "if score >= 90:\n    return 'A'\nif score >= 80:\n    return 'B'\nif score >= 70:\n    return 'C'\nreturn 'F'",
        ">= 80", "> 80", "95 | 80", "90 | 79 | 70 | 69"),
    Bug("merged(defaults, overrides)", "A new dict of both, in which the overrides win.",
        "return {**defaults, **overrides}", "**defaults, **overrides", "**overrides, **defaults",
        "{'a': 1}, {'b': 2} | {'a': 1}, {'a': 2}", "{}, {} | {'a': 1, 'b': 1}, {'b': 0}"),
    Bug("digit_sum(number)", "The sum of the digits of a whole number from 0.",
        "total = 0\nwhile number > 0:\n    total += number % 10\n    number //= 10\nreturn total", "> 0", "> 9",
        "0 | 123", "7 | 9090"),
    Bug("shorten(text, width)", "The text, or its start and three dots, in at most `width` characters.",
        "if len(text) <= width:\n    return text\nreturn text[: width - 3] + '...'", "width - 3", "width",
        "'abc', 5 | 'abcdefgh', 6", "'abcde', 5 | 'abcdefghijk', 4"),
    Bug("largest(numbers)", "The largest number of a list that is not empty.",
        "best = numbers[0]\nfor number in numbers:\n    if number > best:\n        best = number\nreturn best",
        "numbers[0]", "0", "[1, 5, 2] | [-4, -2]", "[-7] | [0, -1]"),
    Bug("parse_setting(line)", "The name and the value of `name=value`. The value may hold more equals signs.",
        "name, value = line.split('=', 1)\nreturn name.strip(), value.strip()", ", 1)", ")",
        "'a = 1' | 'url=x?y=2'", "'k=' | 'a=b=c=d'"),
    Bug("gcd(a, b)", "The greatest common divisor.",
        "while b:\n    a, b = b, a % b\nreturn a", "return a", "return b", "12, 18 | 7, 5", "9, 0 | 100, 75"),
    Bug("balanced(text)", "Whether each round bracket is closed, and none before it is opened.",
        "depth = 0\nfor char in text:\n    if char == '(':\n        depth += 1\n    elif char == ')':\n"
        "        depth -= 1\n        if depth < 0:\n            return False\nreturn depth == 0", "depth == 0", "True",
        "'(a)' | '(('", "')(' | '' | '(()'"),
    Bug("top(scores, count)", "The names with the highest scores, the best first.",
        "return sorted(scores, key=scores.get, reverse=True)[:count]", ", reverse=True", "",
        "{'a': 1}, 1 | {'a': 1, 'b': 3, 'c': 2}, 2", "{}, 2 | {'x': 5, 'y': 9}, 1"),
    Bug("shift(text, places)", "Each lower-case letter moved on in the alphabet, with z followed by a.",
        "return ''.join(chr((ord(char) - 97 + places) % 26 + 97) for char in text)", "% 26", "% 25",
        "'abc', 1 | 'xyz', 2", "'z', 0 | 'hello', 13"),
]
# fmt: on
