from core.memo import Memo


class Result:
    pass


def test_an_old_value_is_found_while_it_is_in_use_and_let_go_afterwards():
    memo, made = Memo(latest=1), []

    def get(key):
        return memo.get(key, lambda: made.append(key) or Result())

    held = get("held")
    for key in ("dropped", "latest", "latest", "dropped"):
        get(key)
    assert (get("held") is held, made) == (True, ["held", "dropped", "latest", "dropped"])
