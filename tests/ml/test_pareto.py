from ml.pareto import is_pareto_optimal


def test_the_front_keeps_trade_offs_and_ties_but_not_what_is_beaten():
    assert is_pareto_optimal([[1, 5], [5, 1], [1, 5], [1, 6], [6, 6]]).tolist() == [True, True, True, False, False]
