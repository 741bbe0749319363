import threading

import pytest

from casemanager.operations.starting import starting_lock


@pytest.mark.parametrize(("path", "waits"), [("/api/v1/models/", True), ("/accounts/login/", False)])
def test_only_the_login_pages_are_served_before_the_first_model_is_built(path, waits, analyst, api_of):
    api, has_answered, is_locked, waited = api_of(analyst), threading.Event(), threading.Event(), []

    def build():
        with starting_lock():
            is_locked.set()
            waited.append(not has_answered.wait(1 if waits else 60))

    (builder := threading.Thread(target=build)).start()
    is_locked.wait()
    assert api.get(path).status_code == 200
    has_answered.set()
    builder.join()
    assert waited == [waits]
