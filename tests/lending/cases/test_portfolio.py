from lending.cases.portfolio import PortfolioGroup, distinct_names


def test_each_group_has_the_shortest_name_that_no_other_has():
    cover, age = ("Cover", -9.0), ("Age", 4.0)
    traits = [(60, [age]), (40, [cover, age]), (45, [cover, ("Age", -3.0)]), (50, []), (55, []), (55, [])]
    assert distinct_names([PortfolioGroup([], [], score, deviations) for score, deviations in traits]) == [
        "Strong on age",
        "Weak on cover, strong on age",
        "Weak on cover, weak on age",
        "Typical of the portfolio, scoring 50",
        "Typical of the portfolio (5)",
        "Typical of the portfolio (6)",
    ]
