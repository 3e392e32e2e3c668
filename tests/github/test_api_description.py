"""What the client sends, and the stand-in answers, against GitHub's own description of its API."""

import json
import re
import shutil
import subprocess
import tarfile

import pytest

from tests.conftest import OUTER_ENV

PACKAGE = "@octokit/openapi@24.0.0"


@pytest.fixture
def description(tmp_path):
    if not shutil.which("npm"):
        pytest.skip("npm fetches the description")
    subprocess.run(["npm", "pack", "--silent", PACKAGE], cwd=tmp_path, env=OUTER_ENV, check=True, capture_output=True)
    with tarfile.open(next(tmp_path.glob("*.tgz")), "r|gz") as archive:
        member = next(member for member in archive if member.name == "package/generated/api.github.com.json")
        return json.load(archive.extractfile(member))


def resolved(description, node):
    while "$ref" in node:
        _, _, kind, name = node["$ref"].split("/")
        node = description["components"][kind][name]
    return node


def faults(description, schema, value, place):
    """The fields and enumerated values of `value` that `schema` does not have."""
    schema = resolved(description, schema)
    if options := schema.get("oneOf") or schema.get("anyOf"):
        return min((faults(description, option, value, place) for option in options), key=len)
    if isinstance(value, list):
        items = schema.get("items", {})
        return [fault for item in value for fault in faults(description, items, item, place)]
    if not isinstance(value, dict):
        return [] if value in schema.get("enum", [value]) else [f"{place} is never {value!r}"]
    known = schema.get("properties", {})
    inner = [faults(description, known[name], value[name], f"{place}.{name}") for name in value if name in known]
    return [f"{place} has no {name}" for name in value if name not in known] + [f for found in inner for f in found]


def use_everything(hub, client):
    issue = client.create_issue("key", "Title", "Body", ["bug"])
    hub.parents[issue.number] = hub.add_issue("Parent")
    pull = client.open_pull_request("run", "topic", client.default_branch(), "Title", "Body")
    client.describe_pull_request(pull.number, "run", "Other")
    hub.add_review(pull.number, "maintainer", "Nearly", on=[("calc.py", 1, "Why?")])
    for body in ["one", "two"]:
        client.upsert_comment(issue.number, "progress", body)
    assert client.issue(issue.number) and client.parent(issue.number) and client.issues("bug") and client.issues()
    assert client.pull_requests() and client.pull_request_of("run", "topic") and client.remarks(pull.number)


@pytest.mark.slow
def test_paths_parameters_and_fields_are_githubs(hub, client, description):
    hub.login, hub.page_size = "maintainer", 1
    use_everything(hub, client)
    found = []
    for request in hub.requests:
        place, verb = f"{request.verb} {request.path}", request.verb.lower()
        paths = [
            path
            for path, verbs in description["paths"].items()
            if verb in verbs and re.fullmatch(re.sub(r"\{[^}]+\}", "[^/]+", path), request.path)
        ]
        assert paths, place
        operation = description["paths"][min(paths, key=lambda path: path.count("{"))][verb]
        parameters = [resolved(description, parameter) for parameter in operation.get("parameters", [])]
        query = {"properties": {p["name"]: p["schema"] for p in parameters if p["in"] == "query"}}
        found += faults(description, query, request.query, f"{place} query")
        if request.body:
            schema = operation["requestBody"]["content"]["application/json"]["schema"]
            assert set(schema.get("required", [])) <= set(request.body), place
            found += faults(description, schema, request.body, f"{place} body")
        response = resolved(description, operation["responses"].get("200") or operation["responses"]["201"])
        found += faults(description, response["content"]["application/json"]["schema"], request.answer, place)
    assert sorted(set(found)) == []
